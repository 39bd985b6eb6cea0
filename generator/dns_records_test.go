package generator_test

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"kite/internal/testing/testenv"
)

// dnsRecordsJob runs two replicas of examples/dns-records against a mock of the provider.
func dnsRecordsJob(t *testing.T) job {
	const kind, message = "dnsrecords.examples.kite.test", `status.conditions.#(type=="Ready").message`
	provider := testenv.NewDNSProvider(t)
	var in *installation
	prepare := func(t *testing.T, installed *installation) []string {
		in = installed
		in.env.Apply(provider.Secret())
		if args := in.env.Get("deployment", in.name).Str("spec.template.spec.containers.0.args"); !strings.Contains(args, `"--allow-net=`+provider.Host+`"`) {
			t.Fatalf("the Pod's arguments are %s", args)
		}
		return []string{"--receiver-address", fmt.Sprint("127.0.0.1:", testenv.FreePort(t))}
	}
	return job{args: []string{"--allow-net=" + provider.Host}, prepare: prepare, do: func(t *testing.T, env *testenv.Env, leader pod) {
		shop := env.Namespace + "/shop"
		expect := func(owner, values string) {
			t.Helper()
			testenv.Eventually(t, func() error { return testenv.Equal("the values of "+owner, provider.Values(owner), values) })
		}
		// A short wait is sat out in the handler.
		provider.Limit(shop, 1)
		env.Apply(sample(t, "dns-records", "sample.yaml"))
		env.WaitFor(kind, "shop", "status.records", 3)
		expect(shop, "192.0.2.1 192.0.2.2 192.0.2.3")
		if leader.Count("reconcile failed") > 0 {
			t.Error("a short Retry-After has failed the pass")
		}

		// A long one leaves the only worker to others. 6 seconds are more than both max_wait and the backoff.
		slow := env.Namespace + "/slow"
		provider.Limit(slow, 6)
		env.Apply(`{apiVersion: examples.kite.test/v1, kind: DNSRecord, metadata: {name: slow}, spec: {name: slow.example.com, values: [192.0.2.7]}}`)
		if said := env.WaitFor(kind, "slow", ready, "False").Str(message); !strings.Contains(said, provider.Host+" answered 429") {
			t.Errorf("Ready says %q", said)
		}
		leader.WaitOutput("retry_after=6s")

		address := fmt.Sprint("127.0.0.1:", testenv.FreePort(t))
		standby := in.start(t, "--receiver-address", address)
		standby.WaitOutput("standing by")
		standby.WaitOutput("serving a receiver")
		provider.Edit("192.0.2.3", "198.51.100.1") // on the second page
		if code := callBack(t, address, shop, "another key"); code != http.StatusUnauthorized || env.Get(kind, "shop").Has("metadata.annotations.kite/wake") {
			t.Errorf("a wrong signature gets %d, or wakes the object", code)
		}
		if code := callBack(t, address, shop, testenv.DNSCallbackKey); code != http.StatusOK {
			t.Errorf("the callback gets %d", code)
		}
		expect(shop, "192.0.2.1 192.0.2.2 192.0.2.3")
		env.WaitFor(kind, "slow", ready, "True")
		standby.Stop()
		counts := provider.Counts()
		if counts.Tokens != 1 || counts.Created != 5 || counts.Limited != 2 || counts.TooEarly != 0 || counts.LaterPages == 0 {
			t.Errorf("the provider has seen %+v", counts)
		}

		wake := func() { env.Patch(kind, "shop", `{metadata: {annotations: {kite/wake: "`+rand.Text()+`"}}}`) }
		// A failure that comes back counts its event up.
		for range 2 {
			in.env.Patch("secret", "dns-provider", `{stringData: {client-secret: wrong-s3cret}}`)
			wake()
			if said := env.WaitFor(kind, "shop", ready, "False").Str(message); !strings.HasSuffix(said, "401 Unauthorized: invalid_client ***") {
				t.Errorf("Ready says %q", said)
			}
			in.env.Apply(provider.Secret())
			wake()
			env.WaitFor(kind, "shop", ready, "True")
		}
		for _, name := range []string{"shop", "slow"} {
			env.Delete(kind, name)
			env.WaitGone(kind, name)
			expect(env.Namespace+"/"+name, "")
		}
		if leader.Count("s3cret")+leader.Count(testenv.DNSToken) > 0 {
			t.Error("the log shows a credential")
		}
	}}
}

// callBack tells a replica that an owner's records have changed, and returns the status.
func callBack(t *testing.T, address, owner, key string) int {
	t.Helper()
	body := fmt.Sprintf(`{"owner":%q}`, owner)
	signature := hmac.New(sha256.New, []byte(key))
	signature.Write([]byte(body))
	request, err := http.NewRequest(http.MethodPost, "http://"+address+"/changed", strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", signature.Sum(nil)))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	_ = response.Body.Close()
	return response.StatusCode
}
