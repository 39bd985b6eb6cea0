package k8smod

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"go.starlark.net/starlark"

	"kite/internal/engine/admission"
	"kite/internal/engine/listen"
	"kite/runtime"
)

var (
	admissionHandler = runtime.Func("fn(obj) or fn(obj, request)", 1, 2)
	webhookPath      = regexp.MustCompile(`^/[\w./-]*$`)
	webhookPathType  = runtime.Text("string", checkWebhookPath)
	webhookClass     = handleClass("webhook")

	// servingKeywords are those of every builtin that serves a webhook.
	servingKeywords = []runtime.Param{
		runtime.IntRange(1, 65535).Default("port", starlark.MakeInt(9443)), runtime.String.Opt("tls_cert"), runtime.String.Opt("tls_key"),
		runtime.IntRange(1, maxWorkers).Default("workers", starlark.MakeInt(1)), positiveDuration.Default("timeout", starlark.String("30s")),
		runtime.Bool.Default("block", starlark.True), runtime.IntRange(0, 65535).Opt("health_port"),
	}
)

func checkWebhookPath(text string) error {
	if !webhookPath.MatchString(text) || path.Clean(text) != text && path.Clean(text)+"/" != text {
		return fmt.Errorf(`%q is not a path such as "/validate"`, text)
	}
	if text == listen.HealthPath {
		return errors.New(text + " is kept for probes")
	}
	return nil
}

func (k *K8s) webhookBuiltin() *runtime.Builtin {
	return &runtime.Builtin{
		Name: "webhook",
		Doc: "Serves an admission webhook over HTTPS until kite is stopped. With block=False it returns a webhook at once. " +
			"Without workers=, handlers that change nothing that they share run side by side.",
		Params:   []runtime.Param{webhookPathType.Arg("path")},
		Keywords: append([]runtime.Param{admissionHandler.Opt("validate"), admissionHandler.Opt("mutate")}, servingKeywords...),
		Needs:    runtime.Serve, Check: checkWebhook,
		Effect: runtime.StartsWebhook, Returns: runtime.Shape{Form: runtime.InstanceOf, Class: webhookClass},
		Run: k.webhook,
	}
}

func checkWebhook(c *runtime.Call) error {
	if !c.Has("validate") && !c.Has("mutate") {
		return errors.New("needs a handler: validate or mutate")
	}
	return nil
}

func (k *K8s) webhook(c *runtime.Call) (starlark.Value, error) {
	if k.options.Once != nil {
		c.Host().Log().Info("--once serves no webhook", "path", c.String("path"))
		return endedServer(c), nil
	}
	route, err := k.newRoute(c)
	if err != nil {
		return nil, err
	}
	handlers := admissionHandlers{validate: c.Callback(c.Callable("validate"), route.Timeout), mutate: c.Callback(c.Callable("mutate"), route.Timeout)}
	route.Handler = handlers.review
	if c.Has("validate") && c.Has("mutate") {
		route.Recheck = admissionHandlers{validate: handlers.validate}.review
	}
	remove, err := k.serveOnPort(c, route)
	if err != nil {
		return nil, err
	}
	if !c.Has("workers") {
		overlapIfUnseen(c, route)
	}
	return serveUntilStopped(c, remove)
}

// sideBySide is how many workers a webhook gets that names no number, if the script cannot tell.
const sideBySide = 64

func mostWorkers(c *runtime.Call) int {
	if c.Has("workers") {
		return c.Int("workers")
	}
	return sideBySide
}

func overlapIfUnseen(c *runtime.Call, route admission.Route) {
	handlers := slices.DeleteFunc([]starlark.Callable{c.Callable("validate"), c.Callable("mutate")}, func(fn starlark.Callable) bool { return fn == nil })
	log := c.Host().Log().With("webhook", route.Path)
	c.AddWorkersIfUnseen(sideBySide-1, handlers, func(obstacle error) {
		if obstacle != nil {
			log.Info("requests take turns; pass workers= to handle several at a time, with frozen globals", "cause", obstacle)
			return
		}
		route.Workers.Grow()
		log.Info("requests are handled side by side", "workers", sideBySide)
	})
}

// newRoute readies the script to serve by a call's [servingKeywords]. The route has no handler yet.
func (k *K8s) newRoute(c *runtime.Call) (admission.Route, error) {
	if err := c.AddWorkers(c.Int("workers")); err != nil {
		return admission.Route{}, err
	}
	return admission.Route{
		Path: c.String("path"), Workers: listen.NewWorkersUpTo(c.Int("workers"), mostWorkers(c)),
		Timeout: c.Duration("timeout"), Stuck: c.Host().Stuck, Metrics: k.options.Metrics,
	}, k.serveHealth(c)
}

// serveOnPort serves a route with the port and the certificate that the call or the flags give.
func (k *K8s) serveOnPort(c *runtime.Call, route admission.Route) (remove func(), _ error) {
	files, err := k.keyPair(c)
	if err != nil {
		return nil, err
	}
	_, remove, err = k.webhooks.Add(cmp.Or(k.options.WebhookAddress, ":"+strconv.Itoa(c.Int("port"))), files, route, c.Host().Log())
	return remove, err
}

// endedServer is the result of a call that leaves the script nothing to wait for.
func endedServer(c *runtime.Call) starlark.Value {
	done := make(chan struct{})
	close(done)
	return &serviceHandle{c.Builtin.Returns.Class, c.String("path"), func() {}, done}
}

// serveUntilStopped calls remove when the script or the returned handle is stopped.
func serveUntilStopped(c *runtime.Call, remove func()) (starlark.Value, error) {
	return startService(c, c.String("path"), func(ctx context.Context) error {
		<-ctx.Done()
		remove()
		return nil
	}).result(c)
}

// keyPair prefers the files that kite's user chose, which need no permission.
func (k *K8s) keyPair(c *runtime.Call) (listen.KeyPair, error) {
	if dir := k.options.WebhookCertDir; dir != "" {
		return listen.KeyPair{Cert: filepath.Join(dir, "tls.crt"), Key: filepath.Join(dir, "tls.key"), Read: func(path string) (string, error) {
			data, err := os.ReadFile(path)
			return string(data), err
		}}, nil
	}
	if c.String("tls_cert") == "" || c.String("tls_key") == "" {
		return listen.KeyPair{}, errors.New("needs tls_cert= and tls_key=, or the flag --webhook-cert-dir")
	}
	return scriptsKeyPair(c), nil
}

func scriptsKeyPair(c *runtime.Call) listen.KeyPair {
	return listen.KeyPair{Cert: c.Host().Path(c.String("tls_cert")), Key: c.Host().Path(c.String("tls_key")), Read: c.ReadText}
}
