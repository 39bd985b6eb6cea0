package live

import (
	"cmp"
	"context"

	"kite/internal/karta"
	"kite/internal/kube"
)

// Save writes a workload's edits; see [karta.Workload.Save]. The namespace serves
// for an object that names none.
func Save(ctx context.Context, client *kube.Client, workload *karta.Workload, namespace string) (bool, error) {
	resource, err := client.Resolve(ctx, Spell(workload.Definition().Kind))
	if err != nil {
		return false, err
	}
	key := resource.Key(cmp.Or(workload.Namespace(), namespace), workload.Name())
	return save(ctx, client, workload, kube.Write{Resource: resource, Key: key})
}

// save sends the edits as the body of write.
func save(ctx context.Context, client *kube.Client, workload *karta.Workload, write kube.Write) (bool, error) {
	text := func(object *kube.Object, err error) (string, error) {
		if err != nil {
			return "", err
		}
		return object.JSON, nil
	}
	return workload.Save(ctx, karta.Remote{
		Get: func(ctx context.Context) (string, error) { return text(client.Get(ctx, write.Resource, write.Key)) },
		Patch: func(ctx context.Context, patch string) (string, error) {
			write.Verb, write.Body = kube.JSONPatch, patch
			return text(client.Write(ctx, write))
		},
	})
}
