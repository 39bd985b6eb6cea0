package generator_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"kite/generator"
	"kite/internal/testing/testenv"
	"kite/k8smod"
	"kite/kartamod"
	"kite/runtime"
	"kite/starlib"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func analyze(t *testing.T, path string, options generator.Options) (*generator.Analysis, error) {
	t.Helper()
	k8s := k8smod.New(k8smod.Options{})
	options.Modules = append(starlib.Modules(), k8s.Module(), kartamod.Module(k8s))
	options.Namespace, options.Permissions = "home", runtime.AllPermissions
	program, err := runtime.Load(path, options.Modules)
	if err != nil {
		t.Fatal(err)
	}
	return generator.Analyze(t.Context(), program, options)
}

func writeFiles(t *testing.T, files map[string]string) (dir string) {
	t.Helper()
	dir = t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// TestInference analyses each script at the top of an archive in testdata. Its
// comments say what to expect:
//
//	#> RULE        the rules, all of them, in order
//	#! TEXT        an error at this line; all errors must be marked
//	#? TEXT        a note; all notes must be marked
//	#+ PATH        the other files in the bundle
//	#var NAME=VALUE, #resource FILE and #watch NAMESPACE set options
func TestInference(t *testing.T) {
	t.Parallel()
	archives, _ := filepath.Glob("testdata/*.txtar")
	if len(archives) == 0 {
		t.Fatal("found no archives")
	}
	for _, path := range archives {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files := map[string]string{}
		for _, file := range archive.Files {
			files[file.Name] = string(file.Data)
		}
		dir := writeFiles(t, files)
		for name, text := range files {
			if !strings.Contains(name, "/") {
				t.Run(name, func(t *testing.T) { checkInference(t, dir, name, text) })
			}
		}
	}
}

func checkInference(t *testing.T, dir, name, text string) {
	marked := func(mark string) (all []string) {
		for line := range strings.Lines(text) {
			if _, rest, ok := strings.Cut(line, "#"+mark+" "); ok {
				all = append(all, strings.TrimSpace(rest))
			}
		}
		return all
	}
	options := generator.Options{Vars: marked("var"), WatchNamespace: strings.Join(marked("watch"), "")}
	for _, file := range marked("resource") {
		options.Resources = append(options.Resources, filepath.Join(dir, file))
	}
	analysis, err := analyze(t, filepath.Join(dir, name), options)
	if want := marked("!"); err != nil || want != nil {
		problems, _ := err.(runtime.Problems)
		if err == nil || len(problems) != len(want) {
			t.Fatalf("want the errors %q, got: %v", want, err)
		}
		for i, problem := range problems {
			if line := strings.Split(text, "\n")[problem.Pos.Line-1]; !strings.Contains(line, "#! "+want[i]) || !strings.Contains(problem.Message, want[i]) {
				t.Errorf("want %q at its line, got %s", want[i], problem)
			}
		}
		return
	}
	var rules, bundled []string
	for _, rule := range analysis.Rules {
		rules = append(rules, rule.String())
	}
	if !slices.Equal(rules, marked(">")) {
		t.Errorf("got the rules\n#> %s\nbecause of\n%s", strings.Join(rules, "\n#> "), analysis.Explain())
	}
	if !slices.EqualFunc(analysis.Notes, marked("?"), strings.Contains) {
		t.Errorf("got the notes %q, want %q", analysis.Notes, marked("?"))
	}
	for _, file := range analysis.Bundle.Files {
		if file.Path != analysis.Bundle.Script {
			bundled = append(bundled, strings.TrimPrefix(file.Path, "app/"))
		}
	}
	if !slices.Equal(bundled, marked("+")) {
		t.Errorf("bundled %q, want %q", bundled, marked("+"))
	}
}
