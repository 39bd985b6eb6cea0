package starlib

import (
	"bytes"
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"fmt"
	"math/big"

	"go.starlark.net/starlark"

	"kite/runtime"
)

var certificateClass = &runtime.Class{
	Name: "x509.certificate",
	Doc: "A certificate with the fields `common_name subject issuer`, the lists `dns_names ip_addresses uris`, " +
		"the times `not_before not_after`, `is_ca`, and in hexadecimal `serial` and `fingerprint` (SHA-256).",
	Methods: []*runtime.Builtin{
		{
			Name: "signed_by", Doc: "Returns whether this CA issued the certificate. It does not look at the time.",
			Params: []runtime.Param{dataType.Arg("ca")},
			Effect: runtime.Pure, Returns: runtime.Plain,
			Run: func(c *runtime.Call) (starlark.Value, error) {
				ca, err := certificateArg(c, "ca")
				if err != nil {
					return nil, err
				}
				certificate := runtime.DataOf[*x509.Certificate](c)
				return starlark.Bool(bytes.Equal(certificate.RawIssuer, ca.RawSubject) && certificate.CheckSignatureFrom(ca) == nil), nil
			},
		},
		{
			Name: "matches", Doc: "Returns whether the certificate is for this private key.",
			Params: []runtime.Param{dataType.Arg("key")},
			Effect: runtime.Pure, Returns: runtime.Plain,
			Run: func(c *runtime.Call) (starlark.Value, error) {
				key, err := keyArg(c, "key")
				if err != nil {
					return nil, err
				}
				return starlark.Bool(isKeyOf(runtime.DataOf[*x509.Certificate](c), key)), nil
			},
		},
	},
}

// newCertificate refers to the class, so its declaration cannot do this.
func init() {
	texts := runtime.Shape{Form: runtime.ListOf, Item: &plainText}
	instant := runtime.Shape{Form: runtime.PlainValue, Class: timeClass}
	certificateClass.Zero = newCertificate(&x509.Certificate{SerialNumber: new(big.Int)})
	certificateClass.Holds = map[string]runtime.Shape{
		"common_name": plainText, "subject": plainText, "issuer": plainText, "serial": plainText, "fingerprint": plainText,
		"dns_names": texts, "ip_addresses": texts, "uris": texts,
		"not_before": instant, "not_after": instant, "is_ca": runtime.Plain,
	}
}

func newCertificate(certificate *x509.Certificate) starlark.HasAttrs {
	fingerprint := sha256.Sum256(certificate.Raw)
	return runtime.NewInstance(certificateClass, certificate, starlark.StringDict{
		"common_name":  starlark.String(certificate.Subject.CommonName),
		"subject":      starlark.String(certificate.Subject.String()),
		"issuer":       starlark.String(certificate.Issuer.String()),
		"serial":       starlark.String(certificate.SerialNumber.Text(16)),
		"fingerprint":  starlark.String(hex.EncodeToString(fingerprint[:])),
		"dns_names":    printedList(certificate.DNSNames),
		"ip_addresses": printedList(certificate.IPAddresses),
		"uris":         printedList(certificate.URIs),
		"not_before":   timeValue{certificate.NotBefore},
		"not_after":    timeValue{certificate.NotAfter},
		"is_ca":        starlark.Bool(certificate.IsCA),
	})
}

func printedList[T any](items []T) *starlark.List {
	texts := make([]starlark.Value, len(items))
	for i, item := range items {
		texts[i] = starlark.String(fmt.Sprint(item))
	}
	return starlark.NewList(texts)
}
