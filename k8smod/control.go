package k8smod

import (
	"context"
	"errors"
	"strconv"

	"go.starlark.net/starlark"

	"kite/runtime"
)

func (k *K8s) controlBuiltin() *runtime.Builtin {
	return &runtime.Builtin{
		Name:   "control",
		Doc:    "Calls handlers for the objects of a kind until kite is stopped. With block=False it returns a controller at once.",
		Params: []runtime.Param{kindType.Arg("kind")}, Keywords: controlKeywords,
		Needs: runtime.Cluster, Uses: uses("kind", "get", "list", "watch"),
		Effect: runtime.StartsController, Returns: runtime.Shape{Form: runtime.InstanceOf, Class: controllerClass},
		Check: checkControl, Run: k.control,
	}
}

func (k *K8s) control(c *runtime.Call) (starlark.Value, error) {
	if err := c.AddWorkers(c.Int("workers")); err != nil {
		return nil, err
	}
	if err := errors.Join(k.selectors.CheckReleased(c), k.selectors.CheckParam(c, "namespace_labels")); err != nil {
		return nil, err
	}
	client, err := k.Client(c)
	if err != nil {
		return nil, err
	}
	if client.Options().StandIn != nil {
		return nil, errors.New("no controller runs on test.cluster; call the handler with the cluster's reconcile()")
	}
	spec, err := k.bindSpec(c, client)
	if err != nil {
		return nil, err
	}
	if err := k.serveHealth(c); err != nil {
		return nil, err
	}
	declareController(client, spec)
	controller, err := k.Manager(c).Add(client, spec)
	if err != nil {
		return nil, err
	}

	return startService(c, spec.Name, func(ctx context.Context) error {
		if err := controller.Run(ctx); err != nil {
			return err
		}
		if k.options.Once != nil {
			succeeded, failed := controller.Passes()
			k.options.Once(controller.Name(), succeeded, failed)
		}
		return nil
	}).result(c)
}

func (k *K8s) serveHealth(c *runtime.Call) error {
	address := k.options.HealthAddress
	if port := c.Int("health_port"); address == "" && port != 0 && k.options.Once == nil {
		if err := c.Require(runtime.Serve); err != nil {
			return err
		}
		address = ":" + strconv.Itoa(port)
	}
	if address == "" {
		return nil
	}
	return k.Manager(c).ServeHealth(c.Host().Stopping(), address)
}

var controllerClass = handleClass("controller")
