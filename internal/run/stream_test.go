package run

import (
	"errors"
	"io"
	"testing"
	"testing/synctest"
	"time"
)

// withPipe gives test a stream whose writes wait for the reader, on a fake clock.
func withPipe(t *testing.T, test func(t *testing.T, s *stream, reader io.Reader, stop func())) {
	synctest.Test(t, func(t *testing.T) {
		reader, writer := io.Pipe()
		defer func() { _ = reader.Close() }()
		stopping := make(chan struct{})
		test(t, &stream{name: "stdout", to: writer, stopping: stopping}, reader, func() { close(stopping) })
	})
}

func TestBlockedStreamIsStuckAndLosesNothing(t *testing.T) {
	withPipe(t, func(t *testing.T, s *stream, reader io.Reader, _ func()) {
		go func() { _, _ = s.Write([]byte("text")) }()
		time.Sleep(stuckAfter)
		if err := s.stuck(); err != nil {
			t.Errorf("too early: %v", err)
		}
		time.Sleep(time.Hour)
		if s.stuck() == nil {
			t.Error("not stuck after an hour")
		}
		got := make([]byte, 4)
		_, _ = io.ReadFull(reader, got)
		synctest.Wait()
		if string(got) != "text" || s.stuck() != nil {
			t.Errorf("read %q, and then: %v", got, s.stuck())
		}
	})
}

func TestStoppingStreamWaitsForASlowReaderButNotForABlockedOne(t *testing.T) {
	withPipe(t, func(t *testing.T, s *stream, reader io.Reader, stop func()) {
		stop()
		time.AfterFunc(giveUpAfter/2, func() { _, _ = reader.Read(make([]byte, 4)) })
		if _, err := s.Write([]byte("slow")); err != nil {
			t.Error(err)
		}
		start := time.Now()
		for range 3 {
			if _, err := s.Write([]byte("lost")); !errors.Is(err, errGivenUp) {
				t.Errorf("got %v", err)
			}
		}
		if waited := time.Since(start); waited != giveUpAfter {
			t.Errorf("waited %s", waited)
		}
	})
}
