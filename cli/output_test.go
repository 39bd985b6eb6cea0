package cli

import (
	"io"
	"strings"
	"syscall"
	"testing"

	"kite/internal/testing/testenv"
)

func TestClosedStdoutEndsAScriptQuietly(t *testing.T) {
	t.Parallel()
	for _, script := range []string{"while True: print(1)", "print(1)"} {
		reader, writer := testenv.Pipe(t)
		must(t, reader.Close())
		kite := testenv.Start(t, testenv.Command{Args: []string{"exec", script}, Stdout: writer})
		kite.WaitExit(141)
		if kite.Stderr() != "" {
			t.Errorf("%s: stderr has %q", script, kite.Stderr())
		}
	}
}

func TestSignalStopsAScriptWhoseStdoutIsBlocked(t *testing.T) {
	t.Parallel()
	reader, writer := testenv.Pipe(t)
	script := `defer(lambda: log.info("cleaned up")); print("x" * 1000000); time.sleep("1h")`
	kite := testenv.Start(t, testenv.Command{Args: []string{"exec", script}, Stdout: writer})
	_, err := io.ReadFull(reader, make([]byte, 1))
	must(t, err)
	kite.Signal(syscall.SIGTERM)
	kite.WaitExit(143)
	kite.WaitOutput("cleaned up")
}

func TestHugeTextsAreCut(t *testing.T) {
	t.Parallel()
	for _, args := range [][]string{
		{"fail(HUGE)"},
		{"fail(HUGE)", "--log-format=json"},
		{"log.error(HUGE)"},
		{`log.logger(format = "json", output = "stdout").error("failed", {"error": HUGE})`},
	} {
		args[0] = strings.ReplaceAll(args[0], "HUGE", `"head" + "x" * 5000000`)
		kite := testenv.Start(t, testenv.Command{Args: append([]string{"exec"}, args...)})
		kite.Wait()
		if out := kite.Output(); len(out) > 20_000 || !strings.Contains(out, "headxxx") || !strings.Contains(out, "more bytes cut") {
			t.Errorf("%q: got %d bytes: %.100s", args, len(out), out)
		}
	}
}
