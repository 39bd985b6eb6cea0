package kube

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestSilentRepliesAreGivenUp(t *testing.T) {
	requests := map[string]func(context.Context, *Client) error{
		"list": func(ctx context.Context, c *Client) error {
			_, err := c.List(ctx, Query{Resource: gauges()})
			return err
		},
		"log": func(ctx context.Context, c *Client) error {
			body, err := c.Open(ctx, nil, "/log")
			if err != nil {
				return err
			}
			defer func() { _ = body.Close() }()
			_, err = io.ReadAll(body)
			return err
		},
		"first list of a cache": func(ctx context.Context, c *Client) error {
			defer c.Close()
			cache, _ := c.Watch(Query{Resource: gauges()})
			return cache.WaitSynced(ctx)
		},
	}
	for name, request := range requests {
		for when, start := range map[string]string{"at once": "", "half way": `{"items":[{"metadata":{"name":"a"}},`} {
			t.Run(name+" stalls "+when, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					c := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
						if start != "" {
							say(w, start)
						}
						<-r.Context().Done()
					})
					ctx, cancel := context.WithTimeout(t.Context(), patience+time.Second)
					defer cancel()
					if err := request(ctx, c); err == nil || !strings.Contains(err.Error(), "no answer for 1m10s") {
						t.Errorf("got %v", err)
					}
				})
			})
		}
	}
}

func TestListSurvives(t *testing.T) {
	const a, b = `{"metadata":{"name":"a"}}`, `{"metadata":{"name":"b"}}`
	for name, handler := range map[string]http.HandlerFunc{
		"a slow reply": func(w http.ResponseWriter, _ *http.Request) {
			for _, part := range []string{`{"items":[`, a, ",", b, "]}"} {
				time.Sleep(patience - time.Second)
				say(w, part)
			}
		},
		"an expired continue token": func(w http.ResponseWriter, r *http.Request) {
			switch query := r.URL.Query(); {
			case query.Has("continue"):
				refuse(w, 410, "Expired")
			case query.Has("limit"):
				say(w, `{"metadata":{"continue":"more"},"items":[{"metadata":{"name":"since-deleted"}}]}`)
			default:
				say(w, `{"items":[`+a+","+b+"]}\n")
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				objects, err := clientOf(t, handler).List(t.Context(), Query{Resource: gauges()})
				must(t, err)
				var names []string
				for _, obj := range objects {
					names = append(names, obj.Name)
				}
				expect(t, "names", names, "[a b]")
			})
		})
	}
}

func TestPartOfAListIsAnError(t *testing.T) {
	for _, reply := range []string{"", `{"items":[{"metadata":{"name":"a"}}`, `{"items":[{"metadata":{"name":"a"}}],"metadata":{"conti`} {
		synctest.Test(t, func(t *testing.T) {
			c := clientOf(t, func(w http.ResponseWriter, _ *http.Request) { say(w, reply) })
			if objects, err := c.List(t.Context(), Query{Resource: gauges()}); err == nil {
				t.Errorf("%q gave %d objects and no error", reply, len(objects))
			}
		})
	}
}
