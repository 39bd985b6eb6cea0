package docs_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"kite/internal/testing/testenv"
)

// TestTutorial follows tutorial.md from top to bottom, on a cluster of its own:
//
//	```console [exit=N]   runs each "$ " line; the lines below it must be in its output, in order
//	```console second     the same for a kite that keeps running; ^C stops it
//	```diff FILE          replaces the text after - by that after +
//	```python file=FILE   must be what the file holds
func TestTutorial(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("tutorial.md")
	if err != nil {
		t.Fatal(err)
	}
	r := newReader(t)
	port := strconv.Itoa(testenv.FreePort(t))
	for _, block := range fence.FindAllStringSubmatch(string(page), -1) {
		language, word, text := block[2], strings.TrimSpace(block[3]), block[4]
		switch {
		case language == "python":
			if file := r.read(strings.TrimPrefix(word, "file=")); file != text {
				t.Fatalf("the page should show:\n%s", file)
			}
		case language == "diff":
			r.edit(word, text)
		case language == "console" && word == "second":
			r.inSecondTerminal(strings.ReplaceAll(text, "8081", port))
		case language == "console":
			code, _ := strconv.Atoi(strings.TrimPrefix(word, "exit="))
			for _, step := range strings.Split("\n"+strings.ReplaceAll(text, "8081", port), "\n$ ")[1:] {
				r.enter(step, code)
			}
		default:
			t.Fatalf("cannot follow this block:\n%s", block[0])
		}
	}
}

// A reader has two terminals in one folder.
type reader struct {
	t      *testing.T
	dir    string
	env    []string
	second *testenv.Process
}

func newReader(t *testing.T) *reader {
	tools := t.TempDir()
	// Until the cluster is up, no kubectl or kubeconfig of the user's may be found.
	err := errors.Join(os.Symlink(testenv.Binary(t), filepath.Join(tools, "kite")), os.WriteFile(filepath.Join(tools, "kubectl"), []byte("#!/bin/sh\nexit 9\n"), 0o755))
	if err != nil {
		t.Fatal(err)
	}
	r := &reader{t: t, dir: t.TempDir(), env: []string{
		"KITE_CLUSTER_DIR=" + filepath.Join(tools, "cluster"), "PATH=" + tools + ":" + os.Getenv("PATH"),
		"KUBECONFIG=" + filepath.Join(tools, "none"), "KUBECACHEDIR=" + tools,
	}}
	t.Cleanup(func() { _, _ = r.shell("kite cluster down") })
	return r
}

func (r *reader) shell(line string) (output string, code int) {
	shell := exec.Command("/bin/sh", "-c", line)
	shell.Dir, shell.Env = r.dir, append(os.Environ(), r.env...)
	text, _ := shell.CombinedOutput()
	return string(text), shell.ProcessState.ExitCode()
}

// enter runs a command. One that only looks is repeated until the operator has caught up.
func (r *reader) enter(step string, wantCode int) {
	line, want, _ := strings.Cut(step, "\n")
	if strings.HasPrefix(line, "eval ") {
		output, _ := r.shell(line + ` && printf '\0KUBECONFIG=%s\0PATH=%s' "$KUBECONFIG" "$PATH"`)
		r.env = append(r.env, strings.Split(output, "\x00")[1:]...)
		return
	}
	try := func() error {
		output, code := r.shell(line)
		if err := errors.Join(testenv.Equal("exit code", code, wantCode), hasLines(output, want)); err != nil {
			return fmt.Errorf("$ %s\n%s%w", line, output, err)
		}
		return nil
	}
	if strings.HasPrefix(line, "kubectl get ") || strings.HasPrefix(line, "kite inspect ") {
		testenv.Eventually(r.t, try)
	} else if err := try(); err != nil {
		r.t.Fatal(err)
	}
}

func (r *reader) inSecondTerminal(text string) {
	if text == "^C\n" {
		r.second.Signal(os.Interrupt)
		r.second.WaitExit(0)
		return
	}
	if step, typed := strings.CutPrefix(text, "$ kite "); typed {
		var line string
		line, text, _ = strings.Cut(step, "\n")
		r.second = testenv.Start(r.t, testenv.Command{Args: strings.Fields(line), Dir: r.dir, Env: r.env[:1]})
	}
	testenv.Eventually(r.t, func() error { return hasLines(r.second.Output(), text) })
}

func (r *reader) read(name string) string {
	text, err := os.ReadFile(filepath.Join(r.dir, name))
	if err != nil {
		r.t.Fatal(err)
	}
	return string(text)
}

func (r *reader) edit(name, diff string) {
	old, edited, _ := strings.Cut(strings.TrimSpace(diff)[1:], "\n+")
	text := r.read(name)
	if strings.Count(text, old) != 1 {
		r.t.Fatalf("%s should have %q once:\n%s", name, old, text)
	}
	if err := os.WriteFile(filepath.Join(r.dir, name), []byte(strings.Replace(text, old, edited, 1)), 0o644); err != nil {
		r.t.Fatal(err)
	}
}

// hasLines returns an error unless the output has the wanted lines in order, with * for any text.
func hasLines(output, wanted string) error {
	lines := strings.Split(output, "\n")
	for want := range strings.Lines(wanted) {
		want = strings.TrimSuffix(want, "\n")
		i := slices.IndexFunc(lines, regexp.MustCompile("^"+strings.ReplaceAll(regexp.QuoteMeta(want), `\*`, ".*")+"$").MatchString)
		if i < 0 {
			return fmt.Errorf("the output lacks the line %q", want)
		}
		lines = lines[i+1:]
	}
	return nil
}
