package run

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"go.starlark.net/starlark"
	"golang.org/x/term"

	"kite/runtime"
)

// REPL runs statements as they come from input. On a terminal it shows the greeting, and prompts.
func (r *Runner) REPL(input io.Reader, greeting string) error {
	options, err := r.hostOptions()
	if err != nil {
		return err
	}
	options.Intercept = refuseBlocking
	modules, release := Modules(r.clusterOptions(), r.config.Extra)
	defer release()
	session, err := runtime.NewSession(modules, options)
	if err != nil {
		return err
	}
	if !term.IsTerminal(syscall.Stdin) || !term.IsTerminal(syscall.Stdout) {
		console := newPipeConsole(r, input)
		err := r.supervise(stopSignals, func(ctx context.Context) error { return session.Run(ctx, console) })
		if err == nil && console.failed {
			return ErrReported
		}
		return err
	}
	console := newTerminalConsole(r, session)
	defer console.close()
	_, _ = io.WriteString(r.stderr, greeting+"\n")
	// SIGINT is for the running statement alone, and must never end the process.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	stops := []os.Signal{syscall.SIGTERM, syscall.SIGHUP}
	return r.supervise(stops, func(ctx context.Context) error { return session.Run(ctx, console) })
}

// refuseBlocking keeps a call that waits for kite's end from taking the prompt for good.
func refuseBlocking(c *runtime.Call) (starlark.Value, error) {
	if slices.ContainsFunc(c.Builtin.Keywords, func(p runtime.Param) bool { return p.Name == "block" }) && c.Bool("block") {
		return nil, errors.New("would never give the prompt back; pass block=False")
	}
	return c.Builtin.Run(c)
}
