package localcluster

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
)

// janitorScript waits for the end of its input, then kills process group $1 and
// removes folder $2. A dying process can still add a file, hence the second rm.
const janitorScript = `trap '' HUP INT TERM; read _; kill -s KILL -- "-$1"; rm -rf "$2" || rm -rf "$2"`

// A group is a folder and a process group that cannot outlive this process.
//
// A small shell, the janitor, reads a pipe that only this process can write to.
// The kernel closes the pipe however this process ends, and the janitor cleans
// up. Being a group of their own also keeps the members from the terminal's
// Ctrl-C, so a controller still has its cluster while it shuts down.
type group struct {
	dir      string
	lifeline *os.File
	// leader only keeps the group's id from being reused while the janitor knows it.
	leader, janitor *exec.Cmd

	mu      sync.Mutex
	stopped bool
	members sync.WaitGroup
}

// newGroup makes the group's folder as [os.MkdirTemp] does.
func newGroup(parent, pattern string) (_ *group, err error) {
	input, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() {
		_ = input.Close()
		if err != nil {
			_ = lifeline.Close()
		}
	}()
	shell := func(args ...string) (*exec.Cmd, error) {
		cmd := exec.Command("/bin/sh", append([]string{"-c"}, args...)...)
		cmd.Stdin, cmd.Dir, cmd.Env = input, "/", []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		return cmd, cmd.Start()
	}
	if parent, err = filepath.Abs(parent); err != nil {
		return nil, err
	}
	g := &group{lifeline: lifeline}
	if g.leader, err = shell("read _", "kite-cluster-leader"); err != nil {
		return nil, err
	}
	if g.dir, err = os.MkdirTemp(parent, pattern); err != nil {
		return nil, err
	}
	if g.janitor, err = shell(janitorScript, "kite-cluster-janitor", strconv.Itoa(g.leader.Process.Pid), g.dir); err != nil {
		return nil, errors.Join(err, os.Remove(g.dir))
	}
	return g, nil
}

// stop returns once every member has ended and the folder is gone.
func (g *group) stop() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.stopped {
		return nil
	}
	g.stopped = true
	// Doing the janitor's work here reports errors, and holds if someone has killed it.
	_ = syscall.Kill(-g.leader.Process.Pid, syscall.SIGKILL)
	g.members.Wait()
	err := os.RemoveAll(g.dir)
	_ = g.janitor.Process.Kill()
	_, _ = g.janitor.Wait(), g.leader.Wait()
	return errors.Join(err, g.lifeline.Close())
}

// start runs a command in the group, with its output appended to NAME.log in the folder.
func (g *group) start(name string, env, command []string) (*process, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.stopped {
		return nil, errStopped
	}
	p := &process{name: name, log: filepath.Join(g.dir, name+".log"), exited: make(chan struct{})}
	log, err := os.OpenFile(p.log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	p.cmd = exec.Command(command[0], command[1:]...)
	p.cmd.Dir, p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = g.dir, env, log, log
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.leader.Process.Pid}
	if err := p.cmd.Start(); err != nil {
		return nil, fmt.Errorf("starting %s: %w", name, err)
	}
	g.members.Go(func() {
		_ = p.cmd.Wait()
		close(p.exited)
	})
	return p, nil
}

var errStopped = errors.New("the local cluster has been stopped")

type process struct {
	name, log string
	cmd       *exec.Cmd
	exited    chan struct{}
}

// failure describes a process that has exited.
func (p *process) failure() error {
	return fmt.Errorf("%s ended (%s); its log ends:\n%s", p.name, p.cmd.ProcessState, logTail(p.log))
}

func logTail(path string) string {
	content, err := os.ReadFile(path)
	if err != nil {
		return err.Error()
	}
	return lastLines(string(content))
}
