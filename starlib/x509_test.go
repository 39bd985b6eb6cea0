package starlib_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"
	"testing"

	"kite/internal/base/secrets"
)

func TestGoAcceptsTheChain(t *testing.T) {
	t.Parallel()
	ecKey, ecErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	rsaKey, rsaErr := rsa.GenerateKey(rand.Reader, 2048)
	if err := errors.Join(ecErr, rsaErr); err != nil {
		t.Fatal(err)
	}
	sec1, err := x509.MarshalECPrivateKey(ecKey)
	if err != nil {
		t.Fatal(err)
	}
	literal := func(blockType string, der []byte) string {
		return fmt.Sprintf("%q", pem.EncodeToMemory(&pem.Block{Type: blockType, Bytes: der}))
	}
	for _, c := range []struct {
		caKey, algorithm, usage string
		server, client          bool
	}{
		{`x509.key("ed25519")`, "ecdsa-p256", "server", true, false},
		{`x509.key("ecdsa-p384")`, "rsa-2048", "both", true, true},
		{literal("EC PRIVATE KEY", sec1), "ed25519", "client", false, true},
		{literal("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(rsaKey)), "ecdsa-p384", "server", true, false},
	} {
		printed, err := run(t.Context(), t, fmt.Sprintf(`
ca_key, key = %s, x509.key(%q)
ca = x509.ca(ca_key, "Root")
print(ca + "|" + x509.sign(key, ca, ca_key, dns_names = ["*.shop.test"], usage = %q) + key)`, c.caKey, c.algorithm, c.usage))
		if err != nil {
			t.Fatal(err)
		}
		ca, leafAndKey, _ := strings.Cut(printed, "|")
		pair, err := tls.X509KeyPair([]byte(leafAndKey), []byte(leafAndKey))
		if err != nil {
			t.Fatal(err)
		}
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM([]byte(ca))
		for usage, want := range map[x509.ExtKeyUsage]bool{x509.ExtKeyUsageServerAuth: c.server, x509.ExtKeyUsageClientAuth: c.client} {
			_, err := pair.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: "web.shop.test", KeyUsages: []x509.ExtKeyUsage{usage}})
			if (err == nil) != want {
				t.Errorf("%s for %s, used for %v: got %v", c.algorithm, c.usage, usage, err)
			}
		}
	}
}

func TestMadeKeysAreHiddenInErrors(t *testing.T) {
	t.Parallel()
	for _, mistake := range []string{"fail(key)", "fail([key])", "fail(key.splitlines()[2])"} {
		key, err := run(t.Context(), t, "key = x509.key()\nprint(key)\n"+mistake)
		if err == nil {
			t.Fatalf("%s did not fail", mistake)
		}
		if message := secrets.Hide(err.Error()); strings.Contains(message, strings.Split(key, "\n")[2]) || !strings.Contains(message, "***") {
			t.Errorf("%s: got %s", mistake, message)
		}
	}
}
