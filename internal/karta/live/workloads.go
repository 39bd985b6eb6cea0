package live

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"kite/internal/karta"
	"kite/internal/kube"
)

// Save writes a workload's edits; see [karta.Workload.Save]. The namespace serves
// for an object that names none.
func Save(ctx context.Context, client *kube.Client, workload *karta.Workload, namespace string) (bool, error) {
	resource, err := client.Resolve(ctx, spell(workload.Definition().Kind))
	if err != nil {
		return false, err
	}
	key := resource.Key(cmp.Or(workload.Namespace(), namespace), workload.Name())
	text := func(object *kube.Object, err error) (string, error) {
		if err != nil {
			return "", err
		}
		return object.JSON, nil
	}
	return workload.Save(ctx, karta.Remote{
		Get: func(ctx context.Context) (string, error) { return text(client.Get(ctx, resource, key)) },
		Patch: func(ctx context.Context, patch string) (string, error) {
			return text(client.Write(ctx, kube.Write{Verb: kube.JSONPatch, Resource: resource, Key: key, Body: patch}))
		},
	})
}

// A Found is a workload as it was listed.
type Found struct {
	*karta.Workload
	object *kube.Object
}

// List returns the workloads that a query selects.
func List(ctx context.Context, client *kube.Client, definition *karta.Definition, query kube.Query) ([]Found, error) {
	objects, err := client.List(ctx, query)
	if err != nil {
		return nil, err
	}
	found := make([]Found, len(objects))
	for i, object := range objects {
		found[i].object = object
		if found[i].Workload, err = karta.NewWorkload(definition, object.JSON); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// ListAll returns the workloads of every installed kind that has a definition,
// except those that are part of another one, so that no pod counts twice. The
// error joins those of the kinds that are left out.
func ListAll(ctx context.Context, client *kube.Client, registry *karta.Registry, namespace, labels string) ([]Found, error) {
	var (
		all      []Found
		problems []error
	)
	listed, kinds := map[string]bool{}, map[schema.GroupResource]bool{}
	for _, entry := range registry.Entries() {
		resource, unknown := client.Known(spell(entry.Kind))
		if entry.Skipped || unknown != nil || kinds[resource.GroupResource()] {
			continue
		}
		kinds[resource.GroupResource()] = true
		if entry.Err != nil {
			problems = append(problems, entry.Err)
			continue
		}
		found, err := List(ctx, client, entry.Definition, kube.Query{Resource: resource, Namespace: namespace, Labels: labels})
		all, problems = append(all, found...), append(problems, err)
	}
	for _, found := range all {
		listed[found.object.UID] = true
	}
	owners := newOwners(client, namespace)
	all = slices.DeleteFunc(all, func(found Found) bool {
		return slices.ContainsFunc(owners.of(ctx, found.object), func(uid string) bool { return listed[uid] })
	})
	return all, errors.Join(problems...)
}

// Pods returns the JSON of the pods that a workload controls, at any depth. A Pod is its own.
func Pods(ctx context.Context, client *kube.Client, workload *kube.Object) ([]string, error) {
	resource, err := client.Resolve(ctx, "/v1/Pod")
	if err != nil {
		return nil, err
	}
	pods, err := client.List(ctx, kube.Query{Resource: resource, Namespace: workload.Namespace})
	owners := newOwners(client, workload.Namespace)
	return texts(slices.DeleteFunc(pods, func(pod *kube.Object) bool {
		return pod.UID != workload.UID && !slices.Contains(owners.of(ctx, pod), workload.UID)
	})), err
}
