// Package release_test starts today's kite on what the release f29d82f stored.
// It takes no name and no algorithm from kite's code, so that a change to one shows.
package release_test

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"kite/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const (
	shops = "shops.release.kite.test"
	ready = `status.conditions.#(type=="Ready").status`
	// The files hold one Shop of this name, and this word in place of the namespace.
	storedName, storedNamespace = "sample", "NAMESPACE"
)

// A variant is one way to run the operator, with a file of what the release stored that way.
type variant struct{ name, option, manager string }

var variants = []variant{{"default-manager", "", "starkite"}, {"custom-manager", "shopkeeper", "shopkeeper"}}

func (v variant) file() string { return "testdata/" + v.name + ".yaml" }

type stored struct {
	Parent   json.RawMessage `json:"parent"`
	Children []storedChild   `json:"children"`
	Lease    json.RawMessage `json:"lease"`
	// Namespace is where the digests were made.
	Namespace string `json:"namespace"`
}

type storedChild struct {
	Object json.RawMessage `json:"object"`
	// Hashed is the text that the release made kite/hash from.
	Hashed string `json:"hashed"`
}

// releasedHash is the release's kite/hash. The parent's UID salts it, so a restored child needs a new one.
func releasedHash(parentUID, manager, manifest string) string {
	sum := sha256.Sum256([]byte(parentUID + manager + manifest))
	return hex.EncodeToString(sum[:12])
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

func field(object json.RawMessage, path string) string { return gjson.GetBytes(object, path).String() }

// load reads a variant's file, and checks releasedHash against each digest in it.
func load(t *testing.T, v variant) (s stored) {
	must(t, yaml.UnmarshalStrict([]byte(readFile(t, v.file())), &s))
	for _, child := range s.Children {
		hash := releasedHash(field(s.Parent, "metadata.uid"), v.manager, strings.ReplaceAll(child.Hashed, storedNamespace, s.Namespace))
		must(t, testenv.Equal("the digest of "+child.Hashed, hash, field(child.Object, "metadata.annotations.kite/hash")))
	}
	return s
}

// restoreShop brings back the parent and its children under another name.
func restoreShop(t *testing.T, env *testenv.Env, v variant, s stored, name string) {
	rename := strings.NewReplacer(storedName, name, storedNamespace, env.Namespace)
	uid := restore(t, env, rename.Replace(string(s.Parent))).Str("metadata.uid")
	rename = strings.NewReplacer(storedName, name, storedNamespace, env.Namespace, field(s.Parent, "metadata.uid"), uid)
	for _, child := range s.Children {
		hash := releasedHash(uid, v.manager, rename.Replace(child.Hashed))
		object, err := sjson.Set(rename.Replace(string(child.Object)), "metadata.annotations.kite/hash", hash)
		must(t, err)
		restore(t, env, object)
	}
}

// restore creates an object with its status and its field managers.
func restore(t *testing.T, env *testenv.Env, text string) testenv.Object {
	t.Helper()
	var object unstructured.Unstructured
	must(t, object.UnmarshalJSON([]byte(text)))
	object.SetUID("")
	object.SetResourceVersion("")
	resource := object.GroupVersionKind().GroupVersion().WithResource(strings.ToLower(object.GetKind()) + "s")
	_, err := env.Dynamic.Resource(resource).Namespace(env.Namespace).Create(t.Context(), &object, metav1.CreateOptions{})
	must(t, err)

	kind, name := resource.GroupResource().String(), object.GetName()
	switch kind {
	case shops:
		env.Patch(kind, name, fmt.Sprintf(`{"status": %s}`, gjson.Get(text, "status").Raw), "status")
	case "deployments.apps":
		env.WaitFor(kind, name, `status.conditions.#(type=="Progressing").reason`, "NewReplicaSetAvailable")
	}
	// Those writes made the test the manager of every field. A write that changes nothing else may name the managers.
	managers := gjson.Get(text, "metadata.managedFields").Raw
	restored := env.Patch(kind, name, fmt.Sprintf(`[{"op": "replace", "path": "/metadata/managedFields", "value": %s}]`, managers))
	must(t, testenv.Equal("the managers of "+name, restored.Get("metadata.managedFields").Value(), gjson.Parse(managers).Value()))
	return restored
}

// install makes a namespace with the operator's kind, its settings and the rights that the release generated.
func install(t *testing.T) *testenv.Env {
	env := testenv.New(t)
	env.Apply(readFile(t, "testdata/crd.yaml"))
	env.Apply(strings.ReplaceAll(readFile(t, "testdata/rights.yaml"), storedNamespace, env.Namespace))
	env.Apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {theme: light}}`)
	return env
}

// awaitRights waits until the server knows the Role, and lets its holder name a Shop as an owner.
func awaitRights(t *testing.T, env *testenv.Env) {
	config := rest.CopyConfig(env.Config)
	config.Impersonate.UserName = "system:serviceaccount:" + env.Namespace + ":operator"
	client, err := dynamic.NewForConfig(config)
	must(t, err)
	configMaps := client.Resource(schema.GroupVersionResource{Version: "v1", Resource: "configmaps"}).Namespace(env.Namespace)
	var child unstructured.Unstructured
	child.SetName("trial")
	child.SetOwnerReferences([]metav1.OwnerReference{
		{APIVersion: "release.kite.test/v1", Kind: "Shop", Name: "trial", UID: "trial", BlockOwnerDeletion: new(true)},
	})
	testenv.Eventually(t, func() error {
		_, err := configMaps.Create(t.Context(), &child, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err
	})
}

func operator(t *testing.T, env *testenv.Env, v variant) testenv.Command {
	awaitRights(t, env)
	return testenv.Command{
		Args:  []string{"run", "operator.star", "--namespace=" + env.Namespace, "--var", "manager=" + v.option},
		Files: map[string]string{"operator.star": readFile(t, "testdata/operator.star")},
		Token: env.Token("operator"),
	}
}

// openShop creates a Shop and waits until it is ready.
func openShop(env *testenv.Env, name string) {
	env.Apply(fmt.Sprintf(`
apiVersion: release.kite.test/v1
kind: Shop
metadata: {name: %s, labels: {managed: "true"}}
spec: {sale: true}`, name))
	env.WaitFor(shops, name, ready, "True")
}
