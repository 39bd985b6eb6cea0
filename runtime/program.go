package runtime

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"kite/internal/base/input"
	"kite/internal/base/spell"
)

// Dialect is the Starlark that kite speaks.
var Dialect = &syntax.FileOptions{Set: true, While: true, TopLevelControl: true, GlobalReassign: true, Recursion: true}

// A Program is a compiled script with every file that it loads.
type Program struct {
	// Files holds the script first, then the loaded files.
	Files []*File
	// Missing holds the paths of the files that could not be loaded.
	Missing []string
	// Dir is the absolute path of the script's folder.
	Dir string
	// Predeclared holds the names that the files were compiled against.
	Predeclared starlark.StringDict

	problems Problems
	// unfinished says that more code is yet to be typed.
	unfinished bool
}

// A File is one compiled source file.
type File struct {
	// Path is the name that positions show.
	Path string
	Text string
	// Syntax is the resolved tree. In it, a comparison of two values that may be
	// containers is a call of a predeclared name that is no identifier.
	Syntax *syntax.File
	// Loads maps the first argument of each load statement to its file.
	// Built-in modules are not listed.
	Loads map[string]*File

	compiled *starlark.Program
}

// Name returns the name that load can bind the whole file to: the stem of the
// file, or the name of the folder for a main.star.
func (f *File) Name() string {
	path := f.Path
	if absolute, err := filepath.Abs(path); err == nil && filepath.Base(path) == "main.star" {
		return filepath.Base(filepath.Dir(absolute))
	}
	return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
}

// An UnreadableError says that the script itself could not be read.
type UnreadableError struct{ Err error }

func (e *UnreadableError) Error() string { return e.Err.Error() }
func (e *UnreadableError) Unwrap() error { return e.Err }

// Load reads and compiles the script at path, or the main.star of a folder.
func Load(path string, modules []*Module) (*Program, error) {
	path, text, err := Read(path)
	if err != nil {
		return nil, err
	}
	return Compile(path, text, modules)
}

// Read returns the file that [Load] starts from, and its text.
func Read(path string) (file, text string, err error) {
	file = entryFile(path)
	if text, err = input.ReadFile(file); err != nil {
		return "", "", &UnreadableError{err}
	}
	return file, text, nil
}

// Compile is [Load] for a script whose text is at hand.
// Mistakes in the source are reported as [Problems].
func Compile(path, text string, modules []*Module) (*Program, error) {
	return CompileFrom(input.ReadFile, path, text, modules)
}

// CompileFrom is [Compile] with read giving the text of the files that are loaded.
func CompileFrom(read func(path string) (string, error), path, text string, modules []*Module) (*Program, error) {
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	l := loader{read: read, Program: &Program{Dir: dir, Predeclared: Predeclared(modules)}}
	l.compile(filepath.Clean(path), text)
	if len(l.problems) > 0 {
		return l.Program, l.problems
	}
	return l.Program, nil
}

// With returns the same program for another run, with new instances of its modules.
func (p *Program) With(modules []*Module) *Program {
	again := *p
	again.Predeclared = Predeclared(modules)
	return &again
}

// File returns the program's file that has the path, or nil.
func (p *Program) File(path string) *File {
	if i := slices.IndexFunc(p.Files, func(f *File) bool { return f.Path == path }); i >= 0 {
		return p.Files[i]
	}
	return nil
}

func entryFile(path string) string {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return filepath.Join(path, "main.star")
	}
	return path
}

type loader struct {
	*Program
	read    func(path string) (string, error)
	loading []string
}

func (l *loader) compile(path, text string) *File {
	file := &File{Path: path, Text: text, Loads: map[string]*File{}}
	l.Files = append(l.Files, file)
	tree, problems := parse(path, text)
	l.problems = append(l.problems, problems...)
	if tree == nil {
		return file
	}
	if pos, found := findDeepNesting(tree); found {
		l.problems = append(l.problems, Problem{pos, fmt.Sprintf("code is chained or nested deeper than the limit of %d levels", maxSyntaxDepth)})
		return file
	}
	file.Syntax = tree
	rewriteOperators(tree)
	var err error
	if file.compiled, err = starlark.FileProgram(tree, l.Predeclared.Has); err != nil {
		l.report(err)
	}
	l.followLoads(file)
	return file
}

func (l *loader) followLoads(file *File) {
	l.loading = append(l.loading, file.Path)
	defer func() { l.loading = l.loading[:len(l.loading)-1] }()
	for _, stmt := range file.Syntax.Stmts {
		if load, ok := stmt.(*syntax.LoadStmt); ok {
			if err := l.follow(file, load.ModuleName()); err != nil {
				l.problems = append(l.problems, Problem{load.Module.TokenPos, fmt.Sprintf("cannot load %s: %v", load.ModuleName(), err)})
			}
		}
	}
}

func (l *loader) follow(from *File, module string) error {
	if _, ok := l.Predeclared[module].(*namespace); ok {
		return nil
	}
	path := module
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(from.Path), module)
	}
	path = entryFile(path)
	if slices.Contains(l.loading, path) {
		return fmt.Errorf("cycle: %s -> %s", strings.Join(l.loading, " -> "), path)
	}
	if known := l.File(path); known != nil {
		from.Loads[module] = known
		return nil
	}
	text, err := l.read(path)
	if err != nil {
		l.Missing = append(l.Missing, path)
		return err
	}
	from.Loads[module] = l.compile(path, text)
	return nil
}

func (l *loader) report(err error) {
	unresolved, ok := errors.AsType[resolve.ErrorList](err)
	if !ok {
		l.problems = append(l.problems, Problem{Message: err.Error()})
	}
	for _, e := range unresolved {
		l.problems = append(l.problems, Problem{e.Pos, l.explain(e.Msg)})
	}
}

// explain adds a hint to the resolver's message, which knows no predeclared names.
func (l *loader) explain(message string) string {
	rest, ok := strings.CutPrefix(message, "undefined: ")
	name, hint, _ := strings.Cut(rest, " ")
	switch {
	case ok && foreignNames[name] != "":
		return "undefined: " + name + "; " + foreignNames[name]
	case ok && hint == "" && len(name) > 2:
		return message + spell.Hint(name, slices.Concat(l.Predeclared.Keys(), starlark.Universe.Keys()))
	}
	return message
}
