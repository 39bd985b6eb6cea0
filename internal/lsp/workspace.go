package lsp

import (
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kite/internal/base/input"
)

// A document is one version of a file that the editor has open.
type document struct {
	uri     string
	version int
	*text
}

// A workspace is the open documents at one moment. It never changes, so goroutines can share it.
type workspace struct {
	// open is keyed by path.
	open map[string]*document
	// diskChanges counts the times that the editor has told of a changed file.
	diskChanges int
}

func (w workspace) with(d *document) workspace {
	w = w.without(d.uri)
	w.open[pathOf(d.uri)] = d
	return w
}

func (w workspace) without(uri string) workspace {
	open := map[string]*document{}
	maps.Copy(open, w.open)
	delete(open, pathOf(uri))
	return workspace{open, w.diskChanges}
}

func (w workspace) paths() []string { return slices.Sorted(maps.Keys(w.open)) }

// pathOf returns the file of a URI. A buffer that is no file gets a name in the current folder.
func pathOf(uri string) string {
	if parsed, err := url.Parse(uri); err == nil && parsed.Scheme == "file" && parsed.Path != "" {
		return filepath.Clean(parsed.Path)
	}
	return url.QueryEscape(uri)
}

// uriOf spells the URI of an open document as the editor did.
func (w workspace) uriOf(path string) string {
	if d := w.open[path]; d != nil {
		return d.uri
	}
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	return (&url.URL{Scheme: "file", Path: path}).String()
}

// textOf returns a file as the editor has it, or else as it is on disk.
func (w workspace) textOf(path string) (*text, error) {
	if d := w.open[path]; d != nil {
		return d.text, nil
	}
	// A pipe would block, and /dev/stdin would take the editor's messages.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	content, err := input.ReadFile(path)
	return newText(content), err
}

// read is textOf for the checker, which holds an open document to the rules for a saved one.
func (w workspace) read(path string) (string, error) {
	t, err := w.textOf(path)
	if err != nil {
		return "", err
	}
	return input.Read(path, strings.NewReader(t.content))
}
