package crd

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"kite/internal/kube"
	"kite/internal/kube/rawjson"
)

// Definitions is the resource of CustomResourceDefinitions.
var Definitions = &kube.Resource{
	Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition", Plural: "customresourcedefinitions", HasStatus: true,
}

// IsDefinitions reports whether res is [Definitions], in any version.
func IsDefinitions(res *kube.Resource) bool { return res.Is(Definitions.Group, Definitions.Plural) }

// Installed reads a definition from a cluster. It returns "" if there is none.
func Installed(ctx context.Context, client *kube.Client, name string) (Definition, error) {
	found, err := client.Get(ctx, Definitions, kube.Key{Name: name})
	if err != nil {
		return "", kube.IgnoreNotFound(err)
	}
	return Definition(found.JSON), nil
}

// A Migration rewrites all objects of a definition in its storage version.
type Migration struct {
	Definition Definition
	// Storage names the version that the objects are written in.
	Storage string
	// Retired are the versions that can be removed afterwards. StillServed are the others, apart from Storage.
	Retired, StillServed []string
	// Converted names the differences from a stored version that the webhook has to make up for. What it
	// drops is lost, and no client can see that once the version is not served.
	Converted []string
	// Objects are those that exist when the migration is planned.
	Objects []*kube.Object

	client   *kube.Client
	resource *kube.Resource
}

// PlanMigration reads the definition of a kind and its objects, and writes nothing.
func PlanMigration(ctx context.Context, client *kube.Client, kind string) (*Migration, error) {
	res, err := client.Resolve(ctx, kind)
	if err != nil {
		return nil, err
	}
	d, err := Installed(ctx, client, res.String())
	if err != nil {
		return nil, err
	}
	if d == "" {
		return nil, fmt.Errorf("%s is not defined by a CustomResourceDefinition", res)
	}
	storage := d.storageVersion()
	if !storage.Served {
		return nil, fmt.Errorf("%s stores its objects as %s, which is not served; make a served version the storage version", d.Name(), storage.Name)
	}
	m := &Migration{Definition: d, Storage: storage.Name, client: client, resource: new(*res)}
	m.resource.Version = storage.Name
	for _, v := range d.Versions() {
		if losses := strings.Join(Losses(v, storage), "; "); losses != "" && slices.Contains(d.storedVersions(), v.Name) {
			if !d.HasWebhook() {
				return nil, fmt.Errorf("%s has no conversion, so rewriting its %s objects as %s would lose data: %s",
					d.Name(), v.Name, storage.Name, losses)
			}
			m.Converted = append(m.Converted, fmt.Sprintf("from %s to %s, %s", v.Name, storage.Name, losses))
		}
		if !v.Served {
			m.Retired = append(m.Retired, v.Name)
		} else if !v.Storage {
			m.StillServed = append(m.StillServed, v.Name)
		}
	}
	// Until then the server writes in the old version, and the list would miss what it creates so.
	if err := m.awaitStorageVersion(ctx); err != nil {
		return nil, err
	}
	m.Objects, err = client.List(ctx, kube.Query{Resource: m.resource})
	return m, err
}

// awaitStorageVersion waits until discovery shows that the server has taken up the definition's storage version.
func (m *Migration) awaitStorageVersion(ctx context.Context) error {
	digest := sha256.Sum256([]byte(m.resource.APIVersion() + "/" + m.resource.Kind))
	want := base64.StdEncoding.EncodeToString(digest[:8])
	err := wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, 30*time.Second, true, func(ctx context.Context) (bool, error) {
		body, err := m.client.Open(ctx, nil, "/apis", m.resource.APIVersion())
		if err != nil {
			return false, kube.IgnoreNotFound(err)
		}
		defer func() { _ = body.Close() }()
		text, err := io.ReadAll(body)
		return gjson.GetBytes(text, `resources.#(name=="`+m.resource.Plural+`").storageVersionHash`).Str == want, err
	})
	if err != nil {
		return fmt.Errorf("waiting for the server to store %s as %s: %w", m.resource, m.Storage, err)
	}
	return nil
}

const (
	parallelRewrites = 8
	// shownFailures bounds an error, since a broken webhook fails every object.
	shownFailures = 20
)

// Run rewrites the objects. If all succeed, it takes the retired versions out of status.storedVersions,
// after which the server lets them be removed. A served version stays there: its clients
// still leave managedFields in it, which a later run has to move.
func (m *Migration) Run(ctx context.Context) error {
	failures := make([]error, len(m.Objects))
	var rewrites errgroup.Group
	rewrites.SetLimit(parallelRewrites)
	for i, obj := range m.Objects {
		rewrites.Go(func() error {
			if err := m.rewrite(ctx, obj); err != nil {
				failures[i] = fmt.Errorf("%s: %w", m.resource.Describe(obj.Key), err)
			}
			return nil
		})
	}
	_ = rewrites.Wait()
	if failures = slices.DeleteFunc(failures, func(err error) bool { return err == nil }); len(failures) > 0 {
		return fmt.Errorf("%d of %d objects were not rewritten, so no version is retired:\n%w",
			len(failures), len(m.Objects), errors.Join(failures[:min(len(failures), shownFailures)]...))
	}
	return m.forgetRetired(ctx)
}

// rewrite writes an object's managedFields back. The server stores the whole object anew
// if its encoding has changed, and otherwise does nothing.
func (m *Migration) rewrite(ctx context.Context, listed *kube.Object) error {
	served := []string{m.resource.APIVersion()}
	for _, name := range m.StillServed {
		served = append(served, m.resource.Group+"/"+name)
	}
	obj := listed
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() (err error) {
		if obj == nil {
			if obj, err = m.client.Get(ctx, m.resource, listed.Key); err != nil {
				return err
			}
		}
		fields, err := m.client.Fields(ctx, m.resource, obj)
		if obj = nil; err != nil {
			return err
		}
		fields.KeepVersions(served)
		_, err = m.client.StoreFields(ctx, m.resource, fields)
		return err
	})
	if isDeleted(err, listed.Name) {
		return nil
	}
	return err
}

// isDeleted tells an object that is gone from a version or a webhook's Service that is.
func isDeleted(err error, name string) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && apierrors.IsNotFound(err) && status.ErrStatus.Details != nil && status.ErrStatus.Details.Name == name
}

func (m *Migration) forgetRetired(ctx context.Context) error {
	planned := kube.Parse(string(m.Definition))
	current, err := m.client.Current(ctx, Definitions, planned)
	if err != nil {
		return err
	}
	_, err = m.client.Update(ctx, Definitions, current, "status", func(current *kube.Object) (string, error) {
		if current.Generation != planned.Generation {
			return "", fmt.Errorf("%s was changed meanwhile, so no version is retired; run this again", planned.Name)
		}
		stored := Definition(current.JSON).storedVersions()
		kept := slices.DeleteFunc(slices.Clone(stored), func(name string) bool { return slices.Contains(m.Retired, name) })
		if len(kept) == len(stored) {
			return "", nil
		}
		return rawjson.Set("{}", "status.storedVersions", rawjson.Encode(kept)), nil
	})
	return err
}
