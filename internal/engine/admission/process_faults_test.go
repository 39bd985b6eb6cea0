package admission_test

import (
	"net/http"
	"strings"
	"testing"

	"kite/internal/engine/listen"
	"kite/internal/testing/testenv"
)

func TestSlowReviewStallsNoOtherBesideAWakingMainScript(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	kite := s.start(`
seen = shared_dict()

def validate(obj):
    seen[obj.metadata.name] = True
    if obj.metadata.name == "slow":
        time.sleep("200ms")  # now the main script wants to go on
        print("slow has begun")
        while not seen.get("quick"):
            time.sleep("10ms")
    return {"allowed": True}

k8s.webhook("/v", validate = validate, workers = 2, block = False, **TLS)
while True:
    time.sleep("10ms")`)
	slow := make(chan bool)
	go func() { slow <- s.ask("/v", "slow").Get("allowed").Bool() }()
	kite.WaitOutput("slow has begun")
	quick := s.ask("/v", "quick").Get("allowed").Bool()
	if slow := <-slow; !slow || !quick {
		t.Errorf("allowed: slow %v, quick %v", slow, quick)
	}
}

func TestHealthPathFailsWhileACallIsStuck(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	command := s.command(`
k8s.webhook("/v", validate = lambda obj: print("x" * 1000000), timeout = "1s", **TLS)`)
	_, command.Stdout = testenv.Pipe(t)
	kite := testenv.Start(t, command)
	kite.WaitOutput("serving a webhook")
	testenv.Eventually(t, func() error {
		s.ask("/v", "a")
		code, reply, _ := s.send(http.MethodGet, listen.HealthPath, "")
		return testenv.Equal("stuck", code == http.StatusServiceUnavailable && strings.Contains(reply, "past its deadline"), true)
	})
	kite.Stop()
}

func TestHugeErrorDeniesWithItsHead(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	kite := s.start(`
k8s.webhook("/v", validate = lambda obj: int("head" + "x" * 5000000), **TLS)`)
	message := s.ask("/v", "a").Get("status.message").Str
	kite.Stop()
	for _, text := range []string{message, kite.Stderr()} {
		if len(text) > 100_000 || !strings.Contains(text, "headxxx") || !strings.Contains(text, "more bytes cut") {
			t.Errorf("got %d bytes: %.100s", len(text), text)
		}
	}
}
