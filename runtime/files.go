package runtime

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"kite/internal/base/input"
)

// Open opens a file or folder that the script named. A relative path starts at
// the script's folder. Without the [Files] permission the path cannot leave that
// folder, by ".." or by a symbolic link.
func (c *Call) Open(path string) (*os.File, error) {
	host := c.Host()
	full := host.Path(path)
	if observe := host.options.OnOpen; observe != nil {
		observe(full)
	}
	// Opening a named pipe would otherwise block beyond any deadline.
	const flags = os.O_RDONLY | syscall.O_NONBLOCK
	denied := c.Require(Files)
	if denied == nil {
		return os.OpenFile(full, flags, 0)
	}
	if err := c.Require(OwnFiles); err != nil {
		return nil, err
	}
	relative, err := filepath.Rel(host.program.Dir, full)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(host.program.Dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	file, err := root.OpenFile(relative, flags, 0)
	// os.Root reports an escape with an error of its own, and all else as an errno.
	var errno syscall.Errno
	if err != nil && !errors.As(err, &errno) && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w", path, denied)
	}
	return file, err
}

// ReadText returns the text of a file that the script named; see [Call.Open].
func (c *Call) ReadText(path string) (string, error) {
	data, err := c.ReadBytes(path)
	if err != nil {
		return "", err
	}
	return input.Read(path, strings.NewReader(data))
}

// ReadBytes is [Call.ReadText] for any content, which it leaves as it is.
func (c *Call) ReadBytes(path string) (string, error) {
	file, err := c.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	// A pipe can keep its reader waiting.
	defer context.AfterFunc(c.Context(), func() { _ = file.SetReadDeadline(time.Now()) })()
	data, err := io.ReadAll(io.LimitReader(file, input.MaxFileSize+1))
	if len(data) > input.MaxFileSize {
		return "", fmt.Errorf("%s: larger than the limit of %d MiB", path, input.MaxFileSize>>20)
	}
	return string(data), err
}

// Path returns the absolute form of a path that the script named.
func (h *Host) Path(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(h.program.Dir, path)
}
