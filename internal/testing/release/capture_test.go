package release_test

import (
	"encoding/json"
	"flag"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
	"sigs.k8s.io/yaml"

	"kite/internal/testing/testenv"
)

var capture = flag.Bool("capture", false, "write the missing files of testdata with the program in KITE_TEST_BINARY")

// TestCapture is how the files in testdata were made. It never replaces one.
func TestCapture(t *testing.T) {
	if !*capture {
		t.Skip("-capture is not given")
	}
	if os.Getenv("KITE_TEST_BINARY") == "" {
		t.Fatal("KITE_TEST_BINARY must name a released kite")
	}
	writeIfMissing(t, "testdata/rights.yaml", func() string { return generateRights(t) })
	for _, v := range variants {
		writeIfMissing(t, v.file(), func() string { return captureObjects(t, v) })
		load(t, v)
	}
}

func writeIfMissing(t *testing.T, path string, content func() string) {
	if _, err := os.Stat(path); os.IsNotExist(err) {
		must(t, os.WriteFile(path, []byte(content()), 0o644))
	}
}

var kindOfRights = regexp.MustCompile(`(?m)^kind: (ServiceAccount|(Cluster)?Role(Binding)?)$`)

func generateRights(t *testing.T) string {
	const namespace = "generated-namespace"
	kite := testenv.Start(t, testenv.Command{Dir: "testdata", Args: []string{
		"kube", "gen-controller-artifacts", "--controller", "operator.star", "--resource", "crd.yaml",
		"--image", "kite", "--namespace", namespace, "--watch-namespace", namespace,
	}})
	kite.WaitExit(0)
	var rights []string
	for document := range strings.SplitSeq(kite.Stdout(), "---\n") {
		if kindOfRights.MatchString(document) {
			rights = append(rights, strings.ReplaceAll(document, namespace, storedNamespace))
		}
	}
	return strings.Join(rights, "---\n")
}

func captureObjects(t *testing.T, v variant) string {
	env := install(t)
	command := operator(t, env, v)
	command.Proxy = env.NewProxy()
	var applied sync.Map
	command.Proxy.SetHook(func(x *testenv.Exchange) {
		if x.Verb == "patch" && x.Resource != "shops" {
			applied.LoadOrStore(x.Resource+"."+x.Group+"/"+x.Name, x.Body())
		}
	})
	kite := env.Start(command)
	openShop(env, storedName)
	kite.Stop()

	get := func(kind, name string) json.RawMessage { return json.RawMessage(env.Get(kind, name).Raw) }
	s := stored{Parent: get(shops, storedName), Lease: get("leases", "operator")}
	for key, body := range applied.Range {
		kind, name, _ := strings.Cut(key.(string), "/")
		s.Children = append(s.Children, storedChild{get(kind, name), withoutMarks(t, body.(string))})
	}
	text, err := json.Marshal(s)
	must(t, err)
	text, err = sjson.SetBytes([]byte(strings.ReplaceAll(string(text), env.Namespace, storedNamespace)), "namespace", env.Namespace)
	must(t, err)
	text, err = yaml.JSONToYAML(text)
	must(t, err)
	return string(text)
}

// withoutMarks takes out of an apply what the release added after it had made the digest.
func withoutMarks(t *testing.T, body string) string {
	var err error
	for _, path := range []string{"resourceVersion", "labels.kite/controller", "annotations.kite/parent", "annotations.kite/hash"} {
		body, err = sjson.Delete(body, "metadata."+path)
		must(t, err)
	}
	for _, path := range []string{"metadata.labels", "metadata.annotations"} {
		if len(gjson.Get(body, path).Map()) == 0 {
			body, err = sjson.Delete(body, path)
			must(t, err)
		}
	}
	return body
}
