package kube

import (
	"context"
	"errors"
	"net/http"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func kubeconfigWith(cluster, user string) string {
	return `
current-context: c
contexts: [{name: c, context: {cluster: edge, user: me}}]
clusters: [{name: edge, cluster: {server: "https://user:hidden@127.0.0.1:1/a,b/", ` + cluster + `}}]
users: [{name: me, user: {` + user + `}}]
`
}

func TestKubeconfigData(t *testing.T) {
	plain := kubeconfigWith("", "token: hidden")
	for data, want := range map[string]string{
		plain: "",
		"\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"):                                                 "",
		kubeconfigWith("certificate-authority: /ca", ""):                                                   `the cluster "edge" names a file in certificate-authority`,
		kubeconfigWith("", "exec: {command: hidden}"):                                                      `the user "me" runs a program`,
		kubeconfigWith("", "auth-provider: {name: oidc}"):                                                  "auth-provider",
		kubeconfigWith("", "tokenFile: /hidden"):                                                           "names a file in tokenFile",
		kubeconfigWith("", "client-certificate: /hidden"):                                                  "names a file in client-certificate",
		kubeconfigWith("", "client-key: /hidden"):                                                          "names a file in client-key",
		kubeconfigWith("", "token: {hidden: 1}"):                                                           "not a kubeconfig",
		plain + "\na: &a hidden" + strings.Repeat("x", 1<<19) + "\nb: [" + strings.Repeat("*a,", 40) + "]": "limit on nesting or aliases",
		"aGlkZGVu": "k8s.secret_text",
		strings.Replace(plain, "current-context: c", "", 1):   "pass context=",
		strings.Replace(plain, "context: c", "context: d", 1): "d",
		plain + "#" + strings.Repeat("x", maxKubeconfigData):  "limit of 1 MiB",
	} {
		var pool Pool
		client, err := pool.Client(Options{KubeconfigData: data})
		switch {
		case want == "" && (err != nil || client.Cluster() != "https://127.0.0.1:1/a%2Cb"):
			t.Errorf("%.200q: got %v, %v", data, client, err)
		case want != "" && (err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hidden")):
			t.Errorf("%.200q: got %v, want %q", data, err, want)
		}
		pool.Close()
	}
}

func TestPoolKeepsAClientWhileItIsUsed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var pool Pool
		defer pool.Close()
		get := func(token string) *Client {
			time.Sleep(time.Second)
			client, err := pool.Client(Options{KubeconfigData: kubeconfigWith("", "token: "+token)})
			if err != nil {
				t.Fatal(err)
			}
			return client
		}
		latestAfter := func(pause time.Duration, cluster string) string {
			time.Sleep(pause)
			runtime.GC()
			if client := pool.Latest(cluster); client != nil {
				return client.config.BearerToken
			}
			return ""
		}
		held := get("old")
		cluster := held.Cluster()
		if get("old") != held || get("new") == held {
			t.Error("a client is not reused for just the same credentials")
		}
		if got := latestAfter(poolPatience/2, cluster); got != "new" {
			t.Errorf("soon after its use, the latest is %q", got)
		}
		if got := latestAfter(poolPatience, cluster); got != "old" {
			t.Errorf("while only the old one is held, the latest is %q", got)
		}
		runtime.KeepAlive(held)
		if got := latestAfter(0, cluster); got != "" {
			t.Errorf("with none held, the latest is %q", got)
		}
	})
}

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestLostClusterHoldsUpOnlyTheFirstRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var silent atomic.Bool
		r := &reach{cluster: "https://edge", next: transportFunc(func(r *http.Request) (*http.Response, error) {
			delay, _ := time.ParseDuration(r.URL.Query().Get("delay"))
			if silent.Load() {
				delay = time.Hour
			}
			select {
			case <-time.After(delay):
				return &http.Response{StatusCode: http.StatusUnauthorized, Body: http.NoBody}, nil
			case <-r.Context().Done():
				return nil, errors.Join(r.Context().Err(), context.Cause(r.Context()))
			}
		})}
		check := func(what, delay string, times int, lost bool, want time.Duration) {
			t.Helper()
			began := time.Now()
			for range times {
				request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "https://edge/api?delay="+delay, nil)
				reply, err := r.RoundTrip(request)
				if err == nil {
					_ = reply.Body.Close()
				}
				if IsUnreachable(err) != lost {
					t.Fatalf("%s: got %v", what, err)
				}
			}
			if took := time.Since(began); took != want {
				t.Errorf("%s took %s, want %s", what, took, want)
			}
		}
		check("a slow reply", "1m", 1, false, time.Minute)
		silent.Store(true)
		check("the first request into silence", "0s", 1, true, suspiciouslySlow+probeTimeout)
		check("the next thousand", "0s", 1000, true, probeGrace)
		silent.Store(false)
		time.Sleep(probeTimeout)
		synctest.Wait()
		check("the first after its return", "0s", 1, false, 0)
	})
}
