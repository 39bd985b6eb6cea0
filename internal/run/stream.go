package run

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	// stuckAfter is how long a write can be blocked before the health checks fail.
	stuckAfter = 10 * time.Second
	// giveUpAfter is how long a write can be blocked once kite is stopping.
	giveUpAfter = 3 * time.Second
)

var errGivenUp = errors.New("the output was blocked while kite stopped")

// A stream is stdout or stderr. While kite runs, a write waits for a slow reader,
// so nothing is lost. Once kite is stopping, a blocked stream is given up, so
// that whoever was writing can finish and the Lease is released.
type stream struct {
	name     string
	to       io.Writer
	stopping <-chan struct{}
	// onClosed is called when a write finds the reader gone.
	onClosed func()

	writingSince atomic.Pointer[time.Time] // nil between writes

	mu      sync.Mutex // held through a write
	givenUp bool
}

func (s *stream) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.givenUp {
		return 0, errGivenUp
	}
	defer s.writingSince.Store(nil)
	// In pieces, so that a slow reader of a long text does not pass for a blocked one.
	const pieceSize = 256 << 10
	written := 0
	for piece := range slices.Chunk(data, pieceSize) {
		if err := s.writePiece(piece); err != nil {
			if errors.Is(err, syscall.EPIPE) {
				s.onClosed()
			}
			return written, err
		}
		written += len(piece)
	}
	return written, nil
}

// writePiece needs s.mu held. A write to a file cannot be interrupted, so it is
// made by a goroutine that can be left behind, with a copy of the data.
func (s *stream) writePiece(piece []byte) error {
	start := time.Now()
	s.writingSince.Store(&start)
	piece = bytes.Clone(piece)
	done := make(chan error, 1)
	go func() {
		_, err := s.to.Write(piece)
		done <- err
	}()
	select {
	case err := <-done:
		return err
	case <-s.stopping:
	}
	select {
	case err := <-done:
		return err
	case <-time.After(giveUpAfter - time.Since(start)):
		s.givenUp = true
		return errGivenUp
	}
}

func (s *stream) stuck() error {
	since := s.writingSince.Load()
	if since == nil || time.Since(*since) <= stuckAfter {
		return nil
	}
	return fmt.Errorf("a write to %s has been blocked for %s", s.name, time.Since(*since).Round(time.Second))
}
