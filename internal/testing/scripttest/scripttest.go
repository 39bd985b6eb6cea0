// Package scripttest runs tests that are written in Starlark.
//
// A line "--- title" starts a new script within a file; each runs as a subtest,
// with a host of its own. A script must succeed, unless one of its lines ends
// in "### pattern": then it must fail at that line, with a message that matches
// the regular expression. These comment lines configure one script:
//
//	# permissions: deny-all
//	# var: NAME=VALUE
//
// Scripts check values with the module assert: eq(got, want), ne(got, other),
// true(value), contains(container, item), matches(text, pattern) and
// fails(fn, pattern). printed() and logged() return the output and the log since
// their last call. A failed assertion fails the test, and the script goes on.
package scripttest

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.starlark.net/syntax"

	"kite/runtime"
)

// A Config says how scripts run.
type Config struct {
	// Modules, if set, is called once for each script.
	Modules func(*testing.T) []*runtime.Module
	// Options are the host's. Stdout, Stderr and Log are replaced.
	Options runtime.Options
}

// Run runs the scripts in the files that match pattern, as parallel subtests.
func Run(t *testing.T, pattern string, config Config) {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if len(paths) == 0 {
		t.Fatalf("no files match %s (%v)", pattern, err)
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, s := range split(string(text)) {
			t.Run(strings.TrimSpace(filepath.Base(path)+" "+s.title), func(t *testing.T) {
				t.Parallel()
				RunText(t, path, s.text, config)
			})
		}
	}
}

// A script's text is padded with empty lines, so that positions are the file's.
type script struct{ title, text string }

func split(text string) []script {
	scripts := []script{{}}
	for i, line := range slices.Collect(strings.Lines(text)) {
		if title, ok := strings.CutPrefix(line, "--- "); ok {
			scripts = append(scripts, script{strings.TrimSpace(title), strings.Repeat("\n", i+1)})
		} else {
			scripts[len(scripts)-1].text += line
		}
	}
	return slices.DeleteFunc(scripts, func(s script) bool { return strings.TrimSpace(s.text) == "" })
}

// RunText runs one script as if it were the file at path.
func RunText(t *testing.T, path, text string, config Config) {
	t.Helper()
	var printed, logged output
	options := config.Options
	options.Stdout, options.Stderr = &printed, &logged
	options.Log = slog.New(slog.NewTextHandler(&logged, nil))
	if err := configure(&options, text); err != nil {
		t.Fatal(err)
	}
	modules := []*runtime.Module{assertions(t, &printed, &logged)}
	if config.Modules != nil {
		modules = append(modules, config.Modules(t)...)
	}
	program, err := runtime.Compile(path, text, modules)
	if err == nil {
		err = runtime.NewHost(program, options).Run(t.Context())
	}
	if err := compare(err, filepath.Clean(path), text); err != nil {
		t.Error(err)
	}
	if t.Failed() {
		t.Logf("output:\n%slog:\n%s", printed.take(), logged.take())
	}
}

func configure(options *runtime.Options, text string) (err error) {
	var vars []string
	for line := range strings.Lines(text) {
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), ": "); key {
		case "# var":
			vars = append(vars, value)
		case "# permissions":
			if options.Permissions, err = runtime.Profile(value); err != nil {
				return err
			}
		}
	}
	if vars != nil {
		options.Vars, err = runtime.NewVars(vars, nil, nil)
	}
	return err
}

// compare returns an error unless the script ended as its text expects.
func compare(got error, path, text string) error {
	before, after, expected := strings.Cut(text, "### ")
	if !expected {
		return got
	}
	line := strings.Count(before, "\n") + 1
	pattern, rest, _ := strings.Cut(after, "\n")
	if strings.Contains(rest, "### ") {
		return fmt.Errorf("%s:%d: a script can expect only one error", path, line)
	}
	matches, err := regexp.MatchString(strings.TrimSpace(pattern), fmt.Sprint(got))
	if got == nil || !matches || lineOf(got, path) != line {
		return fmt.Errorf("%s:%d: want an error here that matches `%s`, got: %v", path, line, pattern, cmp.Or(err, got))
	}
	return nil
}

// lineOf returns the innermost line of the file at path that err points to.
func lineOf(err error, path string) int {
	var places []syntax.Position
	if problems, ok := errors.AsType[runtime.Problems](err); ok {
		for _, problem := range problems {
			places = append(places, problem.Pos)
		}
	} else if failure, ok := errors.AsType[*runtime.Error](err); ok {
		for _, frame := range slices.Backward(failure.Stack) {
			places = append(places, frame.Pos)
		}
	}
	for _, place := range places {
		if place.Filename() == path {
			return int(place.Line)
		}
	}
	return 0
}
