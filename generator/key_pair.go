package generator

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"kite/internal/base/input"
	"kite/internal/engine/admission"
)

// A KeyPair is a certificate and its private key, as PEM.
type KeyPair struct{ Cert, Key []byte }

// leastValidity is how long a certificate must still last in order to be used again.
const leastValidity = 365 * 24 * time.Hour

// check returns why the pair cannot serve a host with the certificate as its own CA bundle, or nil.
func (p KeyPair) check(host string) error {
	loaded, err := tls.X509KeyPair(p.Cert, p.Key)
	if err != nil {
		return err
	}
	if end := loaded.Leaf.NotAfter; time.Until(end) < leastValidity {
		return fmt.Errorf("it is valid only until %s, and nothing would renew it", end.Format(time.DateOnly))
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(p.Cert)
	_, err = loaded.Leaf.Verify(x509.VerifyOptions{DNSName: host, Roots: roots})
	return err
}

// keyPair returns the pair to serve, and the certificate that it replaces, if any. The API server takes
// up a CA bundle at once, while the running Pods still serve what they have, so the bundle needs both.
func (m *Manifests) keyPair(a *Analysis, w Webhooks) (pair KeyPair, replaced []byte, err error) {
	if w.CertDir == "" {
		return m.installedOrNewKeyPair(a, w)
	}
	pair, found, err := readKeyPair(w.CertDir)
	switch {
	case err != nil:
	case found:
		err = pair.check(m.serviceHost())
	default:
		if pair, replaced, err = m.installedOrNewKeyPair(a, w); err == nil {
			err = pair.write(w.CertDir)
		}
	}
	if err != nil {
		return pair, nil, fmt.Errorf("--cert-dir %s: %w", w.CertDir, err)
	}
	return pair, replaced, nil
}

func (m *Manifests) installedOrNewKeyPair(a *Analysis, w Webhooks) (pair KeyPair, replaced []byte, err error) {
	if w.Installed != nil {
		installed, cluster, err := w.Installed(m.Meta.Namespace, m.secretName())
		// A user who may not read Secrets can still make a first installation.
		if err != nil && w.ClusterNamed && !apierrors.IsForbidden(err) {
			return pair, nil, fmt.Errorf("looking for the installed certificate: %w", err)
		}
		if err == nil && len(installed.Cert) == 0 {
			err = fmt.Errorf("%s has none", cluster)
		}
		if err != nil {
			a.note("the certificate is new, so over a running installation the webhook fails until its Pods are replaced; "+
				"--cert-dir keeps one for later runs (looking for the installed one: %v)", err)
		} else if flaw := installed.check(m.serviceHost()); flaw != nil {
			a.note("the certificate that is installed at %s is replaced, and trusted until the next run: %v", cluster, flaw)
			replaced = installed.Cert
		} else {
			a.note("the output keeps the certificate that is installed at %s; do not apply it to another cluster", cluster)
			return installed, nil, nil
		}
	}
	pair.Cert, pair.Key, err = admission.SelfSigned(longLived, m.serviceHost())
	return pair, replaced, err
}

// readKeyPair finds nothing only if the folder has neither file.
func readKeyPair(dir string) (pair KeyPair, found bool, _ error) {
	cert, certErr := input.ReadFile(filepath.Join(dir, corev1.TLSCertKey))
	key, keyErr := input.ReadFile(filepath.Join(dir, corev1.TLSPrivateKeyKey))
	if errors.Is(certErr, fs.ErrNotExist) && errors.Is(keyErr, fs.ErrNotExist) {
		return pair, false, nil
	}
	return KeyPair{Cert: []byte(cert), Key: []byte(key)}, true, errors.Join(certErr, keyErr)
}

func (p KeyPair) write(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, corev1.TLSPrivateKeyKey), p.Key, 0o600); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, corev1.TLSCertKey), p.Cert, 0o644)
}
