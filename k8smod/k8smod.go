// Package k8smod is the k8s module of scripts. Its builtins check arguments, call
// the engines in internal/kube and internal/engine/control, and wrap the results.
package k8smod

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"kite/internal/engine/admission"
	"kite/internal/engine/control"
	"kite/internal/engine/receiver"
	"kite/internal/engine/telemetry"
	"kite/internal/kube"
	"kite/internal/kube/standin"
	"kite/internal/values/k8sobj"
	"kite/internal/values/selector"
	"kite/runtime"
)

// Options configure the module for one run.
type Options struct {
	// Client says how to reach the default cluster.
	Client kube.Options
	// Prepare, if set, may adjust Client just before a connection is made.
	Prepare func(context.Context, *kube.Options) error
	// OnConnect, if set, is given the default client once there is one.
	OnConnect func(*kube.Client)
	// AllNamespaces lets a controller that names no namespace watch all of them,
	// and not just the client's.
	AllNamespaces bool
	// InstalledCRDs names the CRDs that manifests install. Applying or creating one only reads it.
	InstalledCRDs []string
	// HealthAddress replaces the script's health_port.
	HealthAddress string
	// WebhookAddress replaces the port of each webhook, and the files tls.crt and
	// tls.key in WebhookCertDir its certificate.
	WebhookAddress, WebhookCertDir string
	// ReceiverAddress replaces the port of each receiver.
	ReceiverAddress string
	// Once makes each controller pass over the existing objects and end. It is
	// then called with the number of passes that succeeded and that failed.
	Once func(controller string, succeeded, failed int64)
	// Readings, if set, says what the script reads of its objects, so that caches keep no more. It may block.
	Readings func() Readings
	// Metrics, if set, gets the controllers' metrics and is served with the health checks.
	Metrics *telemetry.Registry
}

// A K8s is the state of the module in one run. It connects on first use.
type K8s struct {
	options Options

	connecting sync.Mutex
	client     atomic.Pointer[kube.Client]
	// others has the clients of k8s.config.
	others kube.Pool

	managing sync.Mutex
	manager  *control.Manager
	// lease is the one that the first elected controller or schedule asked for.
	lease     *control.Lease
	schedules []*serviceHandle
	// closers are run by Close.
	closers []func()

	webhooks  admission.Servers
	receivers receiver.Servers
	selectors selector.Guard
	// kept holds a *trim.Fields for each schema.GroupResource of the default cluster.
	kept sync.Map
}

// New returns the state for one run, which must end with [K8s.Close].
func New(options Options) *K8s {
	if options.Metrics == nil {
		options.Metrics = telemetry.NewRegistry()
	}
	return &K8s{options: options}
}

// Module returns the declarations that scripts call.
func (k *K8s) Module() *runtime.Module {
	clientClass := k.clientClass()
	return &runtime.Module{
		Name: "k8s", Doc: "Reads, changes and controls a cluster.",
		Builtins: slices.Concat(
			[]*runtime.Builtin{k.controlBuiltin(), k.webhookBuiltin(), k.scheduleBuiltin(), k.receiverBuiltin(), k.configBuiltin(clientClass), k.readyBuiltin()},
			k.childBuiltins(), k.clusterBuiltins(), offlineBuiltins, k.conversionBuiltins(),
		),
		Modules: []*runtime.Module{k.conditionModule(), k.finalizerModule(), k8sobj.Module},
		Classes: []*runtime.Class{controllerClass, webhookClass, requestClass, scheduleClass, receiverClass, callClass, clientClass},
	}
}

// clusterBuiltins are the calls that work on any cluster, controlled or not.
func (k *K8s) clusterBuiltins() []*runtime.Builtin {
	return slices.Concat(
		k.readBuiltins(),
		k.manifestBuiltins(),
		k.editBuiltins(),
		k.statusBuiltins(),
		k.waitBuiltins(),
		[]*runtime.Builtin{k.diffBuiltin(), k.watchBuiltin(), k.eventsBuiltin(), k.wakeBuiltin()},
		k.rolloutBuiltins(),
		k.containerBuiltins(),
		k.podBuiltins(),
		k.nodeBuiltins(),
		k.aboutBuiltins(),
	)
}

// Client returns the default client. After a failure, the next call tries again.
func (k *K8s) Client(call *runtime.Call) (*kube.Client, error) {
	if err := call.Require(runtime.Cluster); err != nil {
		return nil, err
	}
	if k8sobj.Converting(call.Thread) {
		return nil, errConverting
	}
	if given := standin.Of(call.Context()); given != nil {
		return given.Client("")
	}
	if client := k.client.Load(); client != nil {
		return client, nil
	}
	k.connecting.Lock()
	defer k.connecting.Unlock()
	if client := k.client.Load(); client != nil {
		return client, nil
	}
	options, err := k.clientOptions(call.Context())
	if err != nil {
		return nil, err
	}
	client, err := kube.Connect(call.Context(), options)
	k.client.Store(client)
	if err == nil && k.options.OnConnect != nil {
		k.options.OnConnect(client)
	}
	return client, err
}

func (k *K8s) clientOptions(ctx context.Context) (options kube.Options, err error) {
	options = k.options.Client
	if k.options.Prepare != nil {
		err = k.options.Prepare(ctx, &options)
	}
	return options, err
}

// Manager returns what the script's controllers share.
func (k *K8s) Manager(call *runtime.Call) *control.Manager {
	k.managing.Lock()
	defer k.managing.Unlock()
	if k.manager == nil {
		k.manager = control.NewManager(control.Options{
			Log: call.Host().Log(), Once: k.options.Once != nil, Metrics: k.options.Metrics, Stuck: call.Host().Stuck,
			OtherClusters: &k.others,
		})
	}
	return k.manager
}

func (k *K8s) atClose(closer func()) {
	k.managing.Lock()
	defer k.managing.Unlock()
	k.closers = append(k.closers, closer)
}

// Close stops the watches and the servers.
func (k *K8s) Close() {
	k.managing.Lock()
	defer k.managing.Unlock()
	for _, closer := range k.closers {
		closer()
	}
	k.closers = nil
	if k.manager != nil {
		k.manager.Close()
	}
	if client := k.client.Load(); client != nil {
		client.Close()
	}
	k.others.Close()
}
