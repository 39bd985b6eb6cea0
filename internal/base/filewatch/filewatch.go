// Package filewatch waits for files to change. It polls what each path leads to
// now, so that an editor's rename, the symbolic links of a mounted ConfigMap, a
// folder that is yet to be made and a network mount all work alike.
package filewatch

import (
	"context"
	"io/fs"
	"os"
	"sync"
	"time"
)

const interval = 100 * time.Millisecond

// A Set remembers the state of some paths. The zero value is empty, and it is
// safe for concurrent use.
type Set struct {
	mu     sync.Mutex
	states map[string]fs.FileInfo // nil for a path that leads nowhere
}

// Add remembers the paths that are new to the set, and reports whether there were any.
// To miss no change, add a path before reading it.
func (s *Set) Add(paths ...string) (grew bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.states == nil {
		s.states = map[string]fs.FileInfo{}
	}
	for _, path := range paths {
		if _, known := s.states[path]; !known {
			s.states[path], grew = state(path), true
		}
	}
	return grew
}

// Wait returns the path of a file that has changed since it was added or since
// the last Wait, once all files have been still for a moment. It returns "" if
// ctx ends first.
func (s *Set) Wait(ctx context.Context) (changed string) {
	for tick := time.Tick(interval); ; {
		select {
		case <-ctx.Done():
			return ""
		case <-tick:
		}
		if path := s.refresh(); path != "" {
			changed = path
		} else if changed != "" {
			return changed
		}
	}
}

func (s *Set) refresh() (changed string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for path, before := range s.states {
		if now := state(path); !same(before, now) {
			s.states[path], changed = now, path
		}
	}
	return changed
}

// state is nil unless path leads to a regular file.
func state(path string) fs.FileInfo {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		return info
	}
	return nil
}

func same(a, b fs.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.ModTime().Equal(b.ModTime()) && a.Size() == b.Size() && a.Mode() == b.Mode()
}
