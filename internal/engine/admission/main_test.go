package admission_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"kite/internal/engine/admission"
	"kite/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// A site is a loopback address and a certificate for kite to serve webhooks with.
type site struct {
	t                  testing.TB
	address, cert, key string
	client             *http.Client
}

func newSite(t testing.TB) *site {
	cert, key, err := admission.SelfSigned(time.Hour, "127.0.0.1")
	if err != nil {
		t.Fatal(err)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(cert)
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, MaxIdleConnsPerHost: 100}}
	t.Cleanup(client.CloseIdleConnections)
	return &site{t, fmt.Sprint("127.0.0.1:", testenv.FreePort(t)), string(cert), string(key), client}
}

func (s *site) command(script string, args ...string) testenv.Command {
	return testenv.Command{
		Args:  append([]string{"run", "script.star", "--webhook-address", s.address}, args...),
		Files: map[string]string{"script.star": `TLS = {"tls_cert": "tls.crt", "tls_key": "tls.key"}` + script, "tls.crt": s.cert, "tls.key": s.key},
	}
}

// start runs a script with no cluster.
func (s *site) start(script string, args ...string) *testenv.Process {
	kite := testenv.Start(s.t, s.command(script, args...))
	kite.WaitCount("serving a webhook", strings.Count(script, "k8s.webhook("))
	return kite
}

func (s *site) send(method, path, body string) (code int, reply string, _ error) {
	request, err := http.NewRequest(method, "https://"+s.address+path, strings.NewReader(body))
	if err != nil {
		return 0, "", err
	}
	response, err := s.client.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	return response.StatusCode, string(text), err
}

func reviewOf(object string) string {
	return `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"u1","operation":"CREATE","object":` + object + `}}`
}

// ask returns the response to the review of a ConfigMap with a name.
func (s *site) ask(path, name string) gjson.Result {
	code, reply, err := s.send(http.MethodPost, path, reviewOf(`{"kind":"ConfigMap","metadata":{"name":"`+name+`"}}`))
	if code != http.StatusOK || err != nil || gjson.Get(reply, "response.uid").Str != "u1" {
		s.t.Errorf("%s %s: got %d %s, %v", path, name, code, reply, err)
	}
	return gjson.Get(reply, "response")
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("got %q, want it to contain %q", text, want)
		}
	}
}
