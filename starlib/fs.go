package starlib

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"go.starlark.net/starlark"

	"kite/runtime"
)

// A fileOperation is both a function that takes a path and a method of one.
type fileOperation struct {
	name, doc string
	returns   runtime.Form
	run       func(c *runtime.Call, path string) (starlark.Value, error)
}

var fileOperations = []fileOperation{
	{"read_text", "Returns the file's text, without a byte order mark.", runtime.PlainText,
		func(c *runtime.Call, path string) (starlark.Value, error) {
			return stringResult(c.ReadText(path))
		}},
	{"read_bytes", "Returns the file's bytes.", runtime.AnyValue, func(c *runtime.Call, path string) (starlark.Value, error) {
		data, err := c.ReadBytes(path)
		return starlark.Bytes(data), err
	}},
	{"exists", "Reports whether there is a file or a folder at the path.", runtime.PlainValue, fileTest(func(fs.FileMode) bool { return true })},
	{"is_file", "Reports whether there is a regular file at the path.", runtime.PlainValue, fileTest(fs.FileMode.IsRegular)},
	{"is_dir", "Reports whether there is a folder at the path.", runtime.PlainValue, fileTest(fs.FileMode.IsDir)},
}

var fsModule = func() *runtime.Module {
	m := &runtime.Module{
		Name:    "fs",
		Doc:     "Reading files of up to 16 MiB. A relative path starts at the script's folder, and leaving that needs `--allow-fs`.",
		Globals: []string{"path", "read_text", "read_bytes", "exists", "glob"},
		Classes: []*runtime.Class{pathClass},
		Builtins: []*runtime.Builtin{
			{
				Name: "path", Doc: "Returns a `path`.", Params: []runtime.Param{pathType.Arg("path")},
				Effect: runtime.MakesPath,
				Run:    func(c *runtime.Call) (starlark.Value, error) { return newPath(textArg(c, "path")), nil },
			},
			{
				Name: "glob", Doc: "Returns the sorted names that match a pattern with `*`, `?` and `[...]`.",
				Effect: runtime.ReadsFile,
				Params: []runtime.Param{globType.Arg("pattern")}, Needs: runtime.OwnFiles,
				Run: func(c *runtime.Call) (starlark.Value, error) {
					matches, err := glob(c, ".", c.String("pattern"))
					return runtime.StringList(matches), err
				},
			},
		},
	}
	for _, op := range fileOperations {
		m.Builtins = append(m.Builtins, &runtime.Builtin{
			Name: op.name, Doc: op.doc, Params: []runtime.Param{pathType.Arg("path")}, Needs: runtime.OwnFiles,
			Effect: runtime.ReadsFile, Returns: runtime.Shape{Form: op.returns},
			Run: func(c *runtime.Call) (starlark.Value, error) { return op.run(c, textArg(c, "path")) },
		})
	}
	return m
}()

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

func stat(c *runtime.Call, path string) (fs.FileInfo, error) {
	file, err := c.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return file.Stat()
}

func fileTest(test func(fs.FileMode) bool) func(*runtime.Call, string) (starlark.Value, error) {
	return func(c *runtime.Call, path string) (starlark.Value, error) {
		info, err := stat(c, path)
		if isAbsent(err) {
			return starlark.False, nil
		}
		return starlark.Bool(err == nil && test(info.Mode())), err
	}
}

// list returns the sorted paths in a folder whose names match pattern.
func list(c *runtime.Call, dir, pattern string) ([]string, error) {
	file, err := c.Open(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	names, err := file.Readdirnames(-1)
	slices.Sort(names)
	var paths []string
	for _, name := range names {
		if matches, _ := filepath.Match(pattern, name); matches {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths, errors.Join(err, c.Context().Err())
}

var globType = runtime.Text("pattern", func(pattern string) error {
	if strings.Contains(pattern, "**") {
		return errors.New("** is not supported; write one * for each level of folders")
	}
	if _, err := filepath.Match(pattern, ""); err != nil {
		return fmt.Errorf("%q: %w", pattern, err)
	}
	return nil
})

// glob is filepath.Glob from a base folder, with every look going through Call.Open.
func glob(c *runtime.Call, base, pattern string) ([]string, error) {
	if filepath.IsAbs(pattern) {
		base = string(filepath.Separator)
	}
	found := []string{base}
	parts := strings.Split(filepath.Clean(pattern), string(filepath.Separator))
	for i, part := range parts {
		var next []string
		for _, dir := range found {
			paths := []string{filepath.Join(dir, part)}
			var err error
			if strings.ContainsAny(part, `*?[\`) {
				paths, err = list(c, dir, part)
			} else if i == len(parts)-1 {
				_, err = stat(c, paths[0])
			}
			if err == nil {
				next = append(next, paths...)
			} else if !isAbsent(err) {
				return nil, err
			}
		}
		found = next
	}
	return found, nil
}
