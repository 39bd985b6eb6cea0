// Command bench runs the same jobs as a kite script and as a controller-runtime
// program on real API servers, checks what each run did, and compares them round by round.
// It reads /proc, so it needs Linux. `make bench` builds and runs it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A bench holds the settings of one invocation, and the samples of the running job.
type bench struct {
	kite, peer string
	scale      float64
	rounds     int
	churn      time.Duration
	server     string // its version
	samples    map[string][]float64
}

var jobs = map[string]func(*bench, context.Context) error{
	"pods":     (*bench).pods,
	"patch":    (*bench).patch,
	"operator": (*bench).operator,
	"latency":  (*bench).latency,
	"secret":   (*bench).secret,
	"workers":  (*bench).workers,
	"churn":    (*bench).churnSites,
	"bulky":    (*bench).bulkySecrets,
	"squares":  (*bench).squares,
	"webhook":  (*bench).webhook,
	"budget":   (*bench).budget,
	"limit":    (*bench).podLimit,
	"shards":   (*bench).shards,
	"traffic":  (*bench).traffic,
}

func main() {
	log.SetFlags(log.Ltime)
	b := new(bench)
	flag.StringVar(&b.kite, "kite", "bin/kite", "the kite `program`")
	flag.StringVar(&b.peer, "peer", "bin/peer", "the controller-runtime `program`")
	flag.Float64Var(&b.scale, "scale", 1, "multiply every job's size by this `factor`")
	flag.IntVar(&b.rounds, "rounds", 5, "how often to run each job with each program")
	flag.DurationVar(&b.churn, "churn", 10*time.Minute, "how long the churn job lasts")
	names := flag.String("jobs", "pods,patch,operator,latency,secret,bulky,squares,budget,webhook,workers",
		"the jobs to run, separated by commas: those of the default, churn, limit, shards, traffic, or none")
	root := flag.String("publish", "", "store the results in the repository at this `folder`, and rewrite the figures in its docs")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := b.run(ctx, strings.Split(*names, ","), *root); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run(ctx context.Context, names []string, root string) error {
	names = slices.DeleteFunc(names, func(name string) bool { return name == "none" })
	for _, name := range names {
		if jobs[name] == nil {
			return fmt.Errorf("no job is named %q; there are %s", name, strings.Join(slices.Sorted(maps.Keys(jobs)), ", "))
		}
	}
	if b.rounds < 1 || b.scale < 0.01 || flag.NArg() > 0 {
		return errors.New("-rounds must be at least 1 and -scale at least 0.01, and there are no arguments but flags")
	}
	all, err := loadResults(root)
	if err != nil {
		return err
	}
	// This shows a wrong folder now, and not after the first job.
	if err := all.publish(root); err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", "kite-bench-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	if err := errors.Join(install(&b.kite, filepath.Join(folder, "kite")), install(&b.peer, filepath.Join(folder, "peer"))); err != nil {
		return err
	}
	for _, name := range names {
		b.samples = map[string][]float64{}
		began := time.Now()
		log.Printf("job %s", name)
		if err := jobs[name](b, ctx); err != nil {
			return fmt.Errorf("job %s: %w", name, err)
		}
		if all[name], err = b.result(ctx, began); err != nil {
			return err
		}
		// A later job's failure then loses nothing.
		if err := all.publish(root); err != nil {
			return err
		}
	}
	fmt.Print(all.tables())
	return nil
}

// size scales a job's full size.
func (b *bench) size(full int) int { return max(1, int(float64(full)*b.scale)) }

// record adds samples, each under "prefix/its name".
func (b *bench) record(prefix string, s sample) {
	var shown strings.Builder
	for _, name := range slices.Sorted(maps.Keys(s)) {
		b.samples[prefix+"/"+name] = append(b.samples[prefix+"/"+name], s[name])
		fmt.Fprintf(&shown, " %s=%.5g", name, s[name])
	}
	log.Printf("  %s:%s", prefix, &shown)
}

// A side is one of the programs that are compared.
type side string

const (
	kite side = "kite"
	peer side = "peer"
	// trimmingPeer drops the fields of a Pod that it does not read.
	trimmingPeer side = "trimming-peer"
)

// alternate calls run for each choice in each round, and reverses their order
// from round to round, so that drift in the machine or the server favours none.
func alternate[T any](rounds int, choices []T, run func(T) error) error {
	choices = slices.Clone(choices)
	for range rounds {
		for _, choice := range choices {
			if err := run(choice); err != nil {
				return fmt.Errorf("%v: %w", choice, err)
			}
		}
		slices.Reverse(choices)
	}
	return nil
}

// compare records run's sample for each of the sides, under "name/side".
func (b *bench) compare(name string, sides []side, run func(side) (sample, error)) error {
	return alternate(b.rounds, sides, func(who side) error {
		s, err := run(who)
		if err == nil {
			b.record(name+"/"+string(who), s)
		}
		return err
	})
}

var both, kiteAlone = []side{kite, peer}, []side{kite}

// A stage is one size of a job. Only the sizes that are compared need the peer.
type stage struct {
	name  string
	size  int
	sides []side
}

func (b *bench) stages(full int) []stage {
	return []stage{{"tenth", b.size(full / 10), kiteAlone}, {"full", b.size(full), both}}
}
