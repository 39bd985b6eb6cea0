package generator_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"kite/internal/testing/testenv"
)

// TestManual runs the terminal sessions of the page on deploying. kite's output must be as shown.
func TestManual(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "deploying.md"))
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	for _, block := range regexp.MustCompile("(?ms)^```python file=(\\S+)\n(.*?)^```").FindAllStringSubmatch(string(page), -1) {
		files[block[1]] = block[2]
	}
	dir, env, stream := writeFiles(t, files), testenv.New(t), ""
	commands := regexp.MustCompile("(?m)^\\$ (\\w+) (.*)\n((?:[^$`].*\n)*)").FindAllStringSubmatch(string(page), -1)
	for _, command := range commands {
		line, _, saved := strings.Cut(command[2], " > ")
		if command[1] == "kubectl" {
			args := strings.Fields(strings.Replace(line, "deploy.yaml", "-", 1) + " --namespace=")
			if stdout, stderr, err := env.TryKubectl(stream, args...); err != nil || !strings.Contains(stdout, "deployment.apps") {
				t.Fatalf("kubectl %s: %v\n%s%s", line, err, stdout, stderr)
			}
			continue
		}
		p := testenv.Start(t, testenv.Command{Dir: dir, Args: strings.Fields(line)})
		if p.WaitExit(0); saved {
			stream = p.Stdout()
		} else if got := p.Stderr() + p.Stdout(); got != command[3] {
			t.Errorf("kite %s prints\n%swant\n%s", line, got, command[3])
		}
	}
	if stream == "" {
		t.Error("the page generates no manifests")
	}
}
