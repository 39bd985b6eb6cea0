// Package input is the one place that reads users' files. It turns bytes into
// text (Read), text into YAML nodes (Nodes) or Kubernetes objects (Objects),
// and converts between those nodes, JSON and YAML.
package input

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxFileSize is the most bytes that Read accepts.
const MaxFileSize = 16 << 20

// ReadFile is Read on the file at path.
func ReadFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	return Read(path, file)
}

// Read returns the text in r, which is UTF-8, or UTF-16 with a byte order mark.
// The mark is dropped and line ends are kept. Errors begin with name.
func Read(name string, r io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxFileSize+1))
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	if len(data) > MaxFileSize {
		return "", fmt.Errorf("%s: larger than the limit of %d MiB", name, MaxFileSize>>20)
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	number := 0
	for line := range strings.Lines(text) {
		number++
		if !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			return "", fmt.Errorf("%s:%d: not UTF-8 text; save the file as UTF-8", name, number)
		}
	}
	return text, nil
}

// lineError is a fault at a line of a file whose name the caller knows.
type lineError struct {
	line  int
	cause string
}

func errorAt(line int, format string, args ...any) error {
	return &lineError{line, fmt.Sprintf(format, args...)}
}

func (e *lineError) Error() string { return fmt.Sprintf("line %d: %s", e.line, e.cause) }

// inFile words err as "name:line: cause", or "name: cause" if it has no line.
func inFile(name string, err error) error {
	if at, ok := err.(*lineError); ok {
		return fmt.Errorf("%s:%d: %s", name, at.line, at.cause)
	}
	return fmt.Errorf("%s: %w", name, err)
}
