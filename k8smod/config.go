package k8smod

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"go.starlark.net/starlark"

	"kite/internal/base/hosts"
	"kite/internal/base/secrets"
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

const clientTypeName = "k8s.client"

// clientType goes by the name, since the analysis of a script has a value of its own for a client.
var clientType = &runtime.Type{Name: clientTypeName, Check: func(v starlark.Value) error {
	if v.Type() != clientTypeName {
		return runtime.WrongType(v, "a client from k8s.config")
	}
	return nil
}}

func (k *K8s) clientClass() *runtime.Class {
	class := &runtime.Class{
		Name: clientTypeName, Doc: "A connection made by k8s.config. It reads from the server, except with watch=True.",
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
	closes := method("close", "Makes later calls fail. An unused client closes its connections by itself.", func(v *clientValue) starlark.Value {
		v.closed.Store(true)
		return starlark.None
	})
	closes.Stateful = true
	class.Methods = append(class.Methods,
		method("server", "Returns the API server's address.", func(v *clientValue) starlark.Value {
			return starlark.String(v.client.Config().Host)
		}),
		method("tls_server_name", `Returns the name that the server's certificate must have, or "" if that is its address.`, func(v *clientValue) starlark.Value {
			return starlark.String(v.client.Config().ServerName)
		}),
		closes,
	)
	return class
}

func (k *K8s) configBuiltin(class *runtime.Class) *runtime.Builtin {
	return &runtime.Builtin{
		Name: "config",
		Doc: "Returns a k8s.client for a cluster; equal settings share their connections. kubeconfig is a path, and needs --allow-all. " +
			"kubeconfig_data is the text or bytes of one; like server and tls_server_name, it needs --allow-net.",
		Effect: runtime.Remote, Returns: runtime.Shape{Form: runtime.Connection, Class: class},
		Keywords: []runtime.Param{
			runtime.String.Opt("context"), namespaceType.Opt("namespace"), runtime.String.Opt("kubeconfig"), runtime.Duration.Opt("timeout"),
			runtime.String.Opt("server").Needing(runtime.Net), runtime.String.Opt("tls_server_name").Needing(runtime.Net),
			// As any other type, None would stand for the script's own cluster.
			runtime.Any.Opt("kubeconfig_data").Needing(runtime.Net),
		},
		Needs: runtime.Cluster,
		Run: func(c *runtime.Call) (starlark.Value, error) {
			client, err := k.connect(c)
			if err != nil {
				return nil, err
			}
			return &clientValue{class: class, client: client, namespace: c.String("namespace"), timeout: c.Duration("timeout")}, nil
		},
	}
}

func (k *K8s) connect(c *runtime.Call) (*kube.Client, error) {
	if given := standin.Of(c.Context()); given != nil {
		return standInClient(c, given)
	}
	options, err := k.configOptions(c)
	if err != nil {
		return nil, err
	}
	if c.String("context") != "" || c.String("kubeconfig") != "" || options.KubeconfigData != "" {
		options.Impersonate, options.OnMissingRight = "", nil // the generated rights are for the script's own cluster
	}
	client, err := k.others.Client(options)
	if denied, ok := errors.AsType[*hosts.DeniedError](err); ok {
		secrets.Disclose(denied.Address) // the user has to know what to allow
	}
	if err != nil {
		return nil, err
	}
	discloseAddress(client)
	if options.KubeconfigData != "" {
		// A cluster of a fleet is first asked when it is used, so that its outage fails only what needs it.
		return client, nil
	}
	ctx, cancel := limited(c.Context(), c.Duration("timeout"))
	defer cancel()
	return client, withCause(ctx, client.Verify(ctx))
}

// standInClient returns the cluster that a test has given under the name of a context, a file or a server.
func standInClient(c *runtime.Call, given *standin.Clusters) (*kube.Client, error) {
	name := cmp.Or(c.String("context"), c.String("kubeconfig"), c.String("server"))
	if !c.Has("kubeconfig_data") {
		return given.Client(name)
	}
	data, err := kubeconfigData(c)
	if err == nil && name == "" {
		name, err = kube.CurrentContext(data)
	}
	if err != nil {
		return nil, err
	}
	return given.Client(name)
}

// configOptions starts from those of the default client, so dry run and rate limits carry over.
func (k *K8s) configOptions(c *runtime.Call) (options kube.Options, err error) {
	if c.String("server") != "" || c.String("tls_server_name") != "" {
		if err := c.Require(runtime.Net); err != nil {
			return options, fmt.Errorf("server and tls_server_name choose who gets the credentials: %w", err)
		}
	}
	if c.String("kubeconfig") != "" || c.Has("kubeconfig_data") {
		options = k.options.Client
		options.Context, options.Namespace = "", ""
		options.Kubeconfig, options.KubeconfigData, err = ownKubeconfig(c)
	} else {
		options, err = k.clientOptions(c.Context())
	}
	if err != nil {
		return options, err
	}
	if context := c.String("context"); context != "" {
		options.Context, options.Namespace = context, ""
	}
	options.Server, options.TLSServerName = c.String("server"), c.String("tls_server_name")
	if options.Server != "" || c.String("kubeconfig") != "" || c.Has("kubeconfig_data") {
		options.AllowedHosts = c.AllowedHosts() // the script has chosen the address
	}
	return options, nil
}

// longestPath is more than any path has, and less than any kubeconfig in base64.
const longestPath = 1024

// ownKubeconfig returns the path or the text that the call gives. No error repeats either.
func ownKubeconfig(c *runtime.Call) (path, data string, _ error) {
	path = c.String("kubeconfig")
	switch {
	case path != "" && c.Has("kubeconfig_data"):
		return "", "", errors.New("pass kubeconfig or kubeconfig_data, not both")
	case strings.ContainsAny(path, "\n{") || len(path) > longestPath:
		return "", "", errors.New("kubeconfig is the path of a file; pass its text as kubeconfig_data")
	case path != "" && c.Require(runtime.AllPermissions) != nil:
		return "", "", runtime.Denied("a kubeconfig can run programs, so kubeconfig= needs --allow-all")
	case path != "":
		return c.Host().Path(path), "", nil
	}
	if err := c.Require(runtime.Net); err != nil {
		return "", "", fmt.Errorf("kubeconfig_data chooses whom kite talks to: %w", err)
	}
	data, err := kubeconfigData(c)
	return "", data, err
}

func kubeconfigData(c *runtime.Call) (data string, _ error) {
	switch value := c.Value("kubeconfig_data").(type) {
	case starlark.String:
		data = string(value)
	case starlark.Bytes:
		data = string(value)
	default:
		return "", fmt.Errorf("kubeconfig_data: %w", runtime.WrongType(value, "string or bytes"))
	}
	if data == "" {
		return "", errors.New("kubeconfig_data is empty")
	}
	return data, nil
}

func (v *clientValue) String() string        { return "<k8s.client " + v.client.Config().Host + ">" }
func (v *clientValue) Type() string          { return v.class.Name }
func (v *clientValue) Freeze()               {}
func (v *clientValue) Truth() starlark.Bool  { return true }
func (v *clientValue) Hash() (uint32, error) { return 0, errors.New("unhashable type: " + v.Type()) }
func (v *clientValue) AttrNames() []string   { return v.class.MethodNames() }

func (v *clientValue) Attr(name string) (starlark.Value, error) { return v.class.Method(v, name), nil }
