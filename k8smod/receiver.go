package k8smod

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"go.starlark.net/starlark"
	"golang.org/x/net/http/httpguts"

	"kite/internal/engine/listen"
	"kite/internal/engine/receiver"
	"kite/runtime"
)

var (
	receiverClass = handleClass("receiver")

	headerNameType = runtime.Text("string", func(name string) error {
		if !httpguts.ValidHeaderFieldName(name) {
			return fmt.Errorf("%q is not the name of a header", name)
		}
		return nil
	})
	rateType = &runtime.Type{Name: "number", Check: func(v starlark.Value) error {
		if perSecond, ok := starlark.AsFloat(v); ok && !(perSecond >= 0.001 && perSecond <= 1e6) {
			return fmt.Errorf("got %s, want 0.001 to 1000000 requests a second", v)
		}
		return runtime.Number.Check(v)
	}}
)

func (k *K8s) receiverBuiltin() *runtime.Builtin {
	return &runtime.Builtin{
		Name: "receiver",
		Doc: "Serves calls from outside, on every replica, until kite is stopped. They need the bearer `token` or a signature by `hmac_key`, " +
			"unless `open`. With block=False it returns a receiver at once.",
		Params: []runtime.Param{webhookPathType.Arg("path"), runtime.Func("fn(request)", 1).Arg("handler")},
		Keywords: []runtime.Param{
			runtime.IntRange(1, 65535).Default("port", starlark.MakeInt(9292)),
			secretType.Opt("token"), secretType.Opt("hmac_key"), runtime.Bool.Opt("open"),
			headerNameType.Default("signature_header", starlark.String("X-Hub-Signature-256")),
			runtime.IntRange(0, 32<<20).Default("max_body", starlark.MakeInt(1<<20)), rateType.Default("rate", starlark.MakeInt(20)),
			runtime.String.Opt("tls_cert"), runtime.String.Opt("tls_key"),
			runtime.IntRange(1, maxWorkers).Default("workers", starlark.MakeInt(1)), positiveDuration.Default("timeout", starlark.String("30s")),
			runtime.Bool.Default("block", starlark.True), runtime.IntRange(0, 65535).Opt("health_port"),
		},
		Needs: runtime.Serve, Check: checkReceiver,
		Effect: runtime.StartsReceiver, Returns: runtime.Shape{Form: runtime.InstanceOf, Class: receiverClass},
		Passes: map[string][]runtime.Shape{"handler": {{Form: runtime.InstanceOf, Class: callClass, Fields: callFields}}},
		Run:    k.receiver,
	}
}

func checkReceiver(c *runtime.Call) error {
	guarded := c.Has("token") || c.Has("hmac_key")
	// An argument that is only written down is nil, and may be anything.
	mayBeOpen := c.Bool("open") || c.Has("open") && c.Value("open") == nil
	switch {
	case !guarded && !mayBeOpen:
		return errors.New("needs token= or hmac_key=; pass open=True to let anyone call")
	case c.Bool("open") && (c.Value("token") != nil || c.Value("hmac_key") != nil):
		return errors.New("open=True lets anyone call, so token= and hmac_key= would not be checked")
	case c.Has("tls_cert") != c.Has("tls_key"):
		return errors.New("TLS needs both tls_cert= and tls_key=")
	case c.Value("tls_cert") == starlark.String("") || c.Value("tls_key") == starlark.String(""):
		return errors.New("tls_cert= and tls_key= must name files; leave them out to serve without TLS")
	}
	return nil
}

func (k *K8s) receiver(c *runtime.Call) (starlark.Value, error) {
	if k.options.Once != nil {
		c.Host().Log().Info("--once serves no receiver", "path", c.String("path"))
		return endedServer(c), nil
	}
	if err := c.AddWorkers(c.Int("workers")); err != nil {
		return nil, err
	}
	if err := k.serveHealth(c); err != nil {
		return nil, err
	}
	following, stopFollowing := context.WithCancel(c.Host().Stopping())
	remove, err := k.addReceiver(following, c)
	if err != nil {
		stopFollowing()
		return nil, err
	}
	return serveUntilStopped(c, func() {
		remove()
		stopFollowing()
	})
}

// addReceiver serves the route of a call. Its Secrets are read again until following ends.
func (k *K8s) addReceiver(following context.Context, c *runtime.Call) (remove func(), err error) {
	guard := receiver.Guard{Open: c.Bool("open"), SignatureHeader: c.String("signature_header")}
	if guard.Tokens, err = k.secrets(following, c, "token"); err != nil {
		return nil, fmt.Errorf("token: %w", err)
	}
	if guard.Keys, err = k.secrets(following, c, "hmac_key"); err != nil {
		return nil, fmt.Errorf("hmac_key: %w", err)
	}
	var files listen.KeyPair
	if c.Has("tls_cert") {
		files = scriptsKeyPair(c)
	}
	return k.receivers.Add(cmp.Or(k.options.ReceiverAddress, ":"+strconv.Itoa(c.Int("port"))), files, receiver.Route{
		Path: c.String("path"), Handler: receiverHandler(c.Callback(c.Callable("handler"), c.Duration("timeout"))), Guard: guard,
		MaxBody: int64(c.Int("max_body")), Rate: c.Float("rate"), Workers: c.Int("workers"), Timeout: c.Duration("timeout"),
		Stuck: c.Host().Stuck, Metrics: k.options.Metrics,
	}, c.Host().Log())
}
