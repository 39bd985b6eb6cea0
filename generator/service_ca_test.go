package generator_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"kite/internal/testing/testenv"
)

// The selector keeps this CA from the Services of other tests.
var serviceCAJob = job{args: []string{"--var", "selector=service-ca-job"}, do: func(t *testing.T, env *testenv.Env, _ pod) {
	env.Apply(sample(t, "service-ca", "sample.yaml"))
	env.Patch("service", "web", `{metadata: {labels: {service-ca-job: "true"}}}`)
	for i := range 2 { // the second event is a patch of the first
		env.WaitExists("secret", "web-tls")
		env.Patch("secret", "web-tls", `{metadata: {labels: {kite/controller: another}, annotations: null, ownerReferences: null}}`)
		waitWarnings(t, env, i+1)
		env.Delete("secret", "web-tls")
	}
	env.WaitExists("secret", "web-tls")
	env.Patch("service", "web", `{metadata: {annotations: null}}`)
	env.WaitGone("secret", "web-tls")
}}

// verifiedLeaf returns the certificate in a Service's Secret, once Go's verifier has accepted it with its key.
func verifiedLeaf(t *testing.T, secret, ca testenv.Object, host string) *x509.Certificate {
	t.Helper()
	value := func(of testenv.Object, key string) []byte {
		data, err := base64.StdEncoding.DecodeString(of.Get("data").Map()[key].Str)
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	pair, err := tls.X509KeyPair(value(secret, "tls.crt"), value(secret, "tls.key"))
	if err != nil {
		t.Fatal(err)
	}
	for _, root := range [][]byte{value(secret, "ca.crt"), value(ca, "tls.crt")} {
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM(root)
		// A certificate that lasts for seconds may have ended by now.
		at := time.Unix(min(time.Now().Unix(), pair.Leaf.NotAfter.Unix()), 0)
		if _, err := pair.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: host, CurrentTime: at}); err != nil {
			t.Fatal(err)
		}
	}
	return pair.Leaf
}

var passesThatRequeue = regexp.MustCompile(`reconcile_total\{.*result="requeue_after"\} (\d+)`)

// awaitPassesBeyond waits until more passes than before have ended with a time for renewal, and returns how many.
func awaitPassesBeyond(t *testing.T, kite pod, before int64) (passes int64) {
	t.Helper()
	kite.WaitOutput("watching services")
	testenv.Eventually(t, func() error {
		_, metrics := probe(t, kite.health+"/metrics")
		if match := passesThatRequeue.FindStringSubmatch(metrics); match != nil {
			passes = gjson.Parse(match[1]).Int()
		}
		return testenv.Equal("another pass", passes > before, true)
	})
	return passes
}

func TestServiceCAKeepsKeysAndRenews(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	in := install(t, env, "", "--controller", filepath.Join(testenv.Root(), "examples/service-ca/service-ca.star"), "--watch-namespace", env.Namespace)
	issue := func(name string) testenv.Object {
		env.Apply(strings.ReplaceAll(sample(t, "service-ca", "sample.yaml"), "web", name))
		return env.WaitExists("secret", name+"-tls")
	}
	host := func(name string) string { return name + "." + env.Namespace + ".svc" }

	first := in.start(t)
	web := issue("web")
	ca := env.Get("secret", "service-ca")
	verifiedLeaf(t, web, ca, host("web"))
	if ca.Has("metadata.ownerReferences") {
		t.Error("the CA would be deleted with a Service")
	}
	passes := awaitPassesBeyond(t, first, 0)
	env.Patch("service", "web", `{metadata: {annotations: {kite/wake: now}}}`)
	awaitPassesBeyond(t, first, passes)
	first.Stop()

	second := in.start(t, "--var", "lifetime=3s")
	awaitPassesBeyond(t, second, 0)
	brief := issue("brief")
	var renewed testenv.Object
	testenv.Eventually(t, func() error {
		renewed = env.Get("secret", "brief-tls")
		return testenv.Equal("renewed", renewed.Str("data") != brief.Str("data"), true)
	})
	old, next := verifiedLeaf(t, brief, ca, host("brief")), verifiedLeaf(t, renewed, ca, host("brief"))
	if !next.NotAfter.After(old.NotAfter) {
		t.Errorf("the certificate ended at %s, and the renewed one ends at %s", old.NotAfter, next.NotAfter)
	}
	second.Stop()

	for _, secret := range []testenv.Object{web, ca} {
		if env.Get("secret", secret.Name()).Str("metadata.resourceVersion") != secret.Str("metadata.resourceVersion") {
			t.Errorf("%s was written again", secret.Name())
		}
	}
	if refused := second.Requests().Code(http.StatusForbidden); len(refused) > 0 {
		t.Errorf("refused:\n%s", refused)
	}
}
