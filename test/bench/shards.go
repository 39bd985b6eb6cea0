package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"

	"kite/internal/localcluster"
)

// shardRanges is the script's shards=.
const shardRanges = 6

// shards has one replica, and then three, poll more Sites than they can keep up with.
func (b *bench) shards(ctx context.Context) error {
	size := b.size(3000)
	return b.withSites(ctx, size, func(c *cluster) error {
		changes, err := follow(ctx, c.sites(), "")
		if err != nil {
			return err
		}
		defer changes.Stop()
		command := []string{"sharded"}
		_, err = b.withReplicas(ctx, c, command, 3, nil, func(ctx context.Context, _ []replica) (sample, error) {
			return sample{}, until(ctx, changes, size, func(site *unstructured.Unstructured) bool { return readiness(site) == "True" })
		})
		if err != nil {
			return err
		}
		return alternate(b.rounds, []int{1, 3}, func(count int) error {
			s, err := b.withReplicas(ctx, c, command, count, nil, func(ctx context.Context, all []replica) (sample, error) { return shareOut(ctx, all, size) })
			if err == nil {
				b.record(strconv.Itoa(count)+"/kite", s)
			}
			return err
		})
	})
}

type replica struct {
	*process
	address string
}

// withReplicas starts more of them until there are count. command is a script's name and its flags.
func (b *bench) withReplicas(
	ctx context.Context, c *cluster, command []string, count int, started []replica, use func(context.Context, []replica) (sample, error),
) (sample, error) {
	if len(started) == count {
		return use(ctx, started)
	}
	port, err := localcluster.FreePort()
	if err != nil {
		return nil, err
	}
	address := fmt.Sprint("127.0.0.1:", port)
	return b.measure(ctx, c, kite, command[0], func(ctx context.Context, p *process) (sample, error) {
		return b.withReplicas(ctx, c, command, count, append(started, replica{p, address}), use)
	}, append([]string{"--health-address=" + address}, command[1:]...)...)
}

// awaitShares waits until the replicas have equal parts of that many caches, which hold that many objects. It returns each one's bytes.
func awaitShares(ctx context.Context, all []replica, caches, objects int) (bytes []int, err error) {
	err = wait.PollUntilContextCancel(ctx, 200*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		cached := 0
		bytes = make([]int, len(all))
		for i, r := range all {
			var reports []struct {
				Caches []struct{ Objects, Bytes int }
			}
			text, _ := fetch(ctx, "http://"+r.address+"/debug/controllers") // it may not listen yet
			if json.Unmarshal(text, &reports) != nil || len(reports) != 1 || len(reports[0].Caches) != caches/len(all) {
				return false, nil
			}
			for _, cache := range reports[0].Caches {
				cached, bytes[i] = cached+cache.Objects, bytes[i]+cache.Bytes
			}
		}
		return cached == objects, nil
	})
	return bytes, err
}

// shareOut returns the largest cache, and the passes of all replicas in a second.
func shareOut(ctx context.Context, all []replica, size int) (sample, error) {
	// Each range has a cache of parents, and one of children.
	bytes, err := awaitShares(ctx, all, 2*shardRanges, 2*size)
	if err != nil {
		return nil, err
	}
	total := func() (sum float64) {
		for _, r := range all {
			count, failure := passes(ctx, r.address)
			sum, err = sum+count, errors.Join(err, failure)
		}
		return sum
	}
	before, began := total(), time.Now()
	time.Sleep(5 * time.Second)
	return sample{"size": float64(size), "cached": float64(slices.Max(bytes)), rate: (total() - before) / time.Since(began).Seconds()}, err
}
