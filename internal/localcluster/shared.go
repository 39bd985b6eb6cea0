package localcluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// ErrNotRunning says that no shared cluster is running.
var ErrNotRunning = errors.New("no local cluster is running")

// The entries of a shared cluster's folder.
const (
	stateFile      = "kite-cluster.json"
	controlFile    = "kite-cluster.fifo"
	lockFile       = "kite-cluster.lock"
	serveLogFile   = "kite-cluster.log"
	kubeconfigFile = "kite-cluster.kubeconfig"
	dataPrefix     = "kite-cluster.data-"
)

const stateFormat = 1

type state struct {
	Format int `json:"format"`
	Access
}

// Shared is the place of the cluster that `kite cluster up` leaves running.
//
// A background process owns that cluster. Its standard input is a named pipe in
// the folder: the cluster is alive exactly while the pipe has a reader, and a
// byte written to it stops the cluster. So no process id is stored or signalled,
// and files left by a crash or a reboot are never taken for a cluster.
type Shared struct{ dir string }

// FindShared returns the place named by KITE_CLUSTER_DIR, else "cluster" in kite's cache folder.
func FindShared() (Shared, error) {
	if dir := os.Getenv("KITE_CLUSTER_DIR"); dir != "" {
		dir, err := filepath.Abs(dir)
		return Shared{dir}, err
	}
	cache, err := cacheDir()
	return Shared{filepath.Join(cache, "cluster")}, err
}

// JoinOrStart gives the kubeconfig of the shared cluster if that is running,
// else of a new throwaway cluster. stop ends only a throwaway one.
func JoinOrStart(ctx context.Context, options Options) (kubeconfig string, stop func() error, err error) {
	shared, err := FindShared()
	if err != nil {
		return "", nil, err
	}
	access, err := shared.Join(ctx)
	if err == nil {
		report(options.Progress, "Using the local cluster that is running at %s", access.Server)
		return access.Kubeconfig, func() error { return nil }, nil
	}
	if !errors.Is(err, ErrNotRunning) {
		return "", nil, err
	}
	cluster, err := Start(ctx, options)
	if err != nil {
		return "", nil, err
	}
	context.AfterFunc(cluster.life, func() {
		if cause := context.Cause(cluster.life); !errors.Is(cause, errStopped) {
			report(options.Progress, "The local cluster has failed: %v", cause)
		}
	})
	return cluster.Kubeconfig, cluster.Stop, nil
}

// Join returns the running cluster, waiting if it is still starting, or [ErrNotRunning].
func (s Shared) Join(ctx context.Context) (Access, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout,
		fmt.Errorf("the local cluster is still starting after %s; see %s", startTimeout, s.path(serveLogFile)))
	defer cancel()
	for {
		if err := s.control(nil); err != nil {
			return Access{}, err
		}
		if access, err := s.readState(); !errors.Is(err, fs.ErrNotExist) {
			return access, err
		}
		if err := pause(ctx); err != nil {
			return Access{}, err
		}
	}
}

// Check returns an error unless the cluster's API server says that it is ready.
func (a Access) Check(ctx context.Context) error {
	client, err := httpClient(a.Kubeconfig)
	if err != nil {
		return err
	}
	return probe(ctx, client, a.Server+"/readyz")
}

// Up starts the cluster unless it is running. serve is the command line of the
// background process, which must call Serve with its standard input.
func (s Shared) Up(ctx context.Context, serve []string, progress io.Writer) (access Access, started bool, err error) {
	unlock, err := s.lock(ctx, progress)
	if err != nil {
		return Access{}, false, err
	}
	defer func() { err = errors.Join(err, unlock()) }()
	if access, err := s.Join(ctx); !errors.Is(err, ErrNotRunning) {
		return access, false, err
	}
	// Fetching here, not in the background, lets the user see it.
	if _, err := FindBinaries(ctx, progress); err != nil {
		return Access{}, false, err
	}
	report(progress, "Starting a local cluster ...")
	if err := errors.Join(s.clear(), s.spawn(serve)); err != nil {
		return Access{}, false, fmt.Errorf("starting the local cluster in %s: %w", s.dir, err)
	}
	access, err = s.Join(ctx)
	if errors.Is(err, ErrNotRunning) {
		output, _ := os.ReadFile(s.path(serveLogFile))
		return Access{}, false, fmt.Errorf("the local cluster did not start:\n%s", strings.TrimSpace(string(output)))
	}
	if err != nil {
		return Access{}, false, errors.Join(err, s.stop(context.WithoutCancel(ctx)))
	}
	return access, true, nil
}

func (s Shared) spawn(serve []string) error {
	if err := syscall.Mkfifo(s.path(controlFile), 0o600); err != nil {
		return err
	}
	// Open for writing too, the pipe neither blocks here nor ever reads as ended.
	control, err := os.OpenFile(s.path(controlFile), os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer func() { _ = control.Close() }()
	log, err := os.Create(s.path(serveLogFile))
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	cmd := exec.Command(serve[0], serve[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = control, log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }()
	return nil
}

// Serve runs the cluster until ctx ends, control can be read, or one of the cluster's programs dies.
func (s Shared) Serve(ctx context.Context, control io.Reader, options Options) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		_, _ = control.Read(make([]byte, 1))
		cancel()
	}()
	cluster, err := startIn(ctx, s.dir, dataPrefix, options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	if err := s.publish(cluster.Access); err != nil {
		return err
	}
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-cluster.life.Done():
			return context.Cause(cluster.life)
		case <-time.After(time.Second):
			// Without the pipe nobody could stop the cluster any more.
			if !exists(s.path(controlFile)) || !exists(cluster.Dir) {
				return fmt.Errorf("the cluster's files in %s were deleted", s.dir)
			}
		}
	}
}

// publish gives the kubeconfig a path that is the same for every run, then announces the cluster.
func (s Shared) publish(access Access) error {
	if err := os.Symlink(access.Kubeconfig, s.path(kubeconfigFile)); err != nil {
		return err
	}
	access.Kubeconfig = s.path(kubeconfigFile)
	content, err := json.MarshalIndent(state{Format: stateFormat, Access: access}, "", "  ")
	if err != nil {
		return err
	}
	draft := filepath.Join(access.Dir, stateFile)
	if err := os.WriteFile(draft, content, 0o600); err != nil {
		return err
	}
	return os.Rename(draft, s.path(stateFile))
}

func (s Shared) readState() (Access, error) {
	content, err := os.ReadFile(s.path(stateFile))
	if err != nil {
		return Access{}, err
	}
	var saved state
	if err = json.Unmarshal(content, &saved); err == nil && saved.Format != stateFormat {
		err = fmt.Errorf("it has format %d and this kite reads format %d", saved.Format, stateFormat)
	}
	if err != nil {
		return Access{}, fmt.Errorf("cannot use %s: %w; run `kite cluster down`, then `kite cluster up`", s.path(stateFile), err)
	}
	return saved.Access, nil
}

// Down stops the cluster and deletes its data, or what a dead one left. It says whether one was running.
func (s Shared) Down(ctx context.Context, progress io.Writer) (wasRunning bool, err error) {
	if !exists(s.dir) {
		return false, nil
	}
	unlock, err := s.lock(ctx, progress)
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, unlock()) }()
	wasRunning = s.control(nil) == nil
	return wasRunning, s.stop(ctx)
}

func (s Shared) stop(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, time.Minute,
		fmt.Errorf("the local cluster has not stopped after a minute; see %s", s.path(serveLogFile)))
	defer cancel()
	err := s.control([]byte{'\n'})
	for err == nil {
		if err = pause(ctx); err == nil {
			err = s.control(nil)
		}
	}
	if !errors.Is(err, ErrNotRunning) {
		return err
	}
	return s.clear()
}

// control sends message, which may be empty, to the background process.
func (s Shared) control(message []byte) error {
	pipe, err := os.OpenFile(s.path(controlFile), os.O_WRONLY|syscall.O_NONBLOCK, 0)
	if err == nil {
		if len(message) > 0 {
			_, err = pipe.Write(message)
		}
		err = errors.Join(err, pipe.Close())
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENXIO) || errors.Is(err, syscall.EPIPE) {
		return ErrNotRunning
	}
	return err
}

// clear removes what a cluster has left, and nothing else: the folder may be one that the user keeps files in.
func (s Shared) clear() error {
	entries, err := os.ReadDir(s.dir)
	for _, entry := range entries {
		switch name := entry.Name(); {
		case name == stateFile, name == controlFile, name == kubeconfigFile, name == serveLogFile, strings.HasPrefix(name, dataPrefix):
			err = errors.Join(err, os.RemoveAll(s.path(name)))
		}
	}
	return err
}

func (s Shared) lock(ctx context.Context, progress io.Writer) (unlock func() error, err error) {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return nil, fmt.Errorf("making the cluster's folder (KITE_CLUSTER_DIR moves it): %w", err)
	}
	return lock(ctx, s.path(lockFile), func() { report(progress, "Waiting for another `kite cluster` command ...") })
}

func (s Shared) path(name string) string { return filepath.Join(s.dir, name) }

func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(pollInterval):
		return nil
	}
}
