package crd_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"kite/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// A shelf is a CRD with the versions v1 and v2 and no webhook, in a group of its own.
type shelf struct {
	*testenv.Env
	group, name string
}

func newShelf(t *testing.T) shelf {
	env := testenv.New(t)
	group := env.Namespace + ".example.com"
	return shelf{env, group, "books." + group}
}

// define takes the keys of each version, and the name of its field.
func (s shelf) define(v1, oldField, v2, newField string) {
	version := func(name, keys, field string) string {
		return fmt.Sprintf(`{name: %s, %s, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object,
  properties: {%s: {type: string}, pages: {type: integer}}}}}}}`, name, keys, field)
	}
	s.Apply(fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %s},
  spec: {group: %s, scope: Namespaced, names: {kind: Book, plural: books}, versions: [%s, %s]}}`,
		s.name, s.group, version("v1", v1, oldField), version("v2", v2, newField)))
}

func (s shelf) migrate(code int, want string, flags ...string) *testenv.Process {
	kite := s.Start(testenv.Command{Args: append([]string{"kube", "migrate", s.name}, flags...)})
	kite.WaitExit(code)
	kite.WaitOutput(want)
	return kite
}

func (s shelf) stored() string { return s.Get("crd", s.name).Get("status.storedVersions").Raw }

const stores, serves, hides = "served: true, storage: true", "served: true, storage: false", "served: false, storage: false"

func TestMigrationKeepsOwnersAndRetiresOnlyWhatIsNotServed(t *testing.T) {
	t.Parallel()
	s := newShelf(t)
	s.define(stores, "title", serves, "title")
	s.Apply(`{apiVersion: ` + s.group + `/v1, kind: Book, metadata: {name: a, labels: {shelf: top}}}`)
	// One manager now has a record in each version.
	s.Kubectl("patch", "books.v1."+s.group, "a", "--type=merge", "--field-manager=editor", "-p", `{"spec":{"title":"x"}}`)
	s.Kubectl("patch", "books.v2."+s.group, "a", "--type=merge", "--field-manager=editor", "-p", `{"spec":{"pages":1}}`)

	s.define(serves, "title", stores, "title")
	before := s.Get(s.name, "a").Str("metadata.resourceVersion")
	if writes := s.migrate(0, "1 of 1 objects would be stored as v2", "--dry-run").Requests().Writes(); len(writes) > 0 {
		t.Errorf("the dry run wrote:\n%s", writes)
	}
	s.migrate(0, "v1 is still served")
	if s.Get(s.name, "a").Str("metadata.resourceVersion") == before || s.stored() != `["v1","v2"]` {
		t.Errorf("want the object written and v1 kept; the stored versions are %s", s.stored())
	}

	s.define(hides, "title", stores, "title")
	s.migrate(0, "v1 is retired")
	book := s.Get(s.name, "a")
	got := s.stored() + book.Get(`[spec,metadata.managedFields.#(manager=="editor")#.[apiVersion,fieldsV1]]`).Raw
	if want := `["v2"][{"pages":1,"title":"x"},[["` + s.group + `/v2",{"f:spec":{".":{},"f:pages":{},"f:title":{}}}]]]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	s.migrate(0, "v1 is retired")
	if again := s.Get(s.name, "a"); again.Raw != book.Raw {
		t.Errorf("a second run changed the object to %s", again.Raw)
	}
}

func TestMigrationRefusesToLoseAField(t *testing.T) {
	t.Parallel()
	s := newShelf(t)
	s.define(stores, "title", serves, "name")
	s.Apply(`{apiVersion: ` + s.group + `/v1, kind: Book, metadata: {name: a}, spec: {title: x}}`)
	s.define(hides, "title", stores, "name")
	if writes := s.migrate(1, "would lose data: spec.title is removed").Requests().Writes(); len(writes) > 0 {
		t.Errorf("it wrote:\n%s", writes)
	}
}

func TestMigrationNamesWhatDependsOnTheConversion(t *testing.T) {
	t.Parallel()
	// There is no object to convert.
	webhook := httptest.NewTLSServer(http.NotFoundHandler())
	t.Cleanup(webhook.Close)
	s := newShelf(t)
	s.define(stores, "title", serves, "name")
	s.define(hides, "title", stores, "name")
	s.Patch("crd", s.name, fmt.Sprintf(
		`spec: {conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {url: %q}}}}`, webhook.URL))
	s.migrate(0, "from v1 to v2, spec.title is removed; kite cannot check", "--dry-run")
}

func TestAnObjectThatIsRefusedKeepsItsVersion(t *testing.T) {
	t.Parallel()
	s := newShelf(t)
	s.define(stores, "title", serves, "title")
	for _, name := range []string{"a", "b"} {
		s.Apply(`{apiVersion: ` + s.group + `/v1, kind: Book, metadata: {name: ` + name + `}}`)
	}
	s.define(hides, "title", stores, "title")
	proxy := s.NewProxy()
	proxy.SetHook(func(x *testenv.Exchange) {
		if x.IsWrite() && x.Name == "b" {
			x.Fail(403)
			return
		}
		x.Forward()
	})
	kite := s.migrate(1, "1 of 2 objects were not rewritten", "--kubeconfig", proxy.NewIdentity().Kubeconfig)
	kite.WaitOutput("Book " + s.Namespace + "/b: ")
	if s.stored() != `["v1","v2"]` {
		t.Errorf("the stored versions are %s", s.stored())
	}
}

func TestMigrationOfABuiltInKind(t *testing.T) {
	t.Parallel()
	s := newShelf(t)
	s.name = "pods"
	s.migrate(1, "pods is not defined by a CustomResourceDefinition")
}
