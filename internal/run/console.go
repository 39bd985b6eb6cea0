package run

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"strings"

	"github.com/peterh/liner"

	"kite/runtime"
)

// A pipeConsole gives the REPL its input with no prompts.
type pipeConsole struct {
	runner *Runner
	input  *bufio.Reader
	failed bool
}

func newPipeConsole(r *Runner, input io.Reader) *pipeConsole {
	return &pipeConsole{runner: r, input: bufio.NewReader(input)}
}

func (c *pipeConsole) ReadLine(bool) (string, error) {
	line, err := c.input.ReadString('\n')
	if line != "" && errors.Is(err, io.EOF) {
		err = nil
	}
	return strings.TrimPrefix(strings.TrimRight(line, "\r\n"), "\ufeff"), err
}

func (c *pipeConsole) Interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithCancel(ctx)
}

func (c *pipeConsole) Report(err error) {
	c.failed = true
	c.runner.Report(err)
}

// A terminalConsole has line editing, completion and a history that is kept between sessions.
type terminalConsole struct {
	runner *Runner
	editor *liner.State
}

func newTerminalConsole(r *Runner, session *runtime.Session) *terminalConsole {
	editor := liner.NewLiner()
	editor.SetCtrlCAborts(true)
	editor.SetMultiLineMode(true)
	editor.SetTabCompletionStyle(liner.TabPrints)
	editor.SetWordCompleter(func(line string, cursor int) (head string, words []string, tail string) {
		before, after := string([]rune(line)[:cursor]), string([]rune(line)[cursor:])
		if strings.TrimSpace(before) == "" {
			return before, []string{"    "}, after
		}
		head, words = session.Complete(before)
		return head, words, after
	})
	if path, err := historyPath(); err == nil {
		history, _ := os.ReadFile(path) // there is none at first
		_, _ = editor.ReadHistory(bytes.NewReader(history))
	}
	return &terminalConsole{r, editor}
}

func (c *terminalConsole) ReadLine(continued bool) (string, error) {
	prompt := ">>> "
	if continued {
		prompt = "... "
	}
	line, err := c.editor.Prompt(prompt)
	switch {
	case errors.Is(err, liner.ErrPromptAborted):
		return "", runtime.ErrAbandoned
	case errors.Is(err, io.EOF):
		_, _ = io.WriteString(c.runner.stderr, "\n")
	case strings.TrimSpace(line) != "":
		c.editor.AppendHistory(line)
	}
	return line, err
}

func (c *terminalConsole) Interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(ctx, os.Interrupt)
}

func (c *terminalConsole) Report(err error) { c.runner.Report(err) }

func (c *terminalConsole) close() {
	if err := errors.Join(c.editor.Close(), c.saveHistory()); err != nil {
		slog.Warn("cannot save the history", "error", err)
	}
}

func (c *terminalConsole) saveHistory() error {
	path, err := historyPath()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	var history bytes.Buffer
	if _, err := c.editor.WriteHistory(&history); err != nil {
		return err
	}
	return os.WriteFile(path, history.Bytes(), 0o600)
}

func historyPath() (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "kite", "repl-history"), err
}
