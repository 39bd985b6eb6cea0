package control_test

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"kite/internal/kube"
	"kite/internal/testing/testenv"
)

var (
	seeds     = flag.Int("seeds", 4, "how many seeds TestModel runs")
	firstSeed = flag.Int("first-seed", 1, "the first of them")
)

// A seed fixes the steps. How they interleave with the operator's work is up to the scheduler.
func TestModel(t *testing.T) {
	env := testenv.New(t)
	installSites(t, env)
	t.Parallel()
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			// The namespaces are deleted together at the end, which leaves the cores to the seeds.
			c := &chaos{model: newModel(t, env.For(t).NewNamespace()), dice: rand.New(rand.NewPCG(uint64(seed), 0))}
			t.Cleanup(func() {
				if t.Failed() {
					t.Logf("steps:\n%s\nseed %d failed; repeat it with: make soak SEEDS=1 FIRST_SEED=%[2]d", strings.Join(c.history, "\n"), seed)
				}
			})
			c.run()
		})
	}
}

// A chaos is a model that changes at random.
type chaos struct {
	*model
	dice    *rand.Rand
	history []string
	tap     watchTap
	// faults are dealt to the next requests.
	faults chan func(*testenv.Exchange)
	// order keeps a write whose sender has gone from landing after a later one.
	order  sync.Mutex
	writes atomic.Int64
	breaks int
	nudges int
	killed bool
}

var (
	siteNames = []string{"p", "q", "r"}
	allParts  = []string{"ConfigMap/a", "ConfigMap/b", "Secret/a", "Secret/b"}
	watched   = []string{"sites", "configmaps", "secrets"}
)

// takenPart is a child whose name a foreign object has.
const takenPart = "ConfigMap/taken"

func (c *chaos) run() {
	const steps = 40
	c.collected, c.faults = true, make(chan func(*testenv.Exchange), 8)
	c.tap.inStream = c.dice.IntN(2) == 0
	c.proxy.SetHook(c.hook)
	for _, name := range siteNames {
		c.foreign[childOf(name, takenPart)] = c.Apply(configMap(name+"-taken", "")).Str("metadata.resourceVersion")
	}
	c.start()
	for range steps {
		c.step()
		// Letting the operator get anywhere from nowhere to done varies the interleaving.
		time.Sleep(time.Duration(c.dice.IntN(40)) * time.Millisecond)
	}
	c.heal()
	c.converge()

	// Passes that are under way may still write, but then there must be a round of none.
	testenv.Eventually(c.t, func() error {
		before := c.writes.Load()
		c.nudge()
		c.nudge()
		return testenv.Equal("writes in a round of passes", c.writes.Load()-before, 0)
	})
	c.kite.Stop()
	before := c.writes.Load()
	c.start()
	c.nudge()
	c.kite.Stop()
	expect(c.t, "writes after a restart", c.writes.Load()-before, 0)
	if err := c.differences(); err != nil {
		c.t.Error(err)
	}
}

func (c *chaos) hook(x *testenv.Exchange) {
	if x.Verb == "watch" || x.Resource == "" {
		c.tap.hook(x)
		return
	}
	if x.IsWrite() {
		c.writes.Add(1)
		x.Body()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(x.HTTP.Context()), testenv.Timeout)
		defer cancel()
		x.HTTP = x.HTTP.WithContext(ctx)
		c.order.Lock()
		defer c.order.Unlock()
	}
	select {
	case fault := <-c.faults:
		fault(x)
	default:
		x.Forward()
	}
}

func pick[T any](dice *rand.Rand, choices []T) T { return choices[dice.IntN(len(choices))] }

func (c *chaos) note(format string, args ...any) {
	c.history = append(c.history, time.Now().Format("15:04:05.000 ")+fmt.Sprintf(format, args...))
}

func (c *chaos) step() {
	name := pick(c.dice, siteNames)
	switch roll := c.dice.IntN(100); {
	case roll < 50:
		c.changeSite(name)
	case roll < 70:
		c.meddle(name)
	default:
		c.disturb()
	}
}

func (c *chaos) changeSite(name string) {
	parts := slices.DeleteFunc(slices.Clone(allParts), func(string) bool { return c.dice.IntN(2) == 0 })
	if c.dice.IntN(10) == 0 {
		parts = append(parts, takenPart)
	}
	switch s, roll := c.sites[name], c.dice.IntN(100); {
	case s == nil:
		c.note("create %s %v", name, parts)
		c.create(name, parts...)
	case s.deleted && s.held:
		c.note("take the foreign finalizer off %s", name)
		s.held = false
		c.save(name)
	case s.deleted:
		c.note("remake %s %v", name, parts)
		c.resume()
		c.WaitGone(c.crd.Name, name)
		c.create(name, parts...)
	case roll < 50:
		c.note("change %s %v", name, parts)
		c.change(name, parts...)
	case roll < 65:
		s.ignored = !s.ignored
		c.note("%s is ignored: %t", name, s.ignored)
		c.save(name)
	case roll < 75:
		s.held = !s.held
		c.note("%s has a foreign finalizer: %t", name, s.held)
		c.save(name)
	case roll < 92:
		c.note("delete %s", name)
		c.remove(name)
	default:
		c.note("remake %s by force %v", name, parts)
		c.abandoned[ledgerOf(name, s)] = true
		c.remove(name)
		c.tryPatch(c.crd.Name, name, "metadata: {finalizers: null}")
		c.create(name, parts...)
	}
}

// remove deletes between the operator's writes. The server looks for finalizers
// and deletes in two steps, and so overlooks one that is added in between.
func (c *chaos) remove(name string) {
	c.order.Lock()
	defer c.order.Unlock()
	c.model.remove(name)
}

func (c *chaos) tryPatch(kind, name, patch string) {
	if _, err := c.TryPatch(kind, name, patch); kube.IgnoreNotFound(err) != nil {
		c.t.Fatal(err)
	}
}

// meddle does what other people do to children, which may not exist just now.
func (c *chaos) meddle(name string) {
	kind, child, _ := strings.Cut(childOf(name, pick(c.dice, allParts)), "/")
	switch c.dice.IntN(4) {
	case 0:
		c.note("edit %s %s", kind, child)
		c.tryPatch(kind, child, "metadata: {annotations: {rev: wrong}}")
	case 1:
		c.note("label %s %s", kind, child)
		c.tryPatch(kind, child, fmt.Sprintf("metadata: {labels: {foreign: v%d}}", len(c.history)))
	case 2:
		c.note("delete %s %s", kind, child)
		c.deleteIfPresent(c.t, kind, child)
	default:
		lookalike := fmt.Sprint(name, "-lookalike-", len(c.history))
		c.note("make %s", lookalike)
		c.foreign["ConfigMap/"+lookalike] = c.Apply(configMap(lookalike, "", "labels: {kite/controller: script}",
			fmt.Sprintf("annotations: {kite/parent: %s/%s/%s}", c.crd.Name, c.Namespace, name))).Str("metadata.resourceVersion")
	}
}

func (c *chaos) disturb() {
	// Each break doubles the pause before a watch is tried again.
	const maxBreaks = 2
	resource := pick(c.dice, watched)
	switch roll := c.dice.IntN(100); {
	case roll < 45:
		name, n := pick(c.dice, slices.Sorted(maps.Keys(requestFaults))), 1+c.dice.IntN(3)
		c.note("fail %d requests: %s", n, name)
		for range n {
			select {
			case c.faults <- requestFaults[name]:
			default:
			}
		}
	case roll < 60:
		c.note("hold the events of %s", resource)
		c.tap.gate(resource).Close()
	case roll < 70 && c.breaks < maxBreaks:
		c.note("expire the watches")
		c.breaks++
		c.tap.expire(c.proxy, watched...)
	case roll < 75 && c.breaks < maxBreaks:
		c.note("reset the connections")
		c.breaks++
		c.proxy.ResetConnections()
	case roll < 87:
		c.note("kill kite")
		c.kite.Kill()
		c.killed = true
	default:
		c.note("resume")
		c.resume()
	}
}

// resume lets events through, and starts the operator if it was killed.
func (c *chaos) resume() {
	for _, resource := range watched {
		c.tap.gate(resource).Open()
	}
	if c.killed {
		c.killed = false
		// Those that piled up meanwhile would all hit the first list, and each doubles the pause before the next.
		c.keepFaults(3)
		c.start()
	}
}

// keepFaults drops all but n of the faults that are still to be dealt.
func (c *chaos) keepFaults(n int) {
	for len(c.faults) > n {
		select {
		case <-c.faults:
		default:
		}
	}
}

// heal ends all faults, and the wishes that cannot be met.
func (c *chaos) heal() {
	c.note("heal")
	c.keepFaults(0)
	c.resume()
	for _, name := range siteNames {
		if s := c.sites[name]; s != nil && s.active() && slices.Contains(s.parts, takenPart) {
			c.change(name, s.parts[:len(s.parts)-1]...)
		}
	}
}

// nudge waits for a new pass over each site to begin.
func (c *chaos) nudge() {
	c.nudges++
	for name, s := range c.sites {
		if s.active() {
			c.edit(name, fmt.Sprintf("metadata: {annotations: {nudge: n%d}}", c.nudges))
			c.kite.WaitOutput(fmt.Sprintf("pass %s n%d\n", name, c.nudges))
		}
	}
}
