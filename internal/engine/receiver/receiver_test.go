package receiver_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"kite/internal/engine/admission"
	"kite/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// A site is a kite that serves receivers on loopback.
type site struct {
	*testenv.Process
	t               *testing.T
	address, scheme string
	client          *http.Client
}

// serve starts a script with start, which is testenv.Start for one that needs no cluster.
func serve(t *testing.T, start func(testenv.Command) *testenv.Process, command testenv.Command) site {
	address := fmt.Sprint("127.0.0.1:", testenv.FreePort(t))
	command.Args = append(command.Args, "--receiver-address", address)
	kite := start(command)
	kite.WaitCount("serving a receiver", strings.Count(command.Files["script.star"], "k8s.receiver("))
	return site{kite, t, address, "http", &http.Client{Transport: new(http.Transport)}}
}

func script(text string, args ...string) testenv.Command {
	return testenv.Command{Args: append([]string{"run", "script.star"}, args...), Files: map[string]string{"script.star": text}}
}

func serveAlone(t *testing.T, command testenv.Command) site {
	t.Parallel()
	return serve(t, func(c testenv.Command) *testenv.Process { return testenv.Start(t, c) }, command)
}

type reply struct {
	status int
	header http.Header
	body   string
}

// send takes headers as "Name: value".
func (s site) send(path string, body io.Reader, headers ...string) reply {
	s.t.Helper()
	request, err := http.NewRequest(http.MethodPost, s.scheme+"://"+s.address+path, body)
	if err != nil {
		s.t.Fatal(err)
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Add(name, value)
	}
	response, err := s.client.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	text, _ := io.ReadAll(response.Body)
	return reply{response.StatusCode, response.Header, string(text)}
}

func (s site) post(path, body string, headers ...string) reply {
	s.t.Helper()
	return s.send(path, strings.NewReader(body), headers...)
}

func (s site) expect(status int, path, body string, headers ...string) reply {
	s.t.Helper()
	got := s.post(path, body, headers...)
	if got.status != status {
		s.t.Errorf("%s with %q: got %d %q, want %d", path, headers, got.status, got.body, status)
	}
	return got
}

func digest(key, body string) []byte {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(body))
	return mac.Sum(nil)
}

func signed(key, body string) string {
	return "X-Hub-Signature-256: sha256=" + hex.EncodeToString(digest(key, body))
}

const bearer = "Authorization: Bearer "

func TestNoScriptCodeRunsWithoutProof(t *testing.T) {
	s := serveAlone(t, script(`
def handle(request):
    print("ran:", request.body, request.headers.get("authorization"))
k8s.receiver("/token", handle, token = ["old", "new\r\n"], block = False)
k8s.receiver("/signed", handle, hmac_key = "key\n", block = False)
k8s.receiver("/either", handle, token = "new", hmac_key = b"key", signature_header = "x-sig", block = False)
k8s.receiver("/open", handle, open = True)`))
	for path, proofs := range map[string][]string{
		"/token": {"X: y", bearer, bearer + "ne", bearer + "newer", bearer + "NEW", "Authorization: new", "Authorization: Basic new", signed("new", "no")},
		"/signed": {
			"X: y", bearer + "key", signed("other", "no"), signed("key", "another body"), signed("", "no"),
			signed("key", "no")[:40], signed("key", "no") + "00", "X-Hub-Signature-256: sha256=",
		},
		"/either": {bearer + "key", signed("key", "no")},
	} {
		for _, proof := range proofs {
			s.expect(http.StatusUnauthorized, path, "no", proof)
		}
	}
	if got := s.expect(http.StatusNotFound, "/other", "no"); strings.Contains(got.body, "/token") {
		t.Errorf("a stranger is told the paths: %s", got.body)
	}

	s.expect(http.StatusOK, "/token", "yes", bearer+"old")
	s.expect(http.StatusOK, "/token", "yes", "Authorization: bearer new")
	s.expect(http.StatusOK, "/signed", "yes", signed("key", "yes"))
	s.expect(http.StatusOK, "/signed", "yes", signed("key\n", "yes"))
	s.expect(http.StatusOK, "/either", "yes", bearer+"new")
	s.expect(http.StatusOK, "/either", "yes", "X-Sig: "+base64.StdEncoding.EncodeToString(digest("key", "yes")))
	s.expect(http.StatusOK, "/open", "yes")
	s.Stop()
	if want := strings.Repeat("ran: yes None\n", 7); s.Stdout() != want {
		t.Errorf("got the calls\n%swant\n%s", s.Stdout(), want)
	}
}

func TestReceiverThatCouldNotGuardDoesNotStart(t *testing.T) {
	t.Parallel()
	for arguments, want := range map[string]string{
		``:                                      "needs token= or hmac_key=; pass open=True",
		`token = None`:                          "needs token= or hmac_key=",
		`token = var_str("token", "")`:          "token: is empty, so anyone could call",
		`hmac_key = ["k", " \n"]`:               "hmac_key: is empty",
		`token = []`:                            "the list is empty",
		`token = "t", open = True`:              "would not be checked",
		`token = {"secret": "s"}`:               `want {"secret": NAME, "key": KEY}`,
		`token = "t", tls_cert = "c"`:           "needs both tls_cert= and tls_key=",
		`token = "t", rate = 0`:                 "requests a second",
		`token = "t", signature_header = "a b"`: "not the name of a header",
	} {
		kite := testenv.Start(t, script(`k8s.receiver("/", lambda r: None, `+arguments+`)`, "--receiver-address=127.0.0.1:0"))
		kite.WaitExit(1)
		kite.WaitOutput(want)
	}
}

func TestRequestsAndReplies(t *testing.T) {
	health := fmt.Sprint("127.0.0.1:", testenv.FreePort(t))
	s := serveAlone(t, script(`
def echo(r):
    return [r.method, r.path, r.headers["x-EVENT"], "x-event" in r.headers, r.query, r.query_all["a"], r.body, r.json()["n"]]
REPLIES = {"none": None, "code": 202, "text": (404, "who?"), "headers": (201, {}, {"location": "/x"}), "split": (200, "", {"a": "b\r\nc: d"}), "odd": 99}
k8s.receiver("/echo", echo, open = True, block = False)
k8s.receiver("/reply", lambda r: REPLIES[r.body], open = True, block = False)
k8s.receiver("/slow", lambda r: time.sleep("1h"), open = True, timeout = "50ms")`, "--health-address", health))
	got := s.expect(http.StatusOK, "/echo?a=1&a=%C3%A9&b", `{"n":7}`, "X-Event: push")
	if want := `["POST","/echo","push",true,{"a":"1","b":""},["1","é"],"{\"n\":7}",7]`; got.body != want || got.header.Get("Content-Type") != "application/json" {
		t.Errorf("got %v, want %s", got, want)
	}
	s.expect(http.StatusBadRequest, "/echo?a=1", `{"n":`, "X-Event: push")
	s.expect(http.StatusBadRequest, "/echo?a=%zz", `{}`)
	s.expect(http.StatusOK, "/reply", "none")
	s.expect(http.StatusAccepted, "/reply", "code")
	if got := s.expect(http.StatusNotFound, "/reply", "text"); got.body != "who?" {
		t.Errorf("got %v", got)
	}
	if got := s.expect(http.StatusCreated, "/reply", "headers"); got.header.Get("Location") != "/x" {
		t.Errorf("got %v", got)
	}
	for body, logged := range map[string]string{"split": "must be a string of one line", "odd": "want 200 to 599", "unknown": "not in dict"} {
		if got := s.expect(http.StatusInternalServerError, "/reply", body); strings.Contains(got.body, logged) {
			t.Errorf("the caller is told the error: %s", got.body)
		}
		s.WaitOutput(logged)
	}
	s.expect(http.StatusGatewayTimeout, "/slow", "")

	s.address = health
	testenv.Eventually(t, func() error {
		return testenv.Equal("counted", strings.Contains(s.post("/metrics", "").body, `kite_receiver_requests_total{code="500",receiver="/reply"} 3`), true)
	})
}

func TestAFailureIsNoSuccessToTheCaller(t *testing.T) {
	s := serveAlone(t, script(`
k8s.receiver("/tried", lambda r: json.try_decode(r.body), open = True, block = False)
k8s.receiver("/busy", lambda r: fail("no quota", retry_after = "1500ms"), open = True)`))
	s.expect(http.StatusOK, "/tried", "{}")
	s.expect(http.StatusInternalServerError, "/tried", "{")
	s.WaitOutput("returned a failure: json.decode")
	if got := s.expect(http.StatusServiceUnavailable, "/busy", ""); got.header.Get("Retry-After") != "2" || strings.Contains(got.body, "quota") {
		t.Errorf("got %v", got)
	}
}

func TestSizeAndRateAreLimited(t *testing.T) {
	s := serveAlone(t, script(`
k8s.receiver("/small", lambda r: print("ran", r.body), token = "t", max_body = 4, block = False)
k8s.receiver("/rare", lambda r: print("ran", r.body), token = "t", rate = 0.001)`))
	s.expect(http.StatusOK, "/small", "1234", bearer+"t")
	s.expect(http.StatusRequestEntityTooLarge, "/small", "12345", bearer+"t")
	if chunked := s.send("/small", io.MultiReader(strings.NewReader("12345")), bearer+"t"); chunked.status != http.StatusRequestEntityTooLarge {
		t.Errorf("a body of no stated length got %v", chunked)
	}
	s.expect(http.StatusRequestHeaderFieldsTooLarge, "/small", "", bearer+"t", "X: "+strings.Repeat("x", 80<<10))

	// Strangers have used up their own rate, and the caller's is untouched.
	s.expect(http.StatusUnauthorized, "/rare", "stranger")
	s.expect(http.StatusTooManyRequests, "/rare", "stranger")
	s.expect(http.StatusOK, "/rare", "first", bearer+"t")
	if got := s.expect(http.StatusTooManyRequests, "/rare", "second", bearer+"t"); got.header.Get("Retry-After") != "1000" {
		t.Errorf("got %v", got)
	}
	s.Stop()
	if s.Stdout() != "ran 1234\nran first\n" {
		t.Errorf("got the calls\n%s", s.Stdout())
	}
}

func TestUnfinishedBodiesAreBoundedAndFreed(t *testing.T) {
	const size = 8 << 20
	s := serveAlone(t, script(fmt.Sprintf(`k8s.receiver("/", lambda r: None, hmac_key = "k", max_body = %d, rate = 1000)`, size)))
	var uploads []net.Conn
	upload := func() {
		conn, err := net.Dial("tcp", s.address)
		if err != nil {
			t.Fatal(err)
		}
		uploads = append(uploads, conn)
		_, _ = fmt.Fprintf(conn, "POST / HTTP/1.1\r\nHost: kite\r\n%s\r\nContent-Length: %d\r\n\r\n%s", signed("k", ""), size, make([]byte, size-2))
	}
	probe := func(status int) error {
		return testenv.Equal("status", s.post("/", "12345", signed("k", "12345")).status, status)
	}
	// Two uploads fill the budget. But one is refused if a probe holds the room for its last bytes, so more follow.
	testenv.Eventually(t, func() error {
		upload()
		return probe(http.StatusServiceUnavailable)
	})
	for _, conn := range uploads {
		_ = conn.Close()
	}
	testenv.Eventually(t, func() error { return probe(http.StatusOK) })
}

func TestTLS(t *testing.T) {
	cert, key, err := admission.SelfSigned(time.Hour, "localhost")
	if err != nil {
		t.Fatal(err)
	}
	command := script(`k8s.receiver("/", lambda r: "private", token = "t", tls_cert = "tls.crt", tls_key = "tls.key")`)
	command.Files["tls.crt"], command.Files["tls.key"] = string(cert), string(key)
	s := serveAlone(t, command)
	s.expect(http.StatusBadRequest, "/", "", bearer+"t")
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(cert)
	s.scheme, s.client.Transport = "https", &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: "localhost"}}
	if got := s.post("/", "", bearer+"t"); got.body != "private" {
		t.Errorf("got %v", got)
	}
}

func TestSecretIsFollowed(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	const text = `k8s.receiver("/", lambda r: None, token = {"secret": "hook", "key": "a.token"}, rate = 1000)`
	missing := env.Run(text, "--receiver-address=127.0.0.1:0")
	missing.WaitExit(1)
	missing.WaitOutput("not found")

	env.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: hook}, stringData: {a.token: "first\n"}}`)
	s := serve(t, env.Start, env.Script(text))
	await := func(token string, status int) {
		testenv.Eventually(t, func() error { return testenv.Equal(token, s.post("/", "", bearer+token).status, status) })
	}
	s.expect(http.StatusOK, "/", "", bearer+"first")
	env.Patch("secret", "hook", `{stringData: {a.token: second}}`)
	await("second", http.StatusOK)
	s.expect(http.StatusUnauthorized, "/", "", bearer+"first")
	env.Patch("secret", "hook", `{data: {a.token: ""}}`)
	await("second", http.StatusUnauthorized)
	s.expect(http.StatusUnauthorized, "/", "", bearer)
}

const waking = `
k8s.receiver("/", lambda r: {"woken": k8s.wake("limitranges", r.json()["name"], missing_ok = True)}, hmac_key = "k", block = False)
k8s.control("limitranges", reconcile = lambda obj: print("pass"), leader_election = True)`

func TestCallToAStandbyWakesOnTheLeader(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	env.Apply(`{apiVersion: v1, kind: LimitRange, metadata: {name: a}}`)
	leader := serve(t, env.Start, env.Script(waking))
	leader.WaitOutput("pass\n")
	standby := serve(t, env.Start, env.Script(waking))
	standby.WaitOutput("standing by")
	standby.expect(http.StatusOK, "/", `{"name":"a"}`, signed("k", `{"name":"a"}`))
	leader.WaitCount("pass\n", 2)
	if standby.Stdout() != "" {
		t.Errorf("the standby ran a handler: %s", standby.Stdout())
	}
}

func TestPreviews(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	env.Apply(`{apiVersion: v1, kind: LimitRange, metadata: {name: a}}`)
	once := env.Run(waking, "--once", "--receiver-address=127.0.0.1:0")
	once.WaitExit(0)
	once.WaitOutput("--once serves no receiver")

	s := serve(t, env.Start, env.Script(waking, "--dry-run"))
	s.expect(http.StatusOK, "/", `{"name":"a"}`, signed("k", `{"name":"a"}`))
	s.WaitOutput("kite/wake")
	if writes := s.Requests().Writes(); len(writes) > 0 {
		t.Errorf("a dry run wrote:\n%s", writes)
	}
}
