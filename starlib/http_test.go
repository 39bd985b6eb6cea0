package starlib_test

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"go.starlark.net/starlark"
	certutil "k8s.io/client-go/util/cert"

	"kite/internal/base/hosts"
	"kite/internal/testing/scripttest"
	"kite/runtime"
	"kite/starlib"
)

// An api is a mock whose answers the request chooses:
//
//	?to=URL&status=307     redirects
//	?codes=429,200&wait=2  answers with these in turn, and Retry-After; "cut" drops the connection
//	/token                 gives the next token, to the secret "s3cret+1" in a header or "in-the-form" in the body
//	?accept=TOKEN          refuses any other token
//
// The body repeats the request. /count gives the number of earlier requests.
type api struct {
	mu               sync.Mutex
	requests, tokens int
	turns            map[string]int
}

func (a *api) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if r.URL.Path == "/count" {
		_, _ = fmt.Fprint(w, a.requests)
		return
	}
	a.requests++
	query, status := r.URL.Query(), http.StatusOK
	w.Header().Set("Content-Type", "application/json")
	if query.Has("to") {
		status, _ = strconv.Atoi(query.Get("status"))
		http.Redirect(w, r, query.Get("to"), status)
		return
	}
	if codes := strings.Split(query.Get("codes"), ","); query.Has("codes") {
		code := codes[min(a.turns[r.Method+r.RequestURI], len(codes)-1)]
		a.turns[r.Method+r.RequestURI]++
		if code == "cut" {
			w.(http.Flusher).Flush()
			panic(http.ErrAbortHandler)
		}
		status, _ = strconv.Atoi(code)
		w.Header()["Retry-After"] = query["wait"]
	}
	if query.Has("accept") && r.Header.Get("Authorization") != "Bearer "+query.Get("accept") {
		status = http.StatusUnauthorized
	}
	if r.URL.Path == "/token" && status == http.StatusOK {
		a.grant(w, r)
		return
	}
	w.WriteHeader(status)
	echo := struct {
		URI, Body, Peer string
		Headers         http.Header
	}{URI: r.RequestURI, Headers: r.Header}
	body, _ := io.ReadAll(r.Body)
	if echo.Body = string(body); r.TLS != nil && len(r.TLS.PeerCertificates) > 0 {
		echo.Peer = r.TLS.PeerCertificates[0].Subject.CommonName
	}
	_ = json.NewEncoder(w).Encode(echo)
}

func (a *api) grant(w http.ResponseWriter, r *http.Request) {
	if _, secret, _ := r.BasicAuth(); secret != "s3cret%2B1" && r.PostFormValue("client_secret") != "in-the-form" {
		http.Error(w, "refused "+secret+" in "+r.Header.Get("Authorization"), http.StatusUnauthorized)
		return
	}
	a.tokens++
	_, _ = fmt.Fprintf(w, `{"access_token":"t0ken-%d%s%s","expires_in":600}`, a.tokens, r.PostFormValue("scope"), r.PostFormValue("audience"))
}

// A fastClock moves only by pauses, which take no real time.
type fastClock struct{ now time.Time }

func (c *fastClock) Now() time.Time               { return c.now }
func (c *fastClock) Transport() http.RoundTripper { return nil }

func (c *fastClock) Pause(d time.Duration) time.Duration {
	c.now = c.now.Add(d)
	return 0
}

var serverIdentity, clientIdentity = identity("127.0.0.1"), identity("me")

// identity gives the PEM of a certificate with its CA, and of its key.
func identity(name string) func() (chain, key []byte) {
	return sync.OnceValues(func() ([]byte, []byte) {
		chain, key, err := certutil.GenerateSelfSignedCertKey(name, nil, nil)
		if err != nil {
			panic(err)
		}
		return chain, key
	})
}

// apiConfig gives a script two plain servers of its own and two under one CA, and a certificate for itself.
func apiConfig(t *testing.T, options runtime.Options, narrowed bool) scripttest.Config {
	pair, err := tls.X509KeyPair(serverIdentity())
	if err != nil {
		t.Fatal(err)
	}
	ca, _ := serverIdentity()
	cert, key := clientIdentity()
	globals := starlark.StringDict{"ca": starlark.String(ca), "cert": starlark.String(cert), "key": starlark.Bytes(key)}
	for _, name := range []string{"home", "other", "secure", "secure_other"} {
		server := httptest.NewUnstartedServer(&api{turns: map[string]int{}})
		server.Config.ErrorLog = log.New(io.Discard, "", 0)
		if strings.HasPrefix(name, "secure") {
			server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequestClientCert}
			server.StartTLS()
		} else {
			server.Start()
		}
		t.Cleanup(server.Close)
		globals[name] = starlark.String(server.URL)
		if narrowed && name == "home" {
			options.AllowedHosts = hosts.List{server.Listener.Addr().String()}
		}
	}
	options.Permissions, options.Surroundings = runtime.Net, &fastClock{time.Now()}
	return scripttest.Config{Options: options, Modules: func(*testing.T) []*runtime.Module {
		ungoverned := &runtime.Builtin{Name: "ungoverned", Needs: runtime.Net, Run: func(*runtime.Call) (starlark.Value, error) { return nil, nil }}
		return append(starlib.Modules(), &runtime.Module{Values: globals, Builtins: []*runtime.Builtin{ungoverned}})
	}}
}

func TestHTTP(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("testdata/http/requests.star")
	if err != nil {
		t.Fatal(err)
	}
	// Each script has its own clock and servers. The blank lines keep its line numbers.
	lines := 0
	for part := range strings.SplitSeq("\n"+string(text), "\n--- ") {
		if title, script, found := strings.Cut(part, "\n"); found {
			padded := strings.Repeat("\n", lines+1) + script
			lines += strings.Count(part, "\n") + 1
			t.Run(title, func(t *testing.T) {
				scripttest.RunText(t, "requests.star", padded, apiConfig(t, runtime.Options{}, false))
			})
		}
	}
}

func TestAllowedHosts(t *testing.T) {
	t.Parallel()
	const script = `
login = {"token_url": other + "/token", "client_id": "me", "client_secret": "s3cret+1"}
assert.eq(http.get(home).status_code, 200)
start = time.now()
for result in [
    http.try_get(other), http.try_post(other), http.url(other).try_delete(), http.client(other).try_get(),
    http.try_get(home, params = {"to": other, "status": 302}), http.client(home, oauth2 = login).try_get(),
]:
    assert.eq(result.reason, "PermissionDenied")
    assert.contains(result.error, other.removeprefix("http://") + " is not among the hosts of --allow-net")
assert.eq(time.now(), start)  # none was retried
assert.fails(ungoverned, "cannot be held to some hosts")`
	for _, dryRun := range []bool{false, true} {
		scripttest.RunText(t, "x.star", script, apiConfig(t, runtime.Options{DryRun: dryRun}, true))
	}
}

func TestDryRunSurvivesReadingTheReply(t *testing.T) {
	t.Parallel()
	scripttest.RunText(t, "x.star", `
api = http.client(home, oauth2 = {"token_url": home + "/token", "client_id": "me", "client_secret": "s3cret+1"})
reply = api.post("/a", {}).raise_for_status().json()
id = reply["items"][0]["id"]
assert.eq([str(id), "id " + id, id + "!", "%s" % id], [text % "(unknown in a dry run)" for text in ["%s", "id %s", "%s!", "%s"]])
assert.eq(json.encode({"id": id}), '{"id":"(unknown in a dry run)"}')
assert.eq([reply.get("error"), reply.get("count", 0), "error" in reply, list(reply["items"]), bool(reply["ok"])], [None, 0, False, [], True])
assert.eq(dig(reply, "a.b"), id)
api.put("/a/" + http.escape(id), params = {"id": id})
http.post(home).json()
assert.eq(http.get(home + "/count").json(), 0)
assert.eq(api.get().json()["Headers"]["Authorization"], ["Bearer t0ken-1"])
`, apiConfig(t, runtime.Options{DryRun: true}, false))
}
