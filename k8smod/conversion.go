package k8smod

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"go.starlark.net/starlark"

	"kite/internal/base/jsontree"
	"kite/internal/engine/admission"
	"kite/internal/values/k8sobj"
	"kite/internal/values/object"
	"kite/runtime"
)

var crdParam = k8sobj.CRDType.Arg("crd")

func (k *K8s) conversionBuiltins() []*runtime.Builtin {
	return []*runtime.Builtin{{
		Name: "conversion",
		Doc: "Serves a CRD's upgrade and downgrade functions as its conversion webhook until kite is stopped. With block=False it returns a " +
			"webhook at once. With no certificate it serves on loopback, for a cluster on this machine, and points the CRD there.",
		Params:   []runtime.Param{crdParam},
		Keywords: append([]runtime.Param{webhookPathType.Default("path", starlark.String("/convert"))}, servingKeywords...),
		// It has no Uses: only a run with no certificate makes requests, and a Pod has one.
		Needs: runtime.Serve, Check: checkConversion,
		Effect: runtime.StartsWebhook, Returns: runtime.Shape{Form: runtime.InstanceOf, Class: webhookClass},
		Run: k.conversion,
	}, {
		Name:   "convert",
		Doc:    "Returns an object at another version, by a CRD's own functions. It needs no cluster, and fails if the result does not fit that version.",
		Params: []runtime.Param{crdParam, objParam, runtime.String.Arg("version")},
		Effect: runtime.Local, Returns: runtime.Shape{Form: runtime.Converted, Param: "obj"},
		Run: convert,
	}}
}

func checkConversion(c *runtime.Call) error {
	if value := c.Value("crd"); value != nil && !k8sobj.ConversionOf(value).Definition.HasWebhook() {
		return errors.New("no version of the CRD has upgrade and downgrade functions, so there is nothing to serve")
	}
	return nil
}

// errConverting keeps a conversion from waiting for a request that needs that same conversion.
var errConverting = errors.New("an upgrade or downgrade function cannot use the cluster")

func convert(c *runtime.Call) (starlark.Value, error) {
	text, err := object.ToJSON(c.Value("obj"))
	if err != nil {
		return nil, err
	}
	converted, misfits, err := convertText(c.Thread, k8sobj.ConversionOf(c.Value("crd")), text, c.String("version"))
	if err == nil && len(misfits) > 0 {
		err = errors.New(strings.Join(misfits, "; "))
	}
	if err != nil {
		return nil, err
	}
	return object.DictFromJSON(converted), nil
}

func convertText(thread *starlark.Thread, conversion *k8sobj.Conversion, text, version string) (_ string, misfits []string, _ error) {
	to, err := conversion.Find(version)
	if err != nil {
		return "", nil, err
	}
	obj, err := jsontree.DecodeMap(text)
	if err != nil {
		return "", nil, err
	}
	obj, misfits, err = conversion.Convert(thread, obj, to)
	return jsontree.Encode(obj), misfits, err
}

func (k *K8s) conversion(c *runtime.Call) (starlark.Value, error) {
	route, err := k.newRoute(c)
	if err != nil {
		return nil, err
	}
	route.Converter = newConverter(c, route.Timeout)
	var remove func()
	if k.options.WebhookCertDir == "" && !c.Has("tls_cert") && !c.Has("tls_key") {
		remove, err = k.serveOnLoopback(c, route)
	} else {
		remove, err = k.serveOnPort(c, route)
	}
	if err != nil {
		return nil, err
	}
	if k.options.Once != nil {
		// The passes may need conversions, but the run must not wait for the webhook.
		k.atClose(remove)
		return endedServer(c), nil
	}
	return serveUntilStopped(c, remove)
}

// maxMisfitsLogged bounds a set whose keys can come from objects.
const maxMisfitsLogged = 100

// newConverter logs a misfit and goes on, as a failure would make all lists of the kind fail.
func newConverter(c *runtime.Call, timeout time.Duration) admission.Converter {
	conversion, log := k8sobj.ConversionOf(c.Value("crd")), c.Host().Log()
	var mu sync.Mutex
	logged := map[string]bool{}
	isNews := func(misfit string) bool {
		mu.Lock()
		defer mu.Unlock()
		if logged[misfit] || len(logged) == maxMisfitsLogged {
			return false
		}
		logged[misfit] = true
		return true
	}
	run := func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
		converted, misfits, err := convertText(thread, conversion, runtime.Display(args[0]), runtime.Display(args[1]))
		for _, misfit := range misfits {
			if isNews(misfit) {
				log.Warn("a converted object does not fit its version; the server drops unknown fields", "crd", conversion.Definition.Name(), "problem", misfit)
			}
		}
		return starlark.String(converted), err
	}
	// As the receiver, the CRD's functions are frozen with all other handlers.
	callback := c.Callback(starlark.NewBuiltin("k8s.conversion", run).BindReceiver(c.Value("crd")), timeout)
	return func(ctx context.Context, object, apiVersion string) (converted string, err error) {
		err = callback.Call(ctx, starlark.Tuple{starlark.String(object), starlark.String(apiVersion)}, func(result starlark.Value) error {
			converted = runtime.Display(result)
			return nil
		})
		return converted, err
	}
}
