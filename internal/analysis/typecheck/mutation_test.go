package typecheck_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.starlark.net/syntax"

	"kite/internal/analysis/schema"
	"kite/internal/analysis/typecheck"
	"kite/internal/testing/testenv"
	"kite/runtime"
)

var mutationSeed = flag.Uint64("mutation-seed", 1, "seed of the misspellings in TestMisspeltFieldsAreReported")

const repository = "../../.."

// exampleScripts returns the paths of the examples and of the scripts in the binary, without their tests.
func exampleScripts(t testing.TB) []string {
	examples, _ := filepath.Glob(repository + "/examples/*/*.star")
	shipped, _ := filepath.Glob(repository + "/scripts/*.star")
	if len(examples) == 0 || len(shipped) == 0 {
		t.Fatal("found no scripts")
	}
	return slices.DeleteFunc(append(examples, shipped...), func(path string) bool { return strings.HasSuffix(path, "_test.star") })
}

func guideScripts(t *testing.T) []string {
	paths, _ := filepath.Glob(filepath.Join(testenv.CompatDir(t), "guides", "*.star"))
	if len(paths) == 0 {
		t.Fatal("found no scripts")
	}
	return paths
}

// staticSiteCRD has the fields that the guide's operator is given.
const staticSiteCRD = `{"spec": {
	"group": "tutorial.starkite.io", "scope": "Namespaced", "names": {"kind": "StaticSite", "plural": "staticsites"},
	"versions": [{"name": "v1alpha1", "served": true, "schema": {"openAPIV3Schema": {"properties": {
		"spec": {"properties": {"replicas": {"type": "integer"}}}}}}}]}}`

func TestExamplesAreClean(t *testing.T) {
	t.Parallel()
	tests, _ := filepath.Glob(repository + "/examples/*/*_test.star")
	for _, path := range append(exampleScripts(t), tests...) {
		for _, f := range check(t, newChecker(), path, read(t, path)).Findings {
			if f.Severity == typecheck.Error || f.Severity == typecheck.Warning && !slices.Contains(tests, path) {
				t.Error(f)
			}
		}
	}
}

func TestGuideScriptsAreClean(t *testing.T) {
	t.Parallel()
	for _, path := range guideScripts(t) {
		if err := check(t, newChecker(), path, read(t, path)).Refusal(); err != nil {
			t.Error(err)
		}
	}
}

func TestMisspeltFieldsAreReported(t *testing.T) {
	t.Parallel()
	t.Run("examples", func(t *testing.T) { misspellEachField(t, newChecker(), exampleScripts(t)) })
	t.Run("guides", func(t *testing.T) {
		checker := newChecker()
		checker.Schemas = checker.Schemas.WithCRDs(staticSiteCRD)
		misspellEachField(t, checker, guideScripts(t))
	})
}

func misspellEachField(t *testing.T, checker *typecheck.Checker, paths []string) {
	random := rand.New(rand.NewPCG(*mutationSeed, 0))
	var total, asErrors int
	var missed []string
	for _, before := range mainScripts(t, checker, paths) {
		known := fieldNames(before.Schemas)
		for _, site := range fieldSites(t, before.Program, known) {
			wrong, path := misspell(random, site.name, known), site.pos.Filename()
			edited := func(name string) (string, error) {
				if name == path {
					return site.replace(read(t, name), wrong), nil
				}
				return read(t, name), nil
			}
			text, _ := edited(before.Program.Files[0].Path)
			after := checkFrom(t, checker, edited, before.Program.Files[0].Path, text)
			found := slices.DeleteFunc(after.Findings, func(f typecheck.Finding) bool {
				return f.File != path || f.Start.Line != int(site.pos.Line) || f.Severity == typecheck.Note || !strings.Contains(f.Message, wrong)
			})
			if total++; len(found) == 0 {
				missed = append(missed, fmt.Sprintf("%s: %s as %s", site.pos, site.name, wrong))
			} else if found[0].Severity == typecheck.Error {
				asErrors++
			}
		}
	}
	reported := total - len(missed)
	t.Logf("%d of %d misspellings are reported at their line, %d of them as errors; missed:\n%s",
		reported, total, asErrors, strings.Join(missed, "\n"))
	if total == 0 || reported*100 < total*95 {
		t.Error("that is less than 95%")
	}
}

// mainScripts checks the scripts, and leaves out those that another one loads.
func mainScripts(t *testing.T, checker *typecheck.Checker, paths []string) (reports []*typecheck.Report) {
	loaded := map[string]bool{}
	for _, path := range paths {
		report := check(t, checker, path, read(t, path))
		for _, file := range report.Program.Files[1:] {
			loaded[file.Path] = true
		}
		reports = append(reports, report)
	}
	return slices.DeleteFunc(reports, func(r *typecheck.Report) bool { return loaded[r.Program.Files[0].Path] })
}

func read(t testing.TB, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// fieldNames returns the names of the fields of every kind, at any depth.
func fieldNames(schemas *schema.Catalog) map[string]bool {
	names, visited := map[string]bool{}, map[*schema.Type]bool{}
	var visit func(*schema.Type)
	visit = func(t *schema.Type) {
		if t == nil || visited[t] {
			return
		}
		visited[t] = true
		visit(t.Elem)
		for _, field := range t.Fields {
			names[field.Name] = true
			visit(field.Type)
		}
	}
	for _, res := range schemas.Resources() {
		visit(schemas.Of(res).Type)
	}
	return names
}

// A fieldSite is a field's name in a script. pos is that of its first letter.
type fieldSite struct {
	pos  syntax.Position
	name string
}

func (s fieldSite) replace(text, name string) string {
	lines := strings.Split(text, "\n")
	line, start := []rune(lines[s.pos.Line-1]), int(s.pos.Col-1)
	lines[s.pos.Line-1] = string(line[:start]) + name + string(line[start+len(s.name):])
	return strings.Join(lines, "\n")
}

// fieldSites goes by the syntax alone, so that it does not share the checker's blind spots. It takes
// each name after a dot that is neither called nor a module's, and each key of a dict or an index that
// some kind has as a field. It leaves out the arguments of k8s.obj.crd, which are what defines fields.
func fieldSites(t *testing.T, program *runtime.Program, known map[string]bool) (sites []fieldSite) {
	called := map[syntax.Expr]bool{}
	addKey := func(e syntax.Expr) {
		if key, ok := e.(*syntax.Literal); ok && key.Token == syntax.STRING && known[key.Value.(string)] {
			pos := key.TokenPos
			pos.Col++
			sites = append(sites, fieldSite{pos, key.Value.(string)})
		}
	}
	visit := func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.CallExpr:
			called[n.Fn] = true
			dot, isMethod := n.Fn.(*syntax.DotExpr)
			return !isMethod || dot.Name.Name != "crd"
		case *syntax.DotExpr:
			if !called[n] && !program.Predeclared.Has(rootName(n)) {
				sites = append(sites, fieldSite{n.Name.NamePos, n.Name.Name})
			}
		case *syntax.DictEntry:
			addKey(n.Key)
		case *syntax.IndexExpr:
			addKey(n.Y)
		}
		return true
	}
	for _, file := range program.Files {
		tree, err := runtime.Dialect.Parse(file.Path, file.Text, 0)
		if err != nil {
			t.Fatal(err)
		}
		syntax.Walk(tree, visit)
	}
	return sites
}

// rootName returns the a of a.b.c, or "".
func rootName(e syntax.Expr) string {
	switch e := e.(type) {
	case *syntax.DotExpr:
		return rootName(e.X)
	case *syntax.Ident:
		return e.Name
	}
	return ""
}

// misspell drops, doubles, replaces or swaps a letter, so that the result is no field of any kind.
func misspell(random *rand.Rand, name string, known map[string]bool) string {
	for {
		i := random.IntN(len(name))
		slips := []string{name[:i] + name[i+1:], name[:i+1] + name[i:], name[:i] + string(rune('a'+random.IntN(26))) + name[i+1:]}
		if i > 0 {
			slips = append(slips, name[:i-1]+name[i:i+1]+name[i-1:i]+name[i+1:])
		}
		wrong := slips[random.IntN(len(slips))]
		if _, err := runtime.Dialect.ParseExpr("", "x."+wrong, 0); err == nil && wrong != name && !known[wrong] {
			return wrong
		}
	}
}
