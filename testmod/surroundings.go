package testmod

import (
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"go.starlark.net/starlark"

	"kite/runtime"
	"kite/starlib"
)

// surroundings are the clock and the network of one test. They are the real ones until the test says otherwise.
type surroundings struct {
	server atomic.Pointer[server]
	// busy is set once a script or a controller runs beside the test.
	busy atomic.Bool

	mu    sync.Mutex
	fixed *time.Time
}

var setTimeBuiltin = inTest(runtime.Builtin{
	Name: "set_time", Doc: "Fixes the time that the test and its scripts see. Only the test's own `time.sleep` and `retry` move it on.",
	Params: []runtime.Param{timeType.Arg("time")},
}, func(t *test, c *runtime.Call) (starlark.Value, error) {
	at, err := starlib.AsTime(c.Value("time"))
	t.surroundings.mu.Lock()
	defer t.surroundings.mu.Unlock()
	t.surroundings.fixed = &at
	return nil, err
})

var timeType = &runtime.Type{Name: "time", Check: func(v starlark.Value) error {
	_, err := starlib.AsTime(v)
	return err
}}

func (s *surroundings) Now() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.fixed == nil {
		return time.Now()
	}
	return *s.fixed
}

// Pause takes no real time at a fixed clock, unless something else could act meanwhile.
func (s *surroundings) Pause(d time.Duration) time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.fixed == nil {
		return d
	}
	s.fixed = new(s.fixed.Add(max(d, 0)))
	if s.busy.Load() {
		return d
	}
	return 0
}

func (s *surroundings) Transport() http.RoundTripper {
	if server := s.server.Load(); server != nil {
		return server
	}
	return nil
}

// onlooker is the surroundings of a started script, which shares the test's clock but does not move it.
type onlooker struct{ *surroundings }

func (onlooker) Pause(d time.Duration) time.Duration { return d }
