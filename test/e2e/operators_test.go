package e2e

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	jobsetapi "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	jobsetcontrollers "sigs.k8s.io/jobset/pkg/controllers"
	jobsetwebhooks "sigs.k8s.io/jobset/pkg/webhooks"
	lwsapi "sigs.k8s.io/lws/api/leaderworkerset/v1"
	lwscontrollers "sigs.k8s.io/lws/pkg/controllers"
	lwswebhooks "sigs.k8s.io/lws/pkg/webhooks"

	"kite/internal/testing/testenv"
)

func TestMain(m *testing.M) {
	ctrl.SetLogger(logr.Discard())
	testenv.Main(m)
}

// An operator is a third party's controllers and webhooks.
type operator struct {
	// module is the Go module, in which crd and webhooks are paths of manifests.
	module, crd, webhooks string
	addToScheme           func(*runtime.Scheme) error
	register              func(context.Context, ctrl.Manager) error
}

var leaderWorkerSet = operator{
	module:      "sigs.k8s.io/lws",
	crd:         "config/crd/bases/leaderworkerset.x-k8s.io_leaderworkersets.yaml",
	webhooks:    "config/webhook/manifests.yaml",
	addToScheme: lwsapi.AddToScheme,
	register: func(_ context.Context, m ctrl.Manager) error {
		events := m.GetEventRecorder("leaderworkerset")
		return errors.Join(
			lwscontrollers.SetupIndexes(m.GetFieldIndexer()),
			lwscontrollers.NewLeaderWorkerSetReconciler(m.GetClient(), m.GetScheme(), events).SetupWithManager(m),
			lwscontrollers.NewPodReconciler(m.GetClient(), m.GetScheme(), events, nil).SetupWithManager(m),
			lwswebhooks.SetupLeaderWorkerSetWebhook(m),
			lwswebhooks.NewPodWebhook(nil).Setup(m),
		)
	},
}

var jobSet = operator{
	module:      "sigs.k8s.io/jobset",
	crd:         "config/components/crd/bases/jobset.x-k8s.io_jobsets.yaml",
	webhooks:    "config/components/webhook/manifests.yaml",
	addToScheme: jobsetapi.AddToScheme,
	register: func(ctx context.Context, m ctrl.Manager) error {
		events := m.GetEventRecorder("jobset")
		return errors.Join(
			jobsetcontrollers.SetupJobSetIndexes(ctx, m.GetFieldIndexer()),
			jobsetcontrollers.SetupPodIndexes(ctx, m.GetFieldIndexer()),
			jobsetcontrollers.NewJobSetReconciler(m.GetClient(), m.GetScheme(), events).SetupWithManager(m),
			jobsetcontrollers.NewPodReconciler(m.GetClient(), m.GetScheme(), events).SetupWithManager(m),
			jobsetwebhooks.Setup(m),
		)
	},
}

// start installs the operator and runs it until the test ends.
func (o operator) start(t *testing.T, cluster *testenv.Private) {
	t.Helper()
	listed, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", o.module).Output()
	check(t, err)
	dir := strings.TrimSpace(string(listed))
	crd, err := os.ReadFile(filepath.Join(dir, o.crd))
	check(t, err)
	cluster.Apply(string(crd))

	hooks := envtest.WebhookInstallOptions{
		Paths: []string{filepath.Join(dir, o.webhooks)}, LocalServingHost: "127.0.0.1", LocalServingPort: testenv.FreePort(t),
	}
	check(t, hooks.PrepWithoutInstalling())
	t.Cleanup(func() { check(t, hooks.Cleanup()) })
	// Both operators leave it to kustomize to give these distinct names.
	hooks.MutatingWebhooks[0].Name, hooks.ValidatingWebhooks[0].Name = filepath.Base(o.module), filepath.Base(o.module)

	scheme := runtime.NewScheme()
	check(t, errors.Join(clientscheme.AddToScheme(scheme), o.addToScheme(scheme)))
	server := webhook.NewServer(webhook.Options{Host: hooks.LocalServingHost, Port: hooks.LocalServingPort, CertDir: hooks.LocalServingCertDir})
	manager, err := ctrl.NewManager(cluster.Config, ctrl.Options{
		Scheme: scheme, WebhookServer: server, Metrics: metricsserver.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: new(true)},
	})
	check(t, err)
	check(t, o.register(t.Context(), manager))
	ended := make(chan error)
	go func() { ended <- manager.Start(t.Context()) }()
	t.Cleanup(func() { check(t, <-ended) })
	testenv.Eventually(t, func() error { return server.StartedChecker()(nil) })
	check(t, hooks.Install(cluster.Config))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
