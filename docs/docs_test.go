// Package docs_test runs every Starlark example in README.md and docs/ with the
// real kite program. To run one page's: go test ./docs -run 'TestExamples/^scripts.md'
//
// An example is a fenced block marked python or starlark. It runs as script.star
// in an empty folder, and must exit with 0. Its comments say what else to expect:
//
//	print(1 + 1)  # 2            a line of the output, in this order
//	# prints: text               the same, anywhere; * stands for any text
//	# logs: text                 text in the log
//	int("x")  # error: text      the script fails at this line, with this text
//	pod.sepc  # finds: text      under check, kite validate reports this text at this line
//
// An example that calls k8s or karta, other than k8s.obj and k8s.quantity, gets
// a fresh namespace of a real cluster. One that calls k8s.control must become
// ready, print and log what it promises, log no error, and stop cleanly. It must also do
// the same with trimmed caches as with whole objects.
//
// Words after the language, which readers do not see, change how a block is used:
//
//	file=NAME     any language: not run, but saved for the page's later examples
//	apply         yaml: applied before the page's later examples that use a cluster
//	continue      python: runs after the text of the previous example
//	test          python: runs as script_test.star under kite test
//	check         python: only given to kite validate; for what cannot run here
//	exit=N        python: the exit code to expect
//	NAME=VALUE    python: an environment variable, if NAME is in upper case
//	--flag ...    python: this word and the rest are passed to kite
//
// A block inside an HTML comment counts too, which suits setup that would distract.
package docs_test

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"kite/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestExamples(t *testing.T) { eachExample(t, example.run) }

// Only controllers trim. They take turns in a cluster where nothing else changes objects.
func TestTrimmingIsInvisibleToExamples(t *testing.T) {
	t.Parallel()
	cluster := testenv.NewPrivate(t, testenv.APIServerOnly)
	var turn sync.Mutex
	eachExample(t, func(e example, t *testing.T) {
		if waitsForItsWrites := strings.Contains(e.text, "time.sleep("); waitsForItsWrites || !e.runsController() {
			return
		}
		turn.Lock()
		defer turn.Unlock()
		env := cluster.For(t).NewNamespace()
		for _, manifest := range e.manifests {
			env.Apply(manifest)
		}
		e.files["script.star"] = e.text
		command := testenv.Command{Args: slices.Concat([]string{"run", "script.star", "-n", env.Namespace}, e.flags), Env: e.env, Files: e.files}
		if strings.Contains(e.text, "k8s.apply(") {
			// What only a preview has made is never trimmed.
			maker := command
			maker.Args = slices.Concat(command.Args, []string{"--once"})
			env.Start(maker).Wait()
		}
		env.CompareWithWholeObjects(command)
	})
}

func (e example) runsController() bool {
	return e.verb == "run" && e.exit == 0 && strings.Contains(e.text, "k8s.control(") && !failing.MatchString(e.text)
}

func eachExample(t *testing.T, test func(example, *testing.T)) {
	pages, _ := filepath.Glob("../README.md")
	err := filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == ".md" {
			pages = append(pages, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	count := 0
	for _, page := range pages {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		examples, err := examplesIn(string(text))
		if err != nil {
			t.Errorf("%s:%v", page, err)
		}
		for _, e := range examples {
			count++
			t.Run(fmt.Sprintf("%s:%d", filepath.Base(page), e.line), func(t *testing.T) {
				t.Parallel()
				test(e, t)
			})
		}
	}
	if count == 0 {
		t.Fatal("found no examples")
	}
}

type example struct {
	line       int
	text, verb string
	exit       int
	flags, env []string
	files      map[string]string
	manifests  []string
}

var fence = regexp.MustCompile("(?ms)^( *)```(\\w*)([^\n]*)\n(.*?)^ *```$")

func examplesIn(page string) (examples []example, err error) {
	files, previous := map[string]string{}, ""
	var manifests []string
	for _, at := range fence.FindAllStringSubmatchIndex(page, -1) {
		group := func(n int) string { return page[at[2*n]:at[2*n+1]] }
		if group(2) == "console" || group(2) == "diff" {
			continue // see TestTutorial
		}
		e := example{line: strings.Count(page[:at[0]], "\n") + 1, verb: "run", files: maps.Clone(files), manifests: manifests}
		for line := range strings.Lines(group(4)) {
			e.text += strings.TrimPrefix(line, group(1))
		}
		runs := group(2) == "python" || group(2) == "starlark"
		for _, word := range strings.Fields(group(3)) {
			switch name, value, _ := strings.Cut(word, "="); {
			case e.flags != nil || strings.HasPrefix(word, "-"):
				e.flags = append(e.flags, word)
			case name == "file":
				files[value], runs = e.text, false
			case word == "apply":
				manifests = append(manifests, e.text)
			case word == "continue":
				e.text = previous + e.text
			case word == "test":
				e.verb = "test"
			case word == "check":
				e.verb = "validate"
			case name == "exit":
				e.exit, err = strconv.Atoi(value)
			case name != word && name == strings.ToUpper(name):
				e.env = append(e.env, word)
			default:
				err = fmt.Errorf("unknown word %q", word)
			}
			if err != nil {
				return nil, fmt.Errorf("%d: %w", e.line, err)
			}
		}
		if runs {
			examples, previous = append(examples, e), e.text
		}
	}
	return examples, nil
}

var (
	printed     = regexp.MustCompile(`(?m)(?:^ *print\(.*\)  +# |# prints: )(.*)$`)
	logged      = regexp.MustCompile(`(?m)# logs: (.*)$`)
	failing     = regexp.MustCompile(`(?m)# error: (.*)$`)
	offline     = strings.NewReplacer("k8s.obj.", "", "k8s.quantity(", "")
	usesCluster = regexp.MustCompile(`\b(k8s|karta)\.[a-z_.]+\(`)
)

func (e example) run(t *testing.T) {
	script := "script.star"
	if e.verb == "test" {
		script = "script_test.star"
	}
	e.files[script] = e.text
	command := testenv.Command{Args: slices.Concat([]string{e.verb, script}, e.flags), Env: e.env, Files: e.files}
	if e.verb == "validate" {
		kite := testenv.Start(t, command)
		kite.WaitExit(e.exit)
		e.checkFindings(t, kite.Stdout())
		return
	}
	var kite *testenv.Process
	if usesCluster.MatchString(offline.Replace(e.text)) {
		kite = e.startInCluster(t, command)
	} else {
		kite = testenv.Start(t, command)
	}
	if failing.MatchString(e.text) {
		e.exit = cmp.Or(e.exit, 1)
	}
	kite.WaitExit(e.exit)
	if err := e.check(kite.Stdout(), kite.Stderr()); err != nil {
		t.Error(err)
	}
}

// startInCluster also sees a controller through to its stop.
func (e example) startInCluster(t *testing.T, command testenv.Command) *testenv.Process {
	env := testenv.New(t)
	for _, manifest := range e.manifests {
		env.Apply(manifest)
	}
	command.Args = append(command.Args, "-n", env.Namespace)
	if !e.runsController() {
		return env.Start(command)
	}
	health := fmt.Sprintf("127.0.0.1:%d", testenv.FreePort(t))
	command.Args = append(command.Args, "--health-address", health)
	kite := env.Start(command)
	testenv.Eventually(t, func() error {
		if !kite.Running() {
			return nil
		}
		response, err := http.Get("http://" + health + "/readyz")
		if err != nil {
			return err
		}
		_ = response.Body.Close()
		return cmp.Or(testenv.Equal("/readyz", response.StatusCode, http.StatusOK), e.check(kite.Stdout(), kite.Stderr()))
	})
	if kite.Running() {
		kite.Stop()
	}
	if strings.Contains(kite.Stderr(), "level=ERROR") && !logged.MatchString(e.text) {
		t.Error("the controller logged an error")
	}
	return kite
}

// check returns an error unless the output is what the example's comments promise.
func (e example) check(stdout, stderr string) error {
	var lines strings.Builder
	for _, match := range printed.FindAllStringSubmatch(e.text, -1) {
		if !strings.HasPrefix(match[1], "error: ") {
			lines.WriteString(match[1] + "\n")
		}
	}
	if err := hasLines(stdout, lines.String()); err != nil {
		return err
	}
	var wanted []string
	for _, match := range logged.FindAllStringSubmatch(e.text, -1) {
		wanted = append(wanted, match[1])
	}
	if at := failing.FindStringSubmatchIndex(e.text); at != nil {
		wanted = append(wanted, e.text[at[2]:at[3]], fmt.Sprintf(".star:%d:", strings.Count(e.text[:at[0]], "\n")+1))
	}
	for _, text := range wanted {
		if !strings.Contains(stderr, text) {
			return fmt.Errorf("the log lacks %q", text)
		}
	}
	return nil
}

func TestBrokenPromisesAreNoticed(t *testing.T) {
	examples, err := examplesIn("- item\n  ```python\n  print(1)  # 1\n  # prints: a*\n  # logs: hi\n  f()  # error: no\n  ```\n")
	if err != nil || len(examples) != 1 {
		t.Fatalf("got %v, %v", examples, err)
	}
	for output, kept := range map[[2]string]bool{
		{"1\nab\n", "hi script.star:4:2: no"}:  true,
		{"11\nab\n", "hi script.star:4:2: no"}: false,
		{"ab\n1\n", "hi script.star:4:2: no"}:  false,
		{"1\nab\n", "script.star:4:2: no"}:     false,
		{"1\nab\n", "hi script.star:3:2: no"}:  false,
		{"1\nab\n", "hi script.star:4:2: yes"}: false,
	} {
		if err := examples[0].check(output[0], output[1]); (err == nil) != kept {
			t.Errorf("%q: got %v", output, err)
		}
	}
	if _, err := examplesIn("```python skip\n```\n"); err == nil {
		t.Error("an unknown word was accepted")
	}
}
