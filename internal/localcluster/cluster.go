package localcluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// startTimeout is far above the usual few seconds, for machines under heavy load.
const startTimeout = 3 * time.Minute

// Options chooses what a cluster runs. The zero value is a plain control plane.
type Options struct {
	// Audit makes the API server log the metadata of its clients' requests as JSON lines.
	Audit bool
	// NoControllerManager leaves out kube-controller-manager: nothing collects
	// garbage, makes Pods, or gives a namespace its default ServiceAccount.
	NoControllerManager bool
	// FeatureGates are turned on in the API server, which does not start if it does not know one.
	FeatureGates []string
	// Simulator is the command that stands in for nodes, or nil for none. It is
	// given "--kubeconfig FILE" as well, and is started again if it ends.
	Simulator []string
	// Progress, if not nil, is told of slow steps.
	Progress io.Writer
}

// Access tells clients how to use a running cluster.
type Access struct {
	// Server is the API server's URL.
	Server string `json:"server"`
	// Kubeconfig is the path of a kubeconfig with every right.
	Kubeconfig string `json:"kubeconfig"`
	// Kubectl is the path of a kubectl that suits the cluster.
	Kubectl string `json:"kubectl"`
	// Dir holds the cluster's data and a NAME.log for each of its programs.
	Dir string `json:"dir"`
	// AuditLog is the path of the audit log, or "" if there is none.
	AuditLog string `json:"auditLog,omitempty"`
}

// A Cluster is a running control plane that belongs to this process.
type Cluster struct {
	Access

	group            *group
	client           *http.Client
	apiServerCommand []string
	apiServer        atomic.Pointer[process] // nil while stopped on purpose
	// life ends, with the reason as its cause, when the cluster stops or one of its programs dies.
	life context.Context
	end  context.CancelCauseFunc
}

// Start starts a cluster and returns once Pods can be created in its default
// namespace. ctx bounds only the start; call Stop when done.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	return startIn(ctx, os.TempDir(), "kite-cluster-", options)
}

func startIn(ctx context.Context, parent, prefix string, options Options) (*Cluster, error) {
	binaries, err := FindBinaries(ctx, options.Progress)
	if err != nil {
		return nil, err
	}
	report(options.Progress, "Starting a local cluster ...")
	for attempt := 1; ; attempt++ {
		group, err := newGroup(parent, prefix)
		if err != nil {
			return nil, fmt.Errorf("starting the local cluster: %w", err)
		}
		c := &Cluster{group: group}
		c.life, c.end = context.WithCancelCause(context.Background())
		if err = c.boot(ctx, binaries, options); err == nil {
			return c, nil
		}
		err = errors.Join(err, c.Stop())
		// Another process can take a port between our choosing it and its server binding it.
		if attempt == 3 || !strings.Contains(err.Error(), "address already in use") {
			return nil, fmt.Errorf("starting the local cluster: %w", err)
		}
	}
}

func (c *Cluster) boot(ctx context.Context, binaries Binaries, options Options) error {
	var port, etcdPort, etcdPeerPort int
	for _, p := range []*int{&port, &etcdPort, &etcdPeerPort} {
		var err error
		if *p, err = FreePort(); err != nil {
			return err
		}
	}
	dir := c.group.dir
	c.Access = Access{Server: "https://" + loopback(port), Kubeconfig: filepath.Join(dir, "kubeconfig"), Kubectl: binaries.Kubectl, Dir: dir}
	if err := writeCredentials(dir, c.Server); err != nil {
		return err
	}
	if options.Audit {
		c.AuditLog = filepath.Join(dir, auditLogFile)
		if err := os.WriteFile(filepath.Join(dir, auditPolicyFile), []byte(auditPolicy), 0o600); err != nil {
			return err
		}
	}
	var err error
	if c.client, err = httpClient(c.Kubeconfig); err != nil {
		return err
	}

	if err := c.startVital("etcd", etcdCommand(binaries.Etcd, etcdPort, etcdPeerPort)); err != nil {
		return err
	}
	c.apiServerCommand = apiServerCommand(binaries.APIServer, port, etcdPort, options)
	if err := c.StartAPIServer(ctx); err != nil {
		return err
	}
	if err := c.await(ctx, "kube-apiserver", "/api/v1/namespaces/default"); err != nil {
		return err
	}
	if len(options.Simulator) > 0 {
		command := append(slices.Clone(options.Simulator), "--kubeconfig", filepath.Join(dir, "simulator.kubeconfig"))
		if err := c.startSimulator(command, time.Second); err != nil {
			return err
		}
	}
	if options.NoControllerManager {
		return nil
	}
	if err := c.startVital("kube-controller-manager", controllerManagerCommand(binaries.ControllerManager)); err != nil {
		return err
	}
	return c.await(ctx, "kube-controller-manager", "/api/v1/namespaces/default/serviceaccounts/default")
}

// Stop ends the cluster's programs and deletes its data. It may be called more than once.
func (c *Cluster) Stop() error {
	c.end(errStopped)
	return c.group.stop()
}

// StopAPIServer kills the API server, as a crash would. The data stays.
func (c *Cluster) StopAPIServer() error {
	server := c.apiServer.Swap(nil)
	if server == nil {
		return errors.New("the API server is not running")
	}
	err := server.cmd.Process.Kill()
	<-server.exited
	return err
}

// StartAPIServer undoes StopAPIServer, on the same port, and returns once the server is ready.
func (c *Cluster) StartAPIServer(ctx context.Context) error {
	if c.apiServer.Load() != nil {
		return errors.New("the API server is already running")
	}
	server, err := c.group.start("kube-apiserver", bareEnv, c.apiServerCommand)
	if err != nil {
		return err
	}
	c.apiServer.Store(server)
	go func() {
		if <-server.exited; c.apiServer.Load() == server {
			c.end(server.failure())
		}
	}()
	return c.await(ctx, server.name, "/readyz")
}

// bareEnv keeps the user's ETCD_* and KUBE* variables from changing the control plane.
var bareEnv = []string{}

// startVital starts a program whose end is the end of the cluster.
func (c *Cluster) startVital(name string, command []string) error {
	p, err := c.group.start(name, bareEnv, command)
	if err != nil {
		return err
	}
	go func() {
		<-p.exited
		c.end(p.failure())
	}()
	return nil
}

// startSimulator keeps the simulator running, with a growing pause before each new start.
func (c *Cluster) startSimulator(command []string, pause time.Duration) error {
	p, err := c.group.start("node-simulator", os.Environ(), command)
	if err != nil {
		return err
	}
	go func() {
		<-p.exited
		select {
		case <-c.life.Done():
		case <-time.After(pause):
			if err := c.startSimulator(command, min(2*pause, 30*time.Second)); err != nil {
				c.end(err)
			}
		}
	}()
	return nil
}

// await waits until the API server answers 200 for path, which is up to the named program.
func (c *Cluster) await(ctx context.Context, program, path string) error {
	deadline := time.After(startTimeout)
	for {
		err := probe(ctx, c.client, c.Server+path)
		if err == nil {
			return nil
		}
		select {
		case <-time.After(2 * pollInterval):
		case <-ctx.Done():
			return ctx.Err()
		case <-c.life.Done():
			return context.Cause(c.life)
		case <-deadline:
			return fmt.Errorf("%s is not ready after %s: %w; its log ends:\n%s",
				program, startTimeout, err, logTail(filepath.Join(c.Dir, program+".log")))
		}
	}
}

func httpClient(kubeconfig string) (*http.Client, error) {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return nil, err
	}
	config.Timeout = 10 * time.Second
	return rest.HTTPClientFor(config)
}

func probe(ctx context.Context, client *http.Client, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("GET %s: %s", url, response.Status)
	}
	return errors.Join(err, response.Body.Close())
}
