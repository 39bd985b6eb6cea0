package live

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"kite/internal/karta"
	"kite/internal/kube"
	"kite/internal/kube/rawjson"
)

const crdKind = "apiextensions.k8s.io/v1/CustomResourceDefinition"

// CRDs returns all of the cluster's CustomResourceDefinitions, as JSON.
func CRDs(ctx context.Context, client *kube.Client) ([]string, error) {
	resource, err := client.Resolve(ctx, crdKind)
	if err != nil {
		return nil, err
	}
	crds, err := client.List(ctx, kube.Query{Resource: resource})
	return texts(crds), err
}

// crdTimeout bounds the wait for the API server to serve a new CRD.
const crdTimeout = time.Minute

// Install creates the Karta CRD and the definitions, and reports the outcome for
// each. With force it replaces the spec and the kite/ annotations of those that
// exist. A kind that the cluster describes under another name is always left
// alone, since a second definition would disable both.
func Install(ctx context.Context, client *kube.Client, definitions []*karta.Definition, force bool, report func(name, outcome string)) error {
	install := func(resource *kube.Resource, json string) error {
		object := kube.Parse(json)
		outcome, err := put(ctx, client, resource, object, force)
		if err != nil {
			return fmt.Errorf("%s: %w", resource.Describe(object.Key), err)
		}
		report(resource.Describe(object.Key), outcome)
		return nil
	}
	crds, err := client.Resolve(ctx, crdKind)
	if err != nil {
		return err
	}
	if err := install(crds, karta.CRD()); err != nil {
		return err
	}
	var existing []*kube.Object
	if err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, crdTimeout, true, func(ctx context.Context) (_ bool, err error) {
		existing, err = client.List(ctx, kube.Query{Resource: kartas})
		return err == nil, kube.IgnoreNotFound(err)
	}); err != nil {
		return fmt.Errorf("waiting for %s at version %s: %w", kartas, kartas.Version, err)
	}
	var registry karta.Registry
	registry.SetCluster(texts(existing))
	entries := registry.Entries()
	for _, definition := range definitions {
		rival := slices.IndexFunc(entries, func(e karta.Entry) bool {
			return e.Kind == definition.Kind && e.Name != definition.Name && !e.Skipped
		})
		if rival >= 0 {
			report(kartas.Describe(kube.Key{Name: definition.Name}), fmt.Sprintf("skipped: %q describes the same kind", entries[rival].Name))
		} else if err := install(kartas, definition.JSON); err != nil {
			return err
		}
	}
	return nil
}

func put(ctx context.Context, client *kube.Client, resource *kube.Resource, object *kube.Object, force bool) (outcome string, err error) {
	write := kube.Write{Verb: kube.Create, Resource: resource, Key: object.Key, Body: object.JSON}
	switch _, err := client.Write(ctx, write); {
	case !apierrors.IsAlreadyExists(err):
		return "created", err
	case !force:
		return "kept: it exists, and --force replaces it", nil
	}
	return "replaced", retry.RetryOnConflict(retry.DefaultRetry, func() error {
		existing, err := client.Get(ctx, resource, object.Key)
		if err != nil {
			return err
		}
		// An apply would merge with the fields that others have added.
		write.Verb, write.Body = kube.JSONPatch, replacement(existing, object)
		_, err = client.Write(ctx, write)
		return err
	})
}

// replacement is the patch that gives existing the meaning of wanted. It conflicts if existing is out of date.
func replacement(existing, wanted *kube.Object) string {
	annotations := map[string]string{}
	for key, value := range existing.Meta("annotations").Map() {
		if !slices.Contains(karta.ExtensionAnnotations, key) {
			annotations[key] = value.Str
		}
	}
	for key, value := range wanted.Meta("annotations").Map() {
		annotations[key] = value.Str
	}
	return fmt.Sprintf(`[{"op":"add","path":"/metadata/resourceVersion","value":%s},`+
		`{"op":"add","path":"/metadata/annotations","value":%s},{"op":"add","path":"/spec","value":%s}]`,
		existing.Meta("resourceVersion").Raw, rawjson.Encode(annotations), wanted.Get("spec").Raw)
}
