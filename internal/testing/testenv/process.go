package testenv

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// A Command says how to start kite.
type Command struct {
	Args []string
	// Env adds NAME=value settings. The process inherits no script variables and no way to another cluster.
	Env []string
	// Dir is the working folder; by default a new, empty one.
	Dir string
	// Files are written into Dir first, by relative path.
	Files map[string]string
	Stdin string
	// Stdout and Stderr, if set, take that output, which the Process then does not see.
	Stdout, Stderr *os.File
	// Token is a ServiceAccount's token to act with; by default the process is a new administrator.
	Token string
	// Proxy, if set, is what the process takes for the API server.
	Proxy *Proxy
}

// A Process is a running or finished kite. When the test ends it is killed; its
// output is logged if the test failed, and a data race in it fails the test.
type Process struct {
	// Identity is nil for a process started without a cluster.
	*Identity
	Dir string

	t                      testing.TB
	cmd                    *exec.Cmd
	stdout, stderr, output buffer
	exited                 chan struct{}
}

// Run starts `kite run script.star -n NAMESPACE args...` with the given text as the script.
func (e *Env) Run(script string, args ...string) *Process {
	e.t.Helper()
	return e.Start(e.Script(script, args...))
}

// RunFile starts `kite run path -n NAMESPACE args...`.
func (e *Env) RunFile(path string, args ...string) *Process {
	e.t.Helper()
	path, err := filepath.Abs(path)
	check(e.t, err)
	return e.Start(Command{Args: append([]string{"run", path, "-n", e.Namespace}, args...)})
}

// Script returns the command that Run starts, to be adjusted and given to Start.
func (e *Env) Script(script string, args ...string) Command {
	return Command{
		Args:  append([]string{"run", "script.star", "-n", e.Namespace}, args...),
		Files: map[string]string{"script.star": script},
	}
}

// Start starts kite with KUBECONFIG naming the cluster, and adds no arguments.
func (e *Env) Start(command Command) *Process {
	e.t.Helper()
	Binary(e.t)
	identity := e.identity(command.Token, command.Proxy)
	command.Env = append([]string{"KUBECONFIG=" + identity.Kubeconfig}, command.Env...)
	p := Start(e.t, command)
	p.Identity = identity
	return p
}

// Start starts kite with no cluster to reach.
func Start(t testing.TB, command Command) *Process {
	t.Helper()
	p := &Process{Dir: command.Dir, t: t, cmd: exec.Command(Binary(t), command.Args...), exited: make(chan struct{})}
	if p.Dir == "" {
		p.Dir = t.TempDir()
	}
	for name, content := range command.Files {
		path := filepath.Join(p.Dir, name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		check(t, os.WriteFile(path, []byte(content), 0o644))
	}
	p.cmd.Dir, p.cmd.Env = p.Dir, append(isolatedEnv(t.TempDir()), command.Env...)
	p.cmd.Stdin = strings.NewReader(command.Stdin)
	p.cmd.Stdout, p.cmd.Stderr = io.MultiWriter(&p.stdout, &p.output), io.MultiWriter(&p.stderr, &p.output)
	if command.Stdout != nil {
		p.cmd.Stdout = command.Stdout
	}
	if command.Stderr != nil {
		p.cmd.Stderr = command.Stderr
	}
	p.cmd.SysProcAttr, p.cmd.WaitDelay = childAttributes(), 10*time.Second
	check(t, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait()
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.Kill()
		if strings.Contains(p.Stderr(), "WARNING: DATA RACE") {
			t.Error("kite has a data race")
		}
		if t.Failed() {
			t.Logf("output of kite %s (pid %d, %s):\n%s", strings.Join(command.Args, " "), p.Pid(), p.cmd.ProcessState, p.Output())
		}
	})
	return p
}

func isolatedEnv(emptyDir string) []string {
	env := slices.DeleteFunc(os.Environ(), func(setting string) bool {
		return strings.HasPrefix(setting, "KITE_VAR_") || strings.HasPrefix(setting, "STARKITE_") || strings.HasPrefix(setting, "KUBERNETES_")
	})
	// The race detector otherwise sleeps for a second at every exit.
	return append(env, "KUBECONFIG="+filepath.Join(emptyDir, "no-kubeconfig"), "KITE_CLUSTER_DIR="+emptyDir, "GORACE=atexit_sleep_ms=0")
}

// Stdout returns the standard output so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Stderr returns the standard error so far.
func (p *Process) Stderr() string { return p.stderr.String() }

// Output returns both streams so far. Order is kept within each, not between them.
func (p *Process) Output() string { return p.output.String() }

// Count says how often text is in the output so far.
func (p *Process) Count(text string) int {
	return strings.Count(p.Stdout(), text) + strings.Count(p.Stderr(), text)
}

// WaitOutput waits until text is in the output. It fails at once if the process ends without it.
func (p *Process) WaitOutput(text string) {
	p.t.Helper()
	p.WaitCount(text, 1)
}

// WaitCount waits until text is in the output at least n times.
func (p *Process) WaitCount(text string, n int) {
	p.t.Helper()
	Eventually(p.t, func() error {
		running, count := p.Running(), p.Count(text)
		if count >= n {
			return nil
		}
		err := fmt.Errorf("kite has printed %q %d times, want %d", text, count, n)
		if !running {
			return hopeless{fmt.Errorf("%w, and has ended (%s)", err, p.cmd.ProcessState)}
		}
		return err
	})
}

// Pipe returns a pipe for a [Command]'s output. It blocks once it is full, as nobody reads it.
func Pipe(t testing.TB) (reader, writer *os.File) {
	t.Helper()
	reader, writer, err := os.Pipe()
	check(t, err)
	t.Cleanup(func() { _, _ = reader.Close(), writer.Close() })
	return reader, writer
}

// Pid returns the process id.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Running says whether the process has yet to end.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// Signal sends a signal to the process, which must be running.
func (p *Process) Signal(signal os.Signal) {
	p.t.Helper()
	check(p.t, p.cmd.Process.Signal(signal))
}

// Wait waits for the process to end and returns its exit code, or -1 if a signal killed it.
func (p *Process) Wait() int {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(Timeout):
		// SIGQUIT puts every goroutine's stack in the output that is about to be logged.
		p.Signal(syscall.SIGQUIT)
		select {
		case <-p.exited:
		case <-time.After(5 * time.Second):
		}
		p.t.Fatalf("kite has not ended after %s", Timeout)
	}
	return p.cmd.ProcessState.ExitCode()
}

// WaitExit waits for the process to end, which it must do with the given code.
func (p *Process) WaitExit(code int) {
	p.t.Helper()
	if got := p.Wait(); got != code {
		p.t.Fatalf("kite ended with code %d, want %d", got, code)
	}
}

// Stop sends SIGTERM and waits for the process to end, which it must do with code 0.
func (p *Process) Stop() {
	p.t.Helper()
	p.Signal(syscall.SIGTERM)
	p.WaitExit(0)
}

// Kill sends SIGKILL, unless the process has ended, and waits for its end.
func (p *Process) Kill() {
	p.t.Helper()
	if err := p.cmd.Process.Kill(); !errors.Is(err, os.ErrProcessDone) {
		check(p.t, err)
	}
	<-p.exited
}

// A buffer can be read while it is written.
type buffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *buffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(data)
}

func (b *buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
