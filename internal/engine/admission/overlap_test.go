package admission_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
)

// hangs has a handler that waits for the file "open" if the object's name is "slow".
const hangs = `
STATE = {"allowed": True}

def validate(obj):
    if obj.metadata.name == "slow":
        print("slow has begun")
        while not exists("open"):
            time.sleep("10ms")
    return STATE
`

func TestHangingReviewStallsNoOtherByDefault(t *testing.T) {
	t.Parallel()
	for name, rest := range map[string]string{
		"at the top level": `k8s.webhook("/v", validate = validate, **TLS)`,
		"in main":          "def main():\n    if STATE:\n        k8s.webhook(\"/v\", validate = validate, **TLS)",
		"after the end":    `k8s.webhook("/v", validate = validate, block = False, **TLS); STATE["message"] = "later"`,
		"beside another":   `k8s.webhook("/v", validate = validate, block = False, **TLS); k8s.webhook("/w", validate = validate, **TLS)`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			kite := s.start(hangs + rest)
			var slow sync.WaitGroup
			slow.Go(func() { contains(t, s.ask("/v", "slow").Raw, `"allowed":true`) })
			kite.WaitOutput("slow has begun")
			contains(t, s.ask("/v", "quick").Raw, `"allowed":true`)
			write(t, kite.Dir, "open", "")
			slow.Wait()
		})
	}
}

func TestScriptThatChangesGlobalsTakesTurns(t *testing.T) {
	t.Parallel()
	const change = "\ndef change():\n    STATE[\"n\"] = 1\n    print(\"has changed\")\n"
	for name, c := range map[string]struct{ script, cause string }{
		"in the handler":  {`k8s.webhook("/v", validate = lambda obj: change() or validate(obj), **TLS)`, "script.star:12:10: may change a global"},
		"after serving":   {`k8s.webhook("/v", validate = validate, **TLS); change()`, "the main script has more to do"},
		"in a later main": {"main = change\n" + `k8s.webhook("/v", validate = validate, **TLS)`, "the main script has more to do"},
		"in a caller":     {"def serve():\n    k8s.webhook(\"/v\", validate = validate, **TLS)\nserve()\nchange()", "the main script has more to do"},
		"when deferred":   {`defer(change); k8s.webhook("/v", validate = validate, **TLS)`, "given to defer"},
		"by its own wish": {`k8s.webhook("/v", validate = lambda obj: change() or validate(obj), workers = 1, **TLS)`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			kite := s.start(hangs + change + c.script)
			var slow sync.WaitGroup
			slow.Go(func() { contains(t, s.ask("/v", "slow").Raw, `"allowed":true`) })
			kite.WaitOutput("slow has begun")
			contains(t, s.ask("/v?timeout=100ms", "quick").Raw, "all 1 workers stayed busy")
			write(t, kite.Dir, "open", "")
			slow.Wait()
			kite.Stop()
			kite.WaitOutput("has changed")
			contains(t, kite.Stderr(), c.cause)
		})
	}
}

func TestLargeReviewsWaitForRoom(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	kite := s.start(hangs + `k8s.webhook("/v", validate = validate, **TLS)`)
	askLarge := func(path, name string) string {
		_, reply, err := s.send(http.MethodPost, path, reviewOf(`{"metadata":{"name":"`+name+`"},"data":"`+strings.Repeat("x", 6<<20)+`"}`))
		if err != nil {
			t.Error(err)
		}
		return gjson.Get(reply, "response").Raw
	}
	// Two of them fit, and the third has to wait.
	var requests sync.WaitGroup
	for range 3 {
		requests.Go(func() { contains(t, askLarge("/v", "slow"), `"allowed":true`) })
	}
	kite.WaitCount("slow has begun", 2)
	contains(t, s.ask("/v", "small").Raw, `"allowed":true`)
	contains(t, askLarge("/v?timeout=200ms", "late"), `"uid":"u1"`, `"allowed":false`, "too many large requests")
	if begun := kite.Count("slow has begun"); begun != 2 {
		t.Errorf("%d large requests are in memory, want 2", begun)
	}
	write(t, kite.Dir, "open", "")
	requests.Wait()
}
