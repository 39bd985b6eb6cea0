package kube

import (
	"bytes"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

var spellings = map[string]func(int) string{
	"numeric": strconv.Itoa,
	"opaque":  func(n int) string { return fmt.Sprint("etag-", n) },
	"absent":  func(int) string { return "" },
}

func syncedCache(t *testing.T, c *Client, res *Resource) *Cache {
	cache, err := c.Watch(Query{Resource: res})
	must(t, err)
	must(t, cache.WaitSynced(t.Context()))
	return cache
}

func writeGauge(t *testing.T, c *Client, name, value string) *Object {
	reply, err := c.Write(t.Context(), Write{Verb: MergePatch, Resource: gauges(), Key: Key{Name: name}, Body: `{"value":"` + value + `"}`})
	must(t, err)
	return reply
}

func expectGauge(t *testing.T, cache *Cache, name, want string) {
	t.Helper()
	synctest.Wait()
	obj, err := cache.Get(t.Context(), Key{Name: name})
	must(t, err)
	expect(t, "Get", obj.Get("value"), want)
	all, err := cache.List(t.Context(), "")
	must(t, err)
	expect(t, "List", all[0].Get("value"), want)
}

func TestCacheFollowsTheServerAfterAnOwnWrite(t *testing.T) {
	for name, version := range spellings {
		t.Run(name+" versions", func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				api := newAggregatedAPI(version)
				api.set("a", "first")
				c := clientOf(t, api.serve)
				defer c.Close()
				cache := syncedCache(t, c, gauges())

				own := writeGauge(t, c, "a", "ours")
				expectGauge(t, cache, "a", "ours")
				passed, _ := cache.Passed(own.ResourceVersion, own.Key)
				expect(t, "passed before the watch shows anything", passed, false)

				// The watch skips our version, as it does when it has to list again.
				api.events <- api.set("a", "theirs")
				expectGauge(t, cache, "a", "theirs")
				passed, _ = cache.Passed(own.ResourceVersion, own.Key)
				expect(t, "passed", passed, true)

				before := api.lists()
				api.events <- api.set("a", "later")
				expectGauge(t, cache, "a", "later")
				expect(t, "requests once the watch has caught up", api.lists()-before, 0)
			})
		})
	}
}

func TestKindWithoutWatchIsPolled(t *testing.T) {
	for name, version := range spellings {
		t.Run(name+" versions", func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				api := newAggregatedAPI(version)
				api.events = nil
				api.set("a", "1")
				api.set("b", "1")
				var log bytes.Buffer
				c := clientOf(t, api.serve)
				c.options.Log = slog.New(slog.NewTextHandler(&log, nil))
				defer c.Close()
				cache := syncedCache(t, c, gauges("get", "list"))
				changes := make(chan string, 100)
				cache.Subscribe(func(change Change) {
					switch {
					case change.Old == nil:
						changes <- "+" + change.New.Name
					case change.New == nil:
						changes <- "-" + change.Old.Name
					case Newer(change.New.ResourceVersion, change.Old.ResourceVersion):
						changes <- change.New.Name + "=" + change.New.Get("value").Str
					default:
						changes <- "a change with no new version"
					}
				})
				after := func(wait time.Duration) (seen []string) {
					time.Sleep(wait)
					for synctest.Wait(); len(changes) > 0; {
						seen = append(seen, <-changes)
					}
					return seen
				}
				expect(t, "initial objects", len(after(0)), 2)
				expect(t, "changes while nothing changes", after(time.Hour), "[]")
				expect(t, "problem", cache.Problem(), nil)
				expect(t, "lists in an hour", api.lists(), 361)

				api.set("a", "2")
				api.set("b", "")
				api.set("c", "1")
				expect(t, "changes", after(10*time.Second), "[a=2 +c -b]")

				api.setDown(true)
				expect(t, "changes during an outage", after(time.Minute), "[]")
				expect(t, "the outage is a problem", apierrors.IsServiceUnavailable(cache.Problem()), true)
				api.setDown(false)
				expect(t, "changes after it", after(10*time.Second), "[]")
				expect(t, "problem after it", cache.Problem(), nil)

				writeGauge(t, c, "a", "ours")
				expectGauge(t, cache, "a", "ours")
				api.set("a", "theirs")
				expect(t, "changes after an own write", after(10*time.Second), "[a=theirs]")
				expectGauge(t, cache, "a", "theirs")

				cache.Release()
				syncedCache(t, c, gauges("get", "list"))
				expect(t, "log lines", strings.Count(log.String(), "cannot be watched"), 1)
			})
		})
	}
}

func TestKindWithoutListIsAProblem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := clientOf(t, newAggregatedAPI(strconv.Itoa).serve)
		defer c.Close()
		cache, err := c.Watch(Query{Resource: gauges("create")})
		must(t, err)
		if err := cache.WaitSynced(t.Context()); !apierrors.IsMethodNotSupported(err) {
			t.Errorf("got %v", err)
		}
	})
}

// synctest.Test fails unless every goroutine has ended.
func TestCachesLeaveNoGoroutine(t *testing.T) {
	for how, stop := range map[string]func(*Cache){"released": (*Cache).Release, "closed": func(cache *Cache) { cache.client.Close() }} {
		for kind, res := range map[string]*Resource{"watched": gauges(), "polled": gauges("list"), "failing": gauges("get")} {
			t.Run(kind+" and "+how, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					api := newAggregatedAPI(strconv.Itoa)
					api.set("a", "1")
					cache, err := clientOf(t, api.serve).Watch(Query{Resource: res})
					must(t, err)
					cache.Subscribe(func(Change) {})
					time.Sleep(time.Minute)
					stop(cache)
					synctest.Wait()
					before := api.lists()
					time.Sleep(time.Hour)
					expect(t, "requests after the end", api.lists()-before, 0)
				})
			})
		}
	}
}
