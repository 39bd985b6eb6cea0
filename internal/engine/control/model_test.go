package control_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"kite/internal/testing/testenv"
)

var (
	seeds     = flag.Int("seeds", 5, "how many seeds TestModel runs")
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
			c.run(seed)
		})
	}
}

// A chaos is a model that changes at random.
type chaos struct {
	*model
	dice    *rand.Rand
	history []string
	// running has the process of each script that was not killed.
	running map[string]*testenv.Process
	// replicas and stalled are the further ones of the main script, if it is sharded.
	sharded           bool
	replicas, stalled []*testenv.Process
	// looks says that the handlers read their children, and report what they saw.
	looks bool
	tap   watchTap
	// faults are dealt to the next requests.
	faults chan func(*testenv.Exchange)
	// order keeps a write whose sender has gone from landing after a later one.
	order  sync.Mutex
	writes atomic.Int64
	breaks int
	nudges int
}

var (
	siteNames = []string{"p", "q", "r"}
	watched   = []string{"sites", "pumps", "configmaps", "secrets"}
)

// takenPart is a child whose name a foreign object has.
const takenPart = "ConfigMap/taken"

// Any four seeds in a row have each mix of one or two scripts with handlers that do or do not look. Every fifth has shards.
func (c *chaos) run(seed int) {
	const steps = 40
	c.collected, c.faults, c.running = true, make(chan func(*testenv.Exchange), 8), map[string]*testenv.Process{}
	c.looks, c.sharded = seed%2 == 1, seed%5 == 0
	if seed%4 < 2 {
		c.scripts = append(c.scripts, "annex")
	}
	c.tap.inStream = c.dice.IntN(2) == 0
	c.proxy.SetHook(c.hook)
	past := c.recordPast()
	for _, name := range siteNames {
		c.foreign[childOf(name, takenPart)] = c.Apply(configMap(name+"-taken", "")).Str("metadata.resourceVersion")
	}
	c.resume()
	for range steps {
		c.step()
		// Letting the operator get anywhere from nowhere to done varies the interleaving.
		time.Sleep(time.Duration(c.dice.IntN(40)) * time.Millisecond)
	}
	c.heal()
	c.converge()
	c.wakeStalled()
	c.setPumps("False")
	c.converge()

	// Passes that are under way may still write, but then there must be a round of none.
	testenv.Eventually(c.t, func() error {
		before := c.writes.Load()
		c.nudge()
		c.nudge()
		return testenv.Equal("writes in a round of passes", c.writes.Load()-before, 0)
	})
	c.stopAll()
	before := c.writes.Load()
	c.resume()
	c.nudge()
	c.stopAll()
	expect(c.t, "writes after a restart", c.writes.Load()-before, 0)
	if err := errors.Join(c.differences(), past.untruths(c.scripts)); err != nil {
		c.t.Error(err)
	}
}

func pick[T any](dice *rand.Rand, choices []T) T { return choices[dice.IntN(len(choices))] }

func (c *chaos) note(format string, args ...any) {
	c.history = append(c.history, time.Now().Format("15:04:05.000 ")+fmt.Sprintf(format, args...))
}

func (c *chaos) step() {
	name := pick(c.dice, siteNames)
	switch roll := c.dice.IntN(100); {
	case c.sharded && roll%8 == 0:
		c.disturbReplicas()
	case roll < 48:
		c.changeSite(name)
	case roll < 70:
		c.meddle(name)
	case roll < 73:
		c.changeSelector()
	case roll < 75:
		c.tryMistypedSelector()
	default:
		c.disturb()
	}
}

const wideSelector, narrowSelector = "!ignored", "!ignored,!parked"

// flags are those of one script.
func (c *chaos) flags(script string) []string {
	selector, other := wideSelector, narrowSelector
	if c.narrow {
		selector, other = other, selector
	}
	return []string{"--var=name=" + script, fmt.Sprint("--var=look=", c.looks), "--var=labels=" + selector, fmt.Sprintf("--var=from=[%q]", other)}
}

// resume lets events through, and starts the scripts that do not run.
func (c *chaos) resume() {
	for _, resource := range watched {
		c.tap.gate(resource).Open()
	}
	for _, script := range c.scripts {
		if c.running[script] != nil {
			continue
		}
		// Those that piled up meanwhile would all hit the first list, and each doubles the pause before the next.
		c.keepFaults(3)
		if c.isSharded(script) {
			c.running[script] = c.startReplica()
		} else {
			c.running[script] = c.runVia(c.proxy, siteOperator, c.flags(script)...)
		}
	}
}

func (c *chaos) kill(script string) {
	if kite := c.running[script]; kite != nil {
		kite.Kill()
		delete(c.running, script)
	}
}

func (c *chaos) stopAll() {
	for _, kite := range c.running {
		kite.Stop()
	}
	for _, kite := range c.replicas {
		kite.Stop()
	}
	clear(c.running)
	c.replicas = nil
}

// changeSelector rolls out a release that selects more or less, and says so by release_from.
func (c *chaos) changeSelector() {
	c.narrow = !c.narrow
	c.note("the selector is narrow: %t", c.narrow)
	for _, script := range c.scripts {
		c.kill(script)
	}
	c.killReplicas()
	c.resume()
}

// tryMistypedSelector runs a release that selects nothing by mistake.
func (c *chaos) tryMistypedSelector() {
	script := pick(c.dice, c.scripts)
	c.note("run %s with a mistyped selector", script)
	expectRequests(c.t, c.once(0, siteOperator, "--var=name="+script, "--var=labels=ingored").Requests().Writes(), 0)
}

// heal ends all faults, and the wishes that cannot be met.
func (c *chaos) heal() {
	c.note("heal")
	c.keepFaults(0)
	c.resume()
	for _, name := range siteNames {
		if s := c.sites[name]; s != nil && !s.deleted && slices.Contains(s.parts, takenPart) {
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
			for script := range c.running {
				c.awaitOutput(script, fmt.Sprintf("pass %s n%d\n", name, c.nudges))
			}
		}
	}
}
