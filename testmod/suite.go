package testmod

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.starlark.net/starlark"
	"golang.org/x/sync/errgroup"

	"kite/runtime"
)

// A Suite runs test files.
type Suite struct {
	// Open returns the surroundings of the test file at path.
	Open func(path string) File
	// Filter is text that a test's name must contain.
	Filter string
	// Parallel is how many files run at a time. A file's tests run in name order.
	Parallel int
	// Timeout, if not zero, limits each test.
	Timeout time.Duration
	// Report is told of each result, from several goroutines.
	Report func(Result)
}

// A File is what the tests of one file share, such as a namespace.
type File interface {
	// Prepare returns what one run of a script needs, with all its output sent to
	// output, and the function that releases it.
	Prepare(output io.Writer) (options runtime.Options, modules []*runtime.Module, release func())
	Close() error
}

// A ClusterFile is a [File] whose tests may have a real cluster.
type ClusterFile interface {
	File
	HasCluster() bool
	// Grant makes an account with the rights that are generated for a program with the given variables.
	// What the result prepares runs as that account, and tells refused of each right that it lacks.
	// Closing the result removes the account.
	Grant(ctx context.Context, program *runtime.Program, vars map[string]string, refused func(message string)) (File, error)
}

// A Result is the outcome of one test, or with no Name, of a file that failed as a whole.
type Result struct {
	Path, Name string
	Failures   []error
	Skipped    bool
	// Reason says why the test was skipped.
	Reason string
	// Output is what the test and its scripts printed and logged.
	Output  string
	Elapsed time.Duration
}

// Find returns the given files, and every *_test.star under the given folders,
// other than in hidden ones.
func Find(paths []string) (files []string, err error) {
	add := func(path string) {
		if path = filepath.Clean(path); !slices.Contains(files, path) {
			files = append(files, path)
		}
	}
	for _, root := range paths {
		info, err := os.Stat(root)
		if err == nil && !info.IsDir() {
			add(root)
		} else if err == nil {
			// The slash makes the walk follow a root that is a symbolic link.
			root += "/"
			err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
				hidden := err == nil && path != root && strings.HasPrefix(entry.Name(), ".")
				if hidden && entry.IsDir() {
					return filepath.SkipDir
				}
				if err == nil && !hidden && !entry.IsDir() && strings.HasSuffix(path, "_test.star") {
					add(path)
				}
				return err
			})
		}
		if err != nil {
			return nil, &runtime.UnreadableError{Err: err}
		}
	}
	return files, nil
}

// Run runs the tests of the files. Once ctx ends, it starts no more.
func (s *Suite) Run(ctx context.Context, paths []string) {
	var group errgroup.Group
	group.SetLimit(s.Parallel)
	for _, path := range paths {
		group.Go(func() error {
			file := s.Open(path)
			if err := errors.Join(s.runFile(ctx, path, file), file.Close()); err != nil {
				s.Report(Result{Path: path, Failures: runtime.Failures(err)})
			}
			return nil
		})
	}
	_ = group.Wait()
}

func (s *Suite) runFile(ctx context.Context, path string, file File) error {
	_, modules, release := file.Prepare(io.Discard)
	program, err := runtime.Load(path, modules)
	release()
	if err != nil {
		return err
	}
	// Only the top level knows which tests there are, so the first run finds out.
	var names []string
	for i := 0; (i == 0 || i < len(names)) && ctx.Err() == nil; i++ {
		t, start := &test{file: file}, time.Now()
		err := t.run(ctx, program, s.Timeout, func(globals starlark.StringDict) starlark.Value {
			if i == 0 {
				names = s.testsIn(globals)
			}
			if len(names) == 0 {
				return nil
			}
			return globals[names[i]]
		})
		result := Result{Path: path, Output: t.output.String(), Elapsed: time.Since(start)}
		if len(names) > 0 {
			result.Name = names[i]
		} else if err == nil {
			return s.noTests()
		}
		for _, failure := range runtime.Failures(err) {
			if reason, ok := errors.AsType[skipped](failure); ok {
				result.Skipped, result.Reason = true, string(reason)
			} else {
				result.Failures = append(result.Failures, failure)
			}
		}
		s.Report(result)
	}
	return nil
}

// noTests returns the error, if it is one, for a file in which no test was chosen.
func (s *Suite) noTests() error {
	if s.Filter != "" {
		return nil
	}
	return errors.New("the file has no function whose name starts with test_")
}

func (s *Suite) testsIn(globals starlark.StringDict) []string {
	return slices.DeleteFunc(globals.Keys(), func(name string) bool {
		_, callable := globals[name].(starlark.Callable)
		return !callable || !strings.HasPrefix(name, "test_") || !strings.Contains(name, s.Filter)
	})
}
