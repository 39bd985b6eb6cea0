package testenv

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"

	"kite/internal/localcluster"
)

// Main runs a package's tests, then stops the cluster that they shared.
func Main(m *testing.M) {
	code := m.Run()
	if err := stopShared(); err != nil {
		fmt.Fprintln(os.Stderr, "stopping the test cluster:", err)
		code = 1
	}
	os.Exit(code)
}

var stopShared = func() error { return nil }

var sharedCluster = sync.OnceValues(func() (*cluster, error) {
	if os.Getenv("KITE_TEST_JOIN") == "1" {
		return joinCluster()
	}
	started, err := startCluster(localcluster.Options{}, true)
	if err != nil {
		return nil, err
	}
	stopShared = started.Stop
	return connect(started.Access)
})

func joinCluster() (*cluster, error) {
	shared, err := localcluster.FindShared()
	if err != nil {
		return nil, err
	}
	access, err := shared.Join(context.Background())
	if err == nil && access.AuditLog == "" {
		err = errors.New("the running cluster has no audit log")
	}
	if err != nil {
		return nil, fmt.Errorf("KITE_TEST_JOIN=1 needs `kite cluster up --audit`: %w", err)
	}
	return connect(access)
}

func startCluster(options localcluster.Options, simulate bool) (*localcluster.Cluster, error) {
	options.Audit = true
	if simulate {
		kite, err := kiteBinary()
		if err != nil {
			return nil, err
		}
		options.Simulator = []string{kite, "cluster", "simulate"}
	}
	return localcluster.Start(context.Background(), options)
}

// A cluster holds the administrator's clients for one control plane.
type cluster struct {
	localcluster.Access
	config  *rest.Config
	dynamic dynamic.Interface
	mapper  meta.RESTMapper
}

func connect(access localcluster.Access) (*cluster, error) {
	config, err := clientcmd.BuildConfigFromFlags("", access.Kubeconfig)
	if err != nil {
		return nil, err
	}
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	live, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	cached := memory.NewMemCacheClient(live)
	mapper := restmapper.NewShortcutExpander(restmapper.NewDeferredDiscoveryRESTMapper(cached), cached, nil)
	c := &cluster{Access: access, config: config, dynamic: client, mapper: mapper}
	return c, c.grantAdmins()
}

// Private is an Env on a cluster of its own.
type Private struct {
	*Env
	// Cluster is the control plane itself.
	Cluster *localcluster.Cluster
}

// A PrivateOption leaves a part out of a private cluster, which makes it cheaper.
type PrivateOption func(options *localcluster.Options, simulate *bool)

// APIServerOnly leaves out the simulator and the controller manager.
func APIServerOnly(options *localcluster.Options, simulate *bool) {
	options.NoControllerManager, *simulate = true, false
}

// NewPrivate starts a cluster for this test alone. That costs several seconds of CPU: prefer [New].
func NewPrivate(t testing.TB, choices ...PrivateOption) *Private {
	t.Helper()
	options, simulate := localcluster.Options{}, true
	for _, choose := range choices {
		choose(&options, &simulate)
	}
	started, err := startCluster(options, simulate)
	check(t, err)
	t.Cleanup(func() { check(t, started.Stop()) })
	c, err := connect(started.Access)
	check(t, err)
	return &Private{Env: newEnv(t, c, &leftovers{}), Cluster: started}
}

// StopAPIServer kills the API server. Its data stays.
func (p *Private) StopAPIServer() {
	p.t.Helper()
	check(p.t, p.Cluster.StopAPIServer())
}

// StartAPIServer starts it again on the same port, and waits until it is ready.
func (p *Private) StartAPIServer() {
	p.t.Helper()
	check(p.t, p.Cluster.StartAPIServer(context.Background()))
}
