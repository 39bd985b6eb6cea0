package starlib

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"regexp"
	"slices"
	"time"
	"unicode/utf8"

	"go.starlark.net/starlark"

	"kite/internal/base/secrets"
	"kite/runtime"
)

const (
	// clockSkew is how far back a certificate starts, so that a peer with a slow clock accepts it.
	clockSkew = 5 * time.Minute
	// maxCommonName is the limit of RFC 5280.
	maxCommonName = 64
)

var keyMakers = map[string]func() (crypto.Signer, error){
	"ecdsa-p256": func() (crypto.Signer, error) { return ecdsa.GenerateKey(elliptic.P256(), rand.Reader) },
	"ecdsa-p384": func() (crypto.Signer, error) { return ecdsa.GenerateKey(elliptic.P384(), rand.Reader) },
	"rsa-2048":   func() (crypto.Signer, error) { return rsa.GenerateKey(rand.Reader, 2048) },
	"rsa-3072":   func() (crypto.Signer, error) { return rsa.GenerateKey(rand.Reader, 3072) },
	"rsa-4096":   func() (crypto.Signer, error) { return rsa.GenerateKey(rand.Reader, 4096) },
	"ed25519": func() (crypto.Signer, error) {
		_, key, err := ed25519.GenerateKey(rand.Reader)
		return key, err
	},
}

var keyUsages = map[string][]x509.ExtKeyUsage{
	"server": {x509.ExtKeyUsageServerAuth},
	"client": {x509.ExtKeyUsageClientAuth},
	"both":   {x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
}

var x509Module = &runtime.Module{
	Name:    "x509",
	Doc:     "Keys and certificates, as PEM text. Each call that makes one gives another result, so store it and use it again.",
	Classes: []*runtime.Class{certificateClass},
	Builtins: []*runtime.Builtin{
		{
			Name: "parse", Doc: "Returns the first certificate in PEM text, as an `x509.certificate`.",
			Params: []runtime.Param{dataType.Arg("pem")},
			Effect: runtime.Pure, Returns: runtime.Shape{Form: runtime.InstanceOf, Class: certificateClass},
			Run: func(c *runtime.Call) (starlark.Value, error) {
				certificate, err := certificateArg(c, "pem")
				if err != nil {
					return nil, err
				}
				return newCertificate(certificate), nil
			},
		},
		{
			Name: "key", Doc: "Returns a new private key in PKCS #8 form.",
			Params: []runtime.Param{runtime.OneOf(slices.Sorted(maps.Keys(keyMakers))...).Default("algorithm", starlark.String("ecdsa-p256"))},
			Effect: runtime.Varies, Returns: plainText, Run: makeKey,
		},
		{
			Name: "ca", Doc: "Returns the self-signed certificate of a CA that has this key.",
			Params:   []runtime.Param{dataType.Arg("key"), runtime.String.Arg("common_name")},
			Keywords: []runtime.Param{runtime.Strings.Opt("organization"), runtime.Duration.Default("valid_for", starlark.String("3650d"))},
			Effect:   runtime.Varies, Returns: plainText, Run: makeCA,
		},
		{
			Name: "sign", Doc: "Returns a certificate for `key`, signed by a CA. It needs at least one name, and cannot outlast the CA.",
			Params: []runtime.Param{dataType.Arg("key"), dataType.Arg("ca"), dataType.Arg("ca_key")},
			Keywords: []runtime.Param{
				runtime.Strings.Opt("dns_names"), runtime.Strings.Opt("ip_addresses"), runtime.Strings.Opt("uris"),
				runtime.String.Opt("common_name"), runtime.Strings.Opt("organization"),
				runtime.OneOf("server", "client", "both").Default("usage", starlark.String("server")),
				runtime.Duration.Default("valid_for", starlark.String("90d")),
			},
			Effect: runtime.Varies, Returns: plainText, Run: signCertificate,
		},
	},
}

func makeKey(c *runtime.Call) (starlark.Value, error) {
	key, err := keyMakers[choice(c, "algorithm")]()
	if err != nil {
		return nil, err
	}
	der, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, err
	}
	text := encodePEM(keyBlock, der)
	secrets.NoteValue(string(text))
	return text, nil
}

// draftCertificate reads the arguments that every certificate has. The library picks a random serial number.
func draftCertificate(c *runtime.Call) (*x509.Certificate, crypto.Signer, error) {
	key, err := keyArg(c, "key")
	if err != nil {
		return nil, nil, err
	}
	if utf8.RuneCountInString(c.String("common_name")) > maxCommonName {
		return nil, nil, fmt.Errorf("common_name: longer than %d characters", maxCommonName)
	}
	if c.Duration("valid_for") < time.Second {
		return nil, nil, errors.New("valid_for: want at least 1s")
	}
	now := c.Now().UTC().Truncate(time.Second)
	return &x509.Certificate{
		Subject:               pkix.Name{CommonName: c.String("common_name"), Organization: c.Strings("organization")},
		NotBefore:             now.Add(-clockSkew),
		NotAfter:              now.Add(c.Duration("valid_for")),
		KeyUsage:              x509.KeyUsageDigitalSignature,
		BasicConstraintsValid: true,
	}, key, nil
}

func makeCA(c *runtime.Call) (starlark.Value, error) {
	draft, key, err := draftCertificate(c)
	if err != nil {
		return nil, err
	}
	if draft.Subject.CommonName == "" {
		return nil, errors.New("common_name: a CA needs a name")
	}
	draft.IsCA = true
	draft.KeyUsage |= x509.KeyUsageCertSign | x509.KeyUsageCRLSign
	der, err := x509.CreateCertificate(rand.Reader, draft, draft, key.Public(), key)
	return encodePEM(certificateBlock, der), err
}

func signCertificate(c *runtime.Call) (starlark.Value, error) {
	draft, key, err := draftCertificate(c)
	if err != nil {
		return nil, err
	}
	if err := addNames(c, draft); err != nil {
		return nil, err
	}
	draft.ExtKeyUsage = keyUsages[choice(c, "usage")]
	if _, isRSA := key.(*rsa.PrivateKey); isRSA {
		draft.KeyUsage |= x509.KeyUsageKeyEncipherment
	}
	ca, caKey, err := issuerArgs(c, draft.NotAfter)
	if err != nil {
		return nil, err
	}
	der, err := x509.CreateCertificate(rand.Reader, draft, ca, key.Public(), caKey)
	return encodePEM(certificateBlock, der), err
}

// issuerArgs returns the CA and its key, if peers would trust what it signs until the given time.
func issuerArgs(c *runtime.Call, until time.Time) (*x509.Certificate, crypto.Signer, error) {
	ca, err := certificateArg(c, "ca")
	if err != nil {
		return nil, nil, err
	}
	key, err := keyArg(c, "ca_key")
	switch {
	case err != nil:
		return nil, nil, err
	case !ca.IsCA || ca.KeyUsage != 0 && ca.KeyUsage&x509.KeyUsageCertSign == 0:
		return nil, nil, errors.New("ca: this certificate may not sign others")
	case !isKeyOf(ca, key):
		return nil, nil, errors.New("ca_key: not the key of ca")
	case c.Now().Before(ca.NotBefore):
		return nil, nil, fmt.Errorf("ca: not valid before %s", timeValue{ca.NotBefore})
	case until.After(ca.NotAfter):
		return nil, nil, fmt.Errorf("ca: it ends at %s, before the certificate would; renew the CA or shorten valid_for", timeValue{ca.NotAfter})
	}
	return ca, key, nil
}

var dnsName = regexp.MustCompile(`^(\*\.)?[\w-]+(\.[\w-]+)*$`)

// addNames gives a wrong name's place and not its text, which may be a key in the wrong argument.
func addNames(c *runtime.Call, draft *x509.Certificate) error {
	for i, name := range c.Strings("dns_names") {
		if !dnsName.MatchString(name) || net.ParseIP(name) != nil {
			return fmt.Errorf("dns_names: item %d is not a name such as web.example.com or *.example.com", i)
		}
		draft.DNSNames = append(draft.DNSNames, name)
	}
	for i, text := range c.Strings("ip_addresses") {
		address := net.ParseIP(text)
		if address == nil {
			return fmt.Errorf("ip_addresses: item %d is not an IP address", i)
		}
		draft.IPAddresses = append(draft.IPAddresses, address)
	}
	for i, text := range c.Strings("uris") {
		uri, err := url.Parse(text)
		if err != nil || !uri.IsAbs() {
			return fmt.Errorf("uris: item %d is not a URI with a scheme", i)
		}
		draft.URIs = append(draft.URIs, uri)
	}
	switch {
	case len(draft.DNSNames)+len(draft.IPAddresses)+len(draft.URIs) > 0:
		return nil
	case choice(c, "usage") != "client":
		return errors.New("a server's certificate needs dns_names, ip_addresses or uris; clients ignore common_name")
	case draft.Subject.CommonName == "":
		return errors.New("a client's certificate needs common_name, dns_names, ip_addresses or uris")
	}
	return nil
}
