package starlib

import (
	"crypto"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"strings"

	"go.starlark.net/starlark"

	"kite/internal/base/input"
	"kite/runtime"
)

// No error in this file quotes an argument, since any of them may be a key.

const (
	certificateBlock = "CERTIFICATE"
	keyBlock         = "PRIVATE KEY"
)

func encodePEM(blockType string, der []byte) starlark.String {
	return starlark.String(pem.EncodeToMemory(&pem.Block{Type: blockType, Bytes: der}))
}

// pemBlockArg returns the argument's first block whose type ends in blockType.
func pemBlockArg(c *runtime.Call, name, blockType string) (*pem.Block, error) {
	given := textArg(c, name)
	if len(given) > input.MaxFileSize {
		return nil, fmt.Errorf("%s: larger than the limit of %d MiB", name, input.MaxFileSize>>20)
	}
	if text, err := input.Read(name, strings.NewReader(given)); err == nil {
		for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
			if strings.HasSuffix(block.Type, blockType) {
				return block, nil
			}
		}
	}
	return nil, fmt.Errorf("%s: found no %s in PEM form; k8s.secret_text decodes a Secret's value", name, strings.ToLower(blockType))
}

func certificateArg(c *runtime.Call, name string) (*x509.Certificate, error) {
	block, err := pemBlockArg(c, name, certificateBlock)
	if err != nil {
		return nil, err
	}
	certificate, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return certificate, nil
}

func keyArg(c *runtime.Call, name string) (crypto.Signer, error) {
	block, err := pemBlockArg(c, name, keyBlock)
	if err != nil {
		return nil, err
	}
	var key crypto.PrivateKey
	switch block.Type {
	case "RSA " + keyBlock:
		key, err = x509.ParsePKCS1PrivateKey(block.Bytes)
	case "EC " + keyBlock:
		key, err = x509.ParseECPrivateKey(block.Bytes)
	default:
		key, err = x509.ParsePKCS8PrivateKey(block.Bytes)
	}
	signer, canSign := key.(crypto.Signer)
	if err != nil || !canSign {
		return nil, fmt.Errorf("%s: the private key is damaged, encrypted, or not RSA, ECDSA or Ed25519", name)
	}
	return signer, nil
}

func isKeyOf(certificate *x509.Certificate, key crypto.Signer) bool {
	public, canCompare := key.Public().(interface{ Equal(crypto.PublicKey) bool })
	return canCompare && public.Equal(certificate.PublicKey)
}
