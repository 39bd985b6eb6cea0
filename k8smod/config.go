package k8smod

import (
	"cmp"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"go.starlark.net/starlark"

	"kite/internal/kube"
	"kite/internal/kube/standin"
	"kite/runtime"
)

// A clientValue is what k8s.config returns. Cluster builtins find it as their receiver.
type clientValue struct {
	class  *runtime.Class
	client *kube.Client
	// namespace and timeout are the defaults that the script chose, if any.
	namespace string
	timeout   time.Duration
	closed    atomic.Bool
}

var errClientClosed = errors.New("the client is closed")

func (k *K8s) clientClass() *runtime.Class {
	class := &runtime.Class{
		Name: "k8s.client", Doc: "A connection made by k8s.config. It reads from the server, never from a controller's cache.",
		Methods: k.clusterBuiltins(),
	}
	for _, module := range []*runtime.Module{k.conditionModule(), k.finalizerModule()} {
		for _, b := range module.Builtins {
			if b.Needs&runtime.Cluster != 0 {
				b.Name = module.Name + "_" + b.Name
				class.Methods = append(class.Methods, b)
			}
		}
	}
	method := func(name, doc string, run func(*clientValue) starlark.Value) *runtime.Builtin {
		return &runtime.Builtin{
			Name: name, Doc: doc, NoTry: true,
			Effect: runtime.Remote,
			Run: func(c *runtime.Call) (starlark.Value, error) {
				return run(c.Receiver.(*clientValue)), nil
			},
		}
	}
	class.Methods = append(class.Methods,
		method("server", "Returns the API server's address.", func(v *clientValue) starlark.Value {
			return starlark.String(v.client.Config().Host)
		}),
		method("tls_server_name", `Returns the name that the server's certificate must have, or "" if that is its address.`, func(v *clientValue) starlark.Value {
			return starlark.String(v.client.Config().ServerName)
		}),
		method("close", "Makes later calls fail. A client holds nothing that needs it.", func(v *clientValue) starlark.Value {
			v.closed.Store(true)
			return starlark.None
		}),
	)
	return class
}

func (k *K8s) configBuiltin(class *runtime.Class) *runtime.Builtin {
	return &runtime.Builtin{
		Name:   "config",
		Doc:    "Connects to a cluster and returns a k8s.client. kubeconfig needs --allow-all; server and tls_server_name need --allow-net.",
		Effect: runtime.Remote, Returns: runtime.Shape{Form: runtime.Connection, Class: class},
		Keywords: []runtime.Param{
			runtime.String.Opt("context"), namespaceType.Opt("namespace"), runtime.String.Opt("kubeconfig"), runtime.Duration.Opt("timeout"),
			runtime.String.Opt("server"), runtime.String.Opt("tls_server_name"),
		},
		Needs: runtime.Cluster,
		Run: func(c *runtime.Call) (starlark.Value, error) {
			client, err := k.connect(c)
			if err != nil {
				return nil, err
			}
			k.configured.Store(client.Config().Host, client)
			return &clientValue{class: class, client: client, namespace: c.String("namespace"), timeout: c.Duration("timeout")}, nil
		},
	}
}

func (k *K8s) connect(c *runtime.Call) (*kube.Client, error) {
	if given := standin.Of(c.Context()); given != nil {
		return given.Client(cmp.Or(c.String("context"), c.String("kubeconfig"), c.String("server")))
	}
	options, err := k.configOptions(c)
	if err != nil {
		return nil, err
	}
	if c.String("context") != "" || c.String("kubeconfig") != "" {
		options.Impersonate, options.OnMissingRight = "", nil // the generated rights are for the script's own cluster
	}
	ctx, cancel := limited(c.Context(), c.Duration("timeout"))
	defer cancel()
	client, err := kube.Connect(ctx, options)
	return client, withCause(ctx, err)
}

// configOptions starts from those of the default client, so dry run and rate limits carry over.
func (k *K8s) configOptions(c *runtime.Call) (options kube.Options, err error) {
	if c.String("server") != "" || c.String("tls_server_name") != "" {
		if err := c.Require(runtime.Net); err != nil {
			return options, fmt.Errorf("server and tls_server_name choose who gets the credentials: %w", err)
		}
	}
	if path := c.String("kubeconfig"); path != "" {
		if c.Require(runtime.AllPermissions) != nil {
			return options, runtime.Denied("a kubeconfig can run programs, so kubeconfig= needs --allow-all")
		}
		options = k.options.Client
		options.Kubeconfig, options.Context, options.Namespace = c.Host().Path(path), "", ""
	} else if options, err = k.clientOptions(c.Context()); err != nil {
		return options, err
	}
	if context := c.String("context"); context != "" {
		options.Context, options.Namespace = context, ""
	}
	options.Namespace = cmp.Or(c.String("namespace"), options.Namespace)
	options.Server, options.TLSServerName = c.String("server"), c.String("tls_server_name")
	return options, nil
}

func (v *clientValue) String() string        { return "<k8s.client " + v.client.Config().Host + ">" }
func (v *clientValue) Type() string          { return v.class.Name }
func (v *clientValue) Freeze()               {}
func (v *clientValue) Truth() starlark.Bool  { return true }
func (v *clientValue) Hash() (uint32, error) { return 0, errors.New("unhashable type: " + v.Type()) }
func (v *clientValue) AttrNames() []string   { return v.class.MethodNames() }

func (v *clientValue) Attr(name string) (starlark.Value, error) { return v.class.Method(v, name), nil }
