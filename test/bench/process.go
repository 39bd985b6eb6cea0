package main

import (
	"bufio"
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

//go:embed scripts/*.star
var scripts embed.FS

// A sample holds the figures of one run by name: times in seconds, memory in MiB.
type sample map[string]float64

// A process is a controller under measurement.
type process struct {
	cmd   *exec.Cmd
	began time.Time
	// lines is what it prints.
	lines  chan string
	stderr bytes.Buffer
}

// install copies a program to path, as cp does, and points at the copy. Of a file that the linker
// or one large write left in the page cache, a process maps several MiB that it never touches.
func install(program *string, path string) error {
	if output, err := exec.Command("cp", "--", *program, path).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	*program = path
	return nil
}

// runLimit ends a run whose controller never does its job.
const runLimit = 15 * time.Minute

// measure starts a controller and calls drive, whose context ends if the controller
// does. To drive's sample it adds the controller's CPU time and peak RSS, and the reads and writes made meanwhile.
// program names a script and the peer's job alike; vars are the script's.
func (b *bench) measure(ctx context.Context, c *cluster, who side, program string, drive func(context.Context, *process) (sample, error), vars ...string) (sample, error) {
	command := []string{b.peer, program}
	if who == trimmingPeer {
		command[1] += "-trimmed"
	}
	if who == kite {
		path := filepath.Join(c.Dir, program+".star")
		text, err := scripts.ReadFile("scripts/" + program + ".star")
		if err := errors.Join(err, os.WriteFile(path, text, 0o600)); err != nil {
			return nil, err
		}
		command = append([]string{b.kite, "run", path}, vars...)
	}
	before, err := c.requests(ctx)
	if err != nil {
		return nil, err
	}

	ctx, cancel := context.WithTimeout(ctx, runLimit+b.churn)
	defer cancel()
	running, ended := context.WithCancelCause(ctx)
	defer ended(nil)
	p := &process{cmd: exec.CommandContext(ctx, command[0], command[1:]...), lines: make(chan string, 1024)}
	p.cmd.Env, p.cmd.Stderr = append(os.Environ(), "KUBECONFIG="+c.Kubeconfig), &p.stderr
	p.cmd.Cancel, p.cmd.WaitDelay = func() error { return p.cmd.Process.Signal(syscall.SIGTERM) }, 20*time.Second
	stdout, err := p.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	p.began = time.Now()
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		p.read(running, stdout)
		ended(errors.New("the controller ended"))
	}()

	s, err := drive(running, p)
	if err == nil {
		s["rss"], err = p.peakRSS()
	}
	cancel()
	_ = p.cmd.Wait() // It reports the cancellation.
	if err != nil {
		return nil, fmt.Errorf("%w; the controller's log ends:\n%s", err, p.stderr.Bytes()[max(0, p.stderr.Len()-2000):])
	}
	s["cpu"] = (p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime()).Seconds()
	after, err := c.requests(context.WithoutCancel(ctx))
	s["writes"], s["reads"] = after.writes-before.writes, after.reads-before.reads
	return s, err
}

func (p *process) read(ctx context.Context, stdout io.Reader) {
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		select {
		case p.lines <- lines.Text():
		case <-ctx.Done():
		}
	}
}

// ignoreOutput keeps what the controller prints from now on from holding it up.
func (p *process) ignoreOutput(ctx context.Context) {
	go func() {
		for ctx.Err() == nil {
			select {
			case <-p.lines:
			case <-ctx.Done():
			}
		}
	}()
}

// prints is expect for the last lines that matter.
func (p *process) prints(ctx context.Context, count int, line func(int) string) error {
	err := p.expect(ctx, count, line)
	p.ignoreOutput(ctx)
	return err
}

// expect waits until line(i) has been printed for each i below count, and fails on any other line.
func (p *process) expect(ctx context.Context, count int, line func(int) string) error {
	seen := make(map[string]bool, count)
	for i := range count {
		seen[line(i)] = false
	}
	for missing := count; missing > 0; {
		select {
		case text := <-p.lines:
			again, wanted := seen[text]
			if !wanted {
				return fmt.Errorf("the controller printed %q; a right line is %q", text, line(0))
			}
			if seen[text] = true; !again {
				missing--
			}
		case <-ctx.Done():
			return fmt.Errorf("%d lines are missing: %w", missing, context.Cause(ctx))
		}
	}
	return nil
}

// finished returns the sample of a run over size objects whose work is done now.
func (p *process) finished(size int) sample {
	return sample{"size": float64(size), "wall": time.Since(p.began).Seconds()}
}

// peakRSS reads /proc, since getrusage would count this process's own peak too.
func (p *process) peakRSS() (float64, error) {
	kib, err := procField(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid), "VmHWM")
	if err != nil {
		return 0, err
	}
	n, err := strconv.ParseFloat(strings.TrimSuffix(kib, " kB"), 64)
	return n / 1024, err
}

// cpuFor returns the controller's CPU time while work runs, in seconds. The clock ticks of /proc/PID/stat are too coarse for that.
func (p *process) cpuFor(work func() error) (float64, error) {
	used := func() (seconds float64, _ error) {
		threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", p.cmd.Process.Pid))
		for _, thread := range threads {
			var nanoseconds float64
			text, readErr := os.ReadFile(thread)
			_, scanErr := fmt.Sscan(string(text), &nanoseconds)
			seconds, err = seconds+nanoseconds/1e9, errors.Join(err, readErr, scanErr)
		}
		return seconds, err
	}
	before, err := used()
	if err := errors.Join(err, work()); err != nil {
		return 0, err
	}
	after, err := used()
	return after - before, err
}

// procField returns the first value of a name in a file of "name: value" lines.
func procField(path, name string) (string, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(string(text)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value), nil
		}
	}
	return "", fmt.Errorf("%s has no %s", path, name)
}
