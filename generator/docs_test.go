package generator_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"kite/internal/testing/testenv"
)

// followPage runs the terminal sessions of a page in one folder. kite's output must be as shown.
// The commands of the other tool go to run, with the test's namespace for the page's; the rest are left out.
func followPage(t *testing.T, name, tool string, run func(env *testenv.Env, args []string)) {
	text, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", name))
	if err != nil {
		t.Fatal(err)
	}
	env, files := testenv.New(t), map[string]string{}
	page := regexp.MustCompile(`(-n |kite/install=)(ops|greetings)\b`).ReplaceAllString(string(text), "${1}"+env.Namespace)
	for _, block := range regexp.MustCompile("(?ms)^```\\w+ file=(\\S+)\n(.*?)^```").FindAllStringSubmatch(page, -1) {
		files[block[1]] = block[2]
	}
	dir, ran := writeFiles(t, files), false
	for _, command := range regexp.MustCompile("(?m)^\\$ (\\w+) (.*)\n((?:[^$`].*\n)*)").FindAllStringSubmatch(page, -1) {
		line, file, saved := strings.Cut(command[2], " > ")
		args := strings.Fields(line)
		switch command[1] {
		case tool:
			for i, arg := range args {
				if _, err := os.Stat(filepath.Join(dir, arg)); err == nil {
					args[i] = filepath.Join(dir, arg)
				}
			}
			run(env, args)
			ran = true
		case "kite":
			p := testenv.Start(t, testenv.Command{Dir: dir, Args: args})
			if p.WaitExit(0); saved {
				err = os.WriteFile(filepath.Join(dir, file), []byte(p.Stdout()), 0o644)
			} else if got := infoLine.ReplaceAllString(p.Stderr(), "") + p.Stdout(); got != command[3] {
				t.Errorf("kite %s prints\n%swant\n%s", line, got, command[3])
			}
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if !ran {
		t.Errorf("%s has no command of %s", name, tool)
	}
}

func TestManual(t *testing.T) {
	t.Parallel()
	for _, page := range []string{"deploying.md", "helm-and-kustomize.md"} {
		followPage(t, page, "kubectl", func(env *testenv.Env, args []string) {
			if stdout, stderr, err := env.TryKubectl("", append(args, "--namespace=")...); err != nil || !strings.Contains(stdout, "deployment.apps") {
				t.Fatalf("kubectl %s: %v\n%s%s", args, err, stdout, stderr)
			}
		})
	}
}

// infoLine is a log line that the manual leaves out.
var infoLine = regexp.MustCompile(`(?m)^time=\S+ level=INFO .*\n`)
