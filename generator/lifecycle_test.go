package generator_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kite/internal/testing/testenv"
)

// A shipment is an operator in two versions, of which the second adds a field to the CRD.
type shipment struct {
	t *testing.T
	// env is the operator's namespace, which is also all that it watches.
	env           *testenv.Env
	first, second string // folders
	crd           string
}

// A tool installs manifests as teams do.
type tool struct {
	// flags choose the generator's format. They leave its files in the folder "out".
	flags []string
	// apply installs or upgrades. takeOver adds what the manual says for an install that the release made.
	apply    func(s *shipment, out string, takeOver bool) error
	rollBack func(s *shipment) error
	remove   func(s *shipment) error
}

func kubectlTool(format, source string, serverSide bool) tool {
	apply := func(s *shipment, out string, takeOver bool) error {
		args := []string{"apply", source, out, "--namespace=", fmt.Sprint("--server-side=", serverSide)}
		if takeOver && serverSide {
			args = append(args, "--force-conflicts")
		}
		_, _, err := s.env.TryKubectl("", args...)
		return err
	}
	return tool{
		flags: []string{"--format=" + format}, apply: apply,
		rollBack: func(s *shipment) error { return apply(s, filepath.Join(s.first, "out"), false) },
		remove: func(s *shipment) error {
			_, _, err := s.env.TryKubectl("", "delete", installedKinds, "-A", "-l", "kite/install="+s.env.Namespace+".notes")
			return err
		},
	}
}

const installedKinds = "deployments,poddisruptionbudgets,configmaps,serviceaccounts,roles,rolebindings,clusterroles,clusterrolebindings"

// forGroup returns a file of testdata/shipping, with the namespace and the API group of the test.
func (s *shipment) forGroup(name string) string {
	text, err := os.ReadFile(filepath.Join("testdata", "shipping", name))
	s.must(err)
	return strings.ReplaceAll(string(text), "shipping-test", s.env.Namespace)
}

func newShipment(t *testing.T, with tool) *shipment {
	s := &shipment{t: t, env: testenv.New(t)}
	s.crd = "notes." + s.env.Namespace + ".test"
	t.Cleanup(func() { _ = s.env.TryDelete("crd", s.crd) })
	script := s.forGroup("notes.star")
	s.first = writeFiles(t, map[string]string{"notes.star": script})
	s.second = writeFiles(t, map[string]string{"notes.star": strings.Replace(script, `["text"]`, `["text", "author"]`, 1)})
	for _, dir := range []string{s.first, s.second} {
		args := []string{"--controller=notes.star", "--image=kite", "-n", s.env.Namespace, "--watch-namespace", s.env.Namespace, "--out=out"}
		generate(t, dir, append(args, with.flags...)...).WaitExit(0)
	}
	return s
}

func (s *shipment) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// runs starts the Pod that is now installed, and sees it handle a Note with the fields that it should know.
func (s *shipment) runs(note, wantStatus string) {
	s.t.Helper()
	s.env.Kubectl("rollout", "status", "deployment/notes")
	kite := (&installation{env: s.env, name: "notes"}).start(s.t)
	kite.WaitOutput("watching")
	// The server drops a field that the CRD lacks, and learns of a change a moment late.
	testenv.Eventually(s.t, func() error {
		spec, _, err := s.env.TryKubectl(s.note(note), "create", "--validate=false", "--dry-run=server", "-f", "-", "-o", "jsonpath={.spec.author}")
		if err != nil {
			return err
		}
		return testenv.Equal("the server keeps author", spec != "", strings.Contains(wantStatus, "ada"))
	})
	_, _, err := s.env.TryKubectl(s.note(note), "create", "--validate=false", "-f", "-")
	s.must(err)
	s.env.WaitFor(s.crd, note, "status.seen", wantStatus)
	if refused := kite.Requests().Code(http.StatusForbidden); len(refused) > 0 {
		s.t.Errorf("refused:\n%s", refused)
	}
	kite.Stop()
}

func (s *shipment) note(name string) string {
	return fmt.Sprintf(`{apiVersion: %s.test/v1, kind: Note, metadata: {name: %s}, spec: {text: hi, author: ada}}`, s.env.Namespace, name)
}

// checkLifeCycle installs, upgrades, rolls back and removes.
func checkLifeCycle(t *testing.T, with tool) {
	s := newShipment(t, with)
	s.must(with.apply(s, filepath.Join(s.first, "out"), false))
	s.runs("installed", "hi")
	s.must(with.apply(s, filepath.Join(s.second, "out"), false))
	s.runs("upgraded", "hi ada")
	s.must(with.rollBack(s))
	s.runs("rolled-back", "hi")

	s.must(with.remove(s))
	left := s.env.Kubectl("get", installedKinds, "-A", "-l", "kite/install="+s.env.Namespace+".notes", "-o", "name")
	if left != "" || len(s.env.List(s.crd)) != 3 {
		t.Errorf("want just the CRD and its objects to stay, got %s and %s", left, s.env.List(s.crd))
	}
}

// checkUpgradeFromRelease starts with the manifests that the release generated, and the CRD as its Pod applied it.
func checkUpgradeFromRelease(t *testing.T, with tool, serverSide bool) {
	s := newShipment(t, with)
	released := s.forGroup("released.yaml")
	_, _, err := s.env.TryKubectl(released, "apply", "--namespace=", fmt.Sprint("--server-side=", serverSide), "-f", "-")
	s.must(err)
	crd, _, _ := strings.Cut(released, "---\n")
	startReleasedPod := func() {
		_, _, err = s.env.TryKubectl(crd, "apply", "--server-side", "--field-manager=starkite", "-f", "-")
		s.must(err)
	}
	startReleasedPod()

	s.must(with.apply(s, filepath.Join(s.second, "out"), true))
	s.runs("upgraded", "hi ada")
	// From now on nothing needs force.
	s.must(with.apply(s, filepath.Join(s.first, "out"), false))
	s.runs("changed-again", "hi")

	s.must(with.apply(s, filepath.Join(s.second, "out"), false))
	args := []string{"apply", "--namespace=", "-f", "-"}
	if serverSide {
		args = append(args, "--server-side", "--force-conflicts")
	}
	_, _, err = s.env.TryKubectl(released, args...)
	s.must(err)
	startReleasedPod()
	s.runs("back-at-the-release", "hi")
}

func TestLifeCycleWithKubectl(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, format, source string
		serverSide           bool
	}{{"server-side", "yaml", "-f", true}, {"client-side", "yaml", "-f", false}, {"kustomize", "kustomize", "-k", true}} {
		with := kubectlTool(c.format, c.source, c.serverSide)
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			checkLifeCycle(t, with)
		})
		t.Run(c.name+" from the release", func(t *testing.T) {
			t.Parallel()
			checkUpgradeFromRelease(t, with, c.serverSide)
		})
	}
}

// checkConversion upgrades to a release with a second version of the kind, and has the API server call its webhook.
func checkConversion(t *testing.T, with tool) {
	s := newShipment(t, with)
	s.env.Needs(testenv.SleepHooks)
	s.must(with.apply(s, filepath.Join(s.first, "out"), false))
	testenv.Eventually(t, func() error {
		_, _, err := s.env.TryKubectl(s.note("old"), "create", "--validate=false", "-f", "-")
		return err
	})
	generated := testenv.Start(t, testenv.Command{
		Files: map[string]string{"notes.star": s.forGroup("converting.star")},
		Args:  append([]string{"kube", "gen-webhook-artifacts", "--webhook=notes.star", "--image=kite", "-n", s.env.Namespace, "--out=out"}, with.flags...),
	})
	generated.WaitExit(0)
	s.must(with.apply(s, filepath.Join(generated.Dir, "out"), false))
	(&installation{env: s.env, name: "notes", objects: []testenv.Object{s.env.Get("crd", s.crd)}}).start(t)
	// The CRD can go only while its webhook runs.
	defer s.env.WaitGone("crd", s.crd)
	defer s.env.Delete("crd", s.crd)
	testenv.Eventually(t, func() error {
		body, _, err := s.env.TryKubectl("", "get", "notes.v2."+s.env.Namespace+".test", "old", "-o", "jsonpath={.spec.body}")
		return errors.Join(err, testenv.Equal("the new field", body, "hi"))
	})
}

func TestKustomizeWiresUpAConversion(t *testing.T) {
	t.Parallel()
	checkConversion(t, kubectlTool("kustomize", "-k", true))
}
