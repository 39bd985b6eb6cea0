package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"kite/internal/testing/testenv"
)

// save replaces a file as editors do, by renaming a new one over it.
func save(t *testing.T, dir, name, text string) {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path+".new", []byte(text), 0o644))
	must(t, os.Rename(path+".new", path))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestWatchReloadsAController(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	controller := func(label, before string) string {
		return before + `
print("starting", var_int("n"))
def reconcile(obj):
    print("` + label + `", obj.metadata.name, var_int("n"))
k8s.control("configmaps", labels="watched", reconcile=reconcile)`
	}
	create := func(name string) {
		env.Apply(fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, labels: {watched: x}}}`, name))
	}
	create("a")
	// A fixed port shows that each version has let go of it before the next starts.
	command := env.Script(controller("one", ""), "--watch", "--var-file", "vars.yaml", "--health-address", fmt.Sprintf("127.0.0.1:%d", testenv.FreePort(t)))
	command.Files["vars.yaml"] = "n: 1"
	kite := env.Start(command)
	kite.WaitOutput("one a 1")

	save(t, kite.Dir, "script.star", controller("two", ""))
	kite.WaitOutput("two a 1")
	save(t, kite.Dir, "vars.yaml", "n: 2")
	kite.WaitOutput("two a 2")

	save(t, kite.Dir, "vars.yaml", "n: many")
	kite.WaitOutput(`"many" (from vars.yaml:1) is not an integer`)
	save(t, kite.Dir, "script.star", controller("three", `k8s.lisst("pods")`))
	kite.WaitOutput("script.star:1:5: k8s has no lisst")
	create("b")
	kite.WaitOutput("two b 2")
	if starts := kite.Count("starting"); starts != 3 {
		t.Errorf("the script started %d times, want 3: broken edits must not disturb it", starts)
	}

	save(t, kite.Dir, "script.star", controller("four", `fail("only seen by running")`))
	save(t, kite.Dir, "vars.yaml", "n: 3")
	kite.WaitOutput("only seen by running")
	kite.WaitOutput("going back to the last good version")
	create("c")
	kite.WaitOutput("two c 2")

	save(t, kite.Dir, "script.star", controller("five", ""))
	kite.WaitOutput("five c 3")
	kite.Stop()
}

func TestWatchFollowsEveryFile(t *testing.T) {
	t.Parallel()
	kite := testenv.Start(t, testenv.Command{
		Args:  []string{"script.star", "--watch"},
		Files: map[string]string{"script.star": `load("lib/word.star", "word"); print(word, read_text("note.txt"))`, "note.txt": "first"},
	})
	kite.WaitOutput("cannot load lib/word.star")
	save(t, kite.Dir, "lib/word.star", `word = "hello"`)
	kite.WaitOutput("hello first")
	must(t, os.WriteFile(filepath.Join(kite.Dir, "note.txt"), []byte("second"), 0o644))
	kite.WaitOutput("hello second")

	must(t, os.Remove(filepath.Join(kite.Dir, "script.star")))
	kite.WaitOutput("script.star: no such file")
	save(t, kite.Dir, "script.star", `print("sleeping"); time.sleep("1h")`)
	kite.WaitOutput("sleeping")
	save(t, kite.Dir, "script.star", `print("woken")`)
	kite.WaitOutput("woken")
	if kite.Count("stopped to reload") > 0 {
		t.Error("a reload was reported as an error")
	}
	kite.Stop()
}

func TestWatchSeesAConfigMapUpdate(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	// The kubelet writes a new folder, and swaps the link ..data over to it.
	publish := func(version string) {
		save(t, dir, ".."+version+"/main.star", `print("version `+version+`")`)
		must(t, os.Symlink(".."+version, filepath.Join(dir, "..data_tmp")))
		must(t, os.Rename(filepath.Join(dir, "..data_tmp"), filepath.Join(dir, "..data")))
	}
	publish("1")
	must(t, os.Symlink("..data/main.star", filepath.Join(dir, "main.star")))
	kite := testenv.Start(t, testenv.Command{Args: []string{"run", "--watch", dir}})
	kite.WaitOutput("version 1")
	publish("2")
	kite.WaitOutput("version 2")
	kite.Stop()
}
