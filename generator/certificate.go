package generator

import (
	"crypto/sha256"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"kite/internal/engine/admission"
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

// addOwnCertificate returns the CA bundle for a new certificate.
func (m *Manifests) addOwnCertificate() ([]byte, error) {
	cert, key, err := admission.SelfSigned(longLived, m.serviceHost())
	if err != nil {
		return nil, err
	}
	m.Base = append(m.Base, &corev1.Secret{
		TypeMeta: typeOf("v1", "Secret"), ObjectMeta: m.metaNamed(m.secretName()),
		Type: corev1.SecretTypeTLS, Data: map[string][]byte{corev1.TLSCertKey: cert, corev1.TLSPrivateKeyKey: key},
	})
	// The API server trusts only the new one at once, and a kubelet takes a minute to update a mount.
	m.Deployment.Spec.Template.Annotations["kite/certificate"] = fmt.Sprintf("%x", sha256.Sum256(cert))
	return cert, nil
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
