package cli

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"kite/internal/testing/testenv"
)

// A terminal is a kite with a user in front of it.
type terminal struct {
	t      *testing.T
	cmd    *exec.Cmd
	tty    *os.File
	chunks chan string
	unread string
}

// startOnTerminal runs kite in dir, which is also its home.
func startOnTerminal(t *testing.T, dir string, env []string, args ...string) *terminal {
	cmd := exec.Command(testenv.Binary(t), args...)
	cmd.Dir, cmd.Env = dir, append([]string{"HOME=" + dir, "TERM=xterm", "GORACE=atexit_sleep_ms=0"}, env...)
	tty, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 50, Cols: 200})
	must(t, err)
	term := &terminal{t: t, cmd: cmd, tty: tty, chunks: make(chan string, 1<<12)}
	go func() {
		_, _ = io.Copy(term, tty) // ends with an error when kite does
		close(term.chunks)
	}()
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), tty.Close() })
	return term
}

func (term *terminal) Write(p []byte) (int, error) {
	term.chunks <- string(p)
	return len(p), nil
}

// expect returns what was shown up to and including the next occurrence of text.
func (term *terminal) expect(text string) string {
	term.t.Helper()
	for timeout := time.After(testenv.Timeout); ; {
		if before, after, found := strings.Cut(term.unread, text); found {
			term.unread = after
			return before + text
		}
		select {
		case chunk, open := <-term.chunks:
			if !open {
				term.t.Fatalf("kite ended without showing %q after %q", text, term.unread)
			}
			term.unread += chunk
		case <-timeout:
			term.t.Fatalf("kite has not shown %q after %q", text, term.unread)
		}
	}
}

// press types keys, and waits for each reply in turn.
func (term *terminal) press(keys string, replies ...string) {
	term.t.Helper()
	_, err := fmt.Fprint(term.tty, keys)
	must(term.t, err)
	for _, reply := range replies {
		term.expect(reply)
	}
}

func TestReplOnATerminal(t *testing.T) {
	t.Parallel()
	const prompt, ctrlC, ctrlD, up = ">>> ", "\x03", "\x04", "\x1b[A"
	home := t.TempDir()
	term := startOnTerminal(t, home, nil, "repl")
	term.expect(prompt)
	term.press("pod = test.obj\t({'spec': {'nodeName': 'n' * 3}})\r", "\r\n"+prompt)
	term.press("pod.sp\t.no\t\r", `"nnn"`, prompt)
	term.press("def f():\r", "... ")
	// The editor shows its prompt a moment before it takes Ctrl-C as a key; its echo comes after.
	term.press("x", "x")
	term.press(ctrlC, "^C", prompt)
	term.press("print(6 * 7); time.sleep('1h')\r", "42\r\n")
	term.press(ctrlC, "interrupt", prompt)
	term.press("sum([len(pod), 998])\r", "999", prompt)
	term.press("1000 + 234\r", "1234", prompt)
	term.press(ctrlD)
	must(t, term.cmd.Wait())

	term = startOnTerminal(t, home, nil, "repl")
	term.expect(prompt)
	term.press(up+"\r", "1234", prompt)
	term.press(ctrlD)
	must(t, term.cmd.Wait())
}

func TestColourOnlyWhereItIsWanted(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	save(t, dir, "a_test.star", "def test_a(): pass")
	for setting, want := range map[string]bool{"NO_COLOR=": true, "NO_COLOR=1": false, "TERM=dumb": false} {
		for command, last := range map[string]string{"test": "total", "validate": "OK"} {
			term := startOnTerminal(t, dir, []string{setting}, command, "a_test.star")
			if shown := term.expect(last); strings.Contains(shown, "\x1b[32m") != want {
				t.Errorf("kite %s with %s showed %q", command, setting, shown)
			}
			must(t, term.cmd.Wait())
		}
	}
}
