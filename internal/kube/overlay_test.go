package kube

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	clocktesting "k8s.io/utils/clock/testing"
)

// An overlayRig is an overlay over one object, whose watch and server a test sets by hand.
type overlayRig struct {
	overlay
	t     *testing.T
	clock *clocktesting.FakeClock

	watched, served               *Object
	watchedVersion, servedVersion string
	fetches                       int
	failure                       error
	duringFetch                   func()
}

var rigKey = Key{"ns", "a"}

// versionOf returns the rig's object at a version. "-7" is its absence at version 7.
func versionOf(step string) (*Object, string) {
	if version, absent := strings.CutPrefix(step, "-"); absent {
		return nil, version
	}
	return Parse(`{"metadata":{"namespace":"ns","name":"a","uid":"u","resourceVersion":"` + step + `"}}`), step
}

func (r *overlayRig) storedVersion() string { return r.watchedVersion }
func (r *overlayRig) stored(Key) *Object    { return r.watched }

func (r *overlayRig) storedIn(Scope) []*Object {
	if r.watched == nil {
		return nil
	}
	return []*Object{r.watched}
}

func (r *overlayRig) fetch(context.Context, Key) (*Object, string, error) {
	r.fetches++
	obj, version := r.served, r.servedVersion
	if r.duringFetch != nil {
		r.duringFetch()
	}
	return obj, version, r.failure
}

func newOverlayRig(t *testing.T) *overlayRig {
	r := &overlayRig{t: t, clock: clocktesting.NewFakeClock(time.Now())}
	r.overlay = overlay{source: r, clock: r.clock}
	return r
}

// run takes steps such as "wrote 2". read returns what a reader sees.
func (r *overlayRig) run(steps string, read func() *Object) {
	for step := range strings.SplitSeq(steps, ", ") {
		verb, argument, _ := strings.Cut(step, " ")
		obj, version := versionOf(argument)
		switch verb {
		case "listed":
			r.sawVersion(version)
			r.watched, r.watchedVersion = obj, version
		case "watched":
			change := Change{Old: r.watched, New: obj}
			r.watched, r.watchedVersion = obj, version
			r.delivered(change)
		case "server":
			r.served, r.servedVersion = obj, version
		case "wrote":
			r.wrote(rigKey, note{object: obj, version: version})
		case "scaled":
			r.wrote(rigKey, note{unsure: true, version: version})
		case "lost":
			r.doubt(rigKey)
		case "deleted":
			r.removed(rigKey)
		case "wait":
			pause, _ := time.ParseDuration(argument)
			r.clock.Step(pause)
		case "reads":
			got := "nothing"
			if obj := read(); obj != nil {
				got = obj.ResourceVersion
			}
			expect(r.t, step, got, argument)
		case "passed":
			expect(r.t, step, r.passed(version, rigKey), true)
		case "behind":
			expect(r.t, step, r.passed(version, rigKey), false)
		case "fetches":
			expect(r.t, step, r.fetches, argument)
		case "notes":
			expect(r.t, step, len(r.notes), argument)
		default:
			r.t.Fatalf("unknown step %q", step)
		}
	}
}

func (r *overlayRig) readByGet() *Object {
	obj, err := r.get(r.t.Context(), rigKey)
	must(r.t, err)
	return obj
}

func (r *overlayRig) readByList() *Object {
	objects, err := r.list(r.t.Context(), Scope{Namespace: "ns"})
	must(r.t, err)
	if len(objects) == 0 {
		return nil
	}
	expect(r.t, "objects", len(objects), 1)
	return objects[0]
}

func TestOverlay(t *testing.T) {
	for name, steps := range map[string]string{
		"a write shows until the watch has it": "listed 1, wrote 3, watched 2, reads 3, behind 3, watched 3, notes 0, passed 3, fetches 0",
		"a write shows however long it takes":  "listed 1, wrote 2, wait 24h, reads 2",
		"a list skips the write":               "listed 1, wrote 2, listed 10, reads 10, notes 0",
		"the watch is faster than the reply":   "listed 1, watched 3, wrote 2, notes 0, reads 3",
		"replies arrive out of order":          "listed 1, wrote 10, wrote 9, reads 10",
		"a write leaves the selection":         "listed 1, wrote -2, reads nothing, watched -2, notes 0, fetches 0",
		"a lost reply is looked up once":       "listed 1, lost, server 2, reads 2, reads 2, fetches 1",
		"a lost write had no effect":           "listed 1, lost, server 1, reads 1, notes 0",
		"a reply does not settle a lost one":   "listed 1, lost, wrote 2, server 3, reads 3",
		"a subresource's reply is looked up":   "listed 1, scaled 2, server 2, reads 2, fetches 1",
		"unless the watch has it":              "listed 1, scaled 2, watched 2, reads 2, fetches 0",
		"a deletion is looked up":              "listed 1, deleted, server -2, reads nothing, fetches 1",
		"the watch shows a deletion":           "listed 1, deleted, watched -2, reads nothing, fetches 0",
		"a deletion of nothing":                "listed -1, deleted, notes 0",
		"a deletion of what is not shown yet":  "listed -1, scaled 2, deleted, server -3, watched 2, reads nothing",

		"no order: the watch shows the write":   "listed a, wrote b, behind b, watched b, watched c, passed b, reads c, fetches 0",
		"no order: the watch is behind":         "listed a, wrote c, server c, watched b, reads c, watched c, notes 0",
		"no order: a list skips the write":      "listed a, wrote b, server c, listed c, reads c, reads c, fetches 1, notes 0",
		"no order: the watch is faster":         "listed a, watched b, watched c, wrote b, server c, reads c, notes 0",
		"no order: a write changes nothing":     "listed a, wrote a, notes 0",
		"no order: replies arrive out of order": "listed a, wrote c, wrote b, server c, watched b, reads c",
		"no order: the server moves on":         "listed a, wrote b, server b, reads b, server c, reads c",
		"no order: a deletion":                  "listed a, deleted, server -b, reads nothing, watched -b, notes 0",
		"no order: only objects lack it":        "listed 1, wrote b, server c, watched c, reads c",
		"no order: only the watch shows that":   "listed 1, lost, server -2, reads nothing, watched c, server c, reads c",
		"no order: an unread note ends":         "listed a, wrote b, listed c, wait 4m, behind b, wait 1m, passed b, notes 0",
	} {
		t.Run(name, func(t *testing.T) {
			byGet, byList := newOverlayRig(t), newOverlayRig(t)
			byGet.run(steps, byGet.readByGet)
			byList.run(steps, byList.readByList)
		})
	}
}

func TestOverlayKeepsAWriteMadeDuringAFetch(t *testing.T) {
	r := newOverlayRig(t)
	r.duringFetch = func() { r.run("server 3, wrote 3", nil) }
	r.run("listed 1, lost, server 2, reads 2", r.readByGet)
	r.duringFetch = nil
	r.run("reads 3", r.readByGet)
}

func TestOverlayReportsAFailedFetch(t *testing.T) {
	r := newOverlayRig(t)
	r.run("listed 1, lost, server 2", nil)
	r.failure = errors.New("down")
	_, err := r.get(t.Context(), rigKey)
	expect(t, "get", err, "down")
	_, err = r.list(t.Context(), Scope{})
	expect(t, "list", err, "down")
	r.failure = nil
	r.run("reads 2", r.readByGet)
}

func TestOverlayDropsUnreadNotes(t *testing.T) {
	for _, prefix := range []string{"", "etag-"} {
		r := newOverlayRig(t)
		for i := 1; i <= 1000; i++ {
			obj, version := versionOf(fmt.Sprint(prefix, i))
			r.wrote(Key{Name: version}, note{object: obj, version: version})
			r.watchedVersion = version
			r.clock.Step(time.Minute)
		}
		if len(r.notes) > 30 {
			t.Errorf("versions like %s1 left %d notes", prefix, len(r.notes))
		}
	}
}

func TestVersionOrder(t *testing.T) {
	for _, c := range []struct {
		a, b         string
		newer, older bool
	}{
		{"10", "9", true, false}, {"9", "10", false, true}, {"9", "9", false, false},
		{"x", "y", true, false}, {"y", "x", true, false}, {"x", "x", false, false},
		{"1", "", true, false}, {"", "1", false, false}, {"", "", false, false},
	} {
		expect(t, "Newer "+c.a+","+c.b, Newer(c.a, c.b), c.newer)
		expect(t, "Older "+c.a+","+c.b, Older(c.a, c.b), c.older)
	}
}
