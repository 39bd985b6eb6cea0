package k8smod

import (
	"go.starlark.net/starlark"

	"kite/internal/kube"
	"kite/internal/kube/standin"
	"kite/runtime"
)

func (k *K8s) readyBuiltin() *runtime.Builtin {
	return &runtime.Builtin{
		Name:   "ready",
		Doc:    "Reports whether an object does what its spec asks: a Deployment has rolled out, a Job is complete. None is not ready.",
		Effect: runtime.Local,
		Params: []runtime.Param{objectType.Opt("obj")}, NoTry: true,
		Run: k.ready,
	}
}

// ready makes no connection of its own, so it also works with no cluster. It asks for
// a custom kind's schema only where the script is connected already, as it is if it has read the object.
func (k *K8s) ready(c *runtime.Call) (starlark.Value, error) {
	if !c.Has("obj") {
		return starlark.False, nil
	}
	obj, err := parseObject(c.Value("obj"))
	if err != nil {
		return nil, err
	}
	kind := obj.Get("apiVersion").Str + "/" + obj.Get("kind").Str
	for _, client := range k.connections(c) {
		if res, err := client.Known(kind); err == nil {
			health, err := client.Health(c.Context(), res, obj)
			return starlark.Bool(health.Ready), err
		}
	}
	return starlark.Bool(obj.Health().Ready), nil
}

// connections returns the clients that the script has, the default one first.
func (k *K8s) connections(c *runtime.Call) (clients []*kube.Client) {
	if given := standin.Of(c.Context()); given != nil {
		return given.Clients()
	}
	if client := k.client.Load(); client != nil {
		clients = append(clients, client)
	}
	return append(clients, k.others.Clients()...)
}
