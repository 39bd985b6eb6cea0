package generator

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"kite/internal/kube/rawjson"
)

// longLived is the validity of the certificates that nothing renews.
const longLived = 10 * 365 * 24 * time.Hour

func (m *Manifests) secretName() string { return m.Meta.Name + "-tls" }

func (m *Manifests) metaNamed(name string) metav1.ObjectMeta {
	meta := m.Meta
	meta.Name = name
	return meta
}

// A trust makes the API server accept the webhooks' certificate. It has one of its fields.
type trust struct {
	caBundle []byte
	// annotations are for each object that holds a CA bundle.
	annotations map[string]string
}

func (m *Manifests) addCertificate(a *Analysis, w Webhooks) (trust, error) {
	if w.CertManager {
		return trust{annotations: m.addManagedCertificate()}, nil
	}
	if m.Meta.Namespace == ReleaseNamespace {
		if w.CertDir != "" {
			return trust{}, errors.New("--cert-dir: a certificate names its namespace, so for a chart Helm makes and keeps it")
		}
		standIn := []byte("the chart has Helm fill this in")
		m.addOwnCertificate(KeyPair{Cert: standIn, Key: standIn})
		return trust{caBundle: standIn}, nil
	}
	pair, replaced, err := m.keyPair(a, w)
	if err != nil {
		return trust{}, err
	}
	m.addOwnCertificate(pair)
	a.note("the output holds a private key, so keep it out of version control; --cert-manager leaves it out")
	return trust{caBundle: slices.Concat(pair.Cert, replaced)}, nil
}

func (m *Manifests) addOwnCertificate(pair KeyPair) {
	m.Base = append(m.Base, &corev1.Secret{
		TypeMeta: typeOf("v1", "Secret"), ObjectMeta: m.metaNamed(m.secretName()),
		Type: corev1.SecretTypeTLS, Data: map[string][]byte{corev1.TLSCertKey: pair.Cert, corev1.TLSPrivateKeyKey: pair.Key},
	})
	// A new certificate replaces the Pods, since a kubelet takes a minute to update a mount.
	m.Deployment.Spec.Template.Annotations["kite/certificate"] = fmt.Sprintf("%x", sha256.Sum256(pair.Cert))
}

// addManagedCertificate returns the annotations that have cert-manager fill in a
// CA bundle. A long-lived CA signs, so that renewals leave the bundle as it is.
func (m *Manifests) addManagedCertificate() map[string]string {
	add := func(kind, name, spec string, args ...any) {
		text := fmt.Sprintf(`{"apiVersion":"cert-manager.io/v1","kind":%q,"metadata":%s,"spec":%s}`, kind, rawjson.Encode(m.metaNamed(name)), fmt.Sprintf(spec, args...))
		m.Base = append(m.Base, &runtime.Unknown{Raw: []byte(text), ContentType: runtime.ContentTypeJSON})
	}
	selfSigned, ca := m.Meta.Name+"-self-signed", m.Meta.Name+"-ca"
	add("Issuer", selfSigned, `{"selfSigned":{}}`)
	add("Certificate", ca, `{"isCA":true,"commonName":"kite webhook CA","duration":%q,"secretName":%q,"issuerRef":{"name":%q}}`, longLived, ca, selfSigned)
	add("Issuer", ca, `{"ca":{"secretName":%q}}`, ca)
	add("Certificate", m.Meta.Name, `{"dnsNames":[%q],"secretName":%q,"issuerRef":{"name":%q}}`, m.serviceHost(), m.secretName(), ca)
	return map[string]string{"cert-manager.io/inject-ca-from": m.Meta.Namespace + "/" + m.Meta.Name}
}
