package localcluster

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/keyutil"
)

const (
	adminUser             = "kite-admin"
	controllerManagerUser = "system:kube-controller-manager"
	simulatorUser         = "kite-node-simulator"
)

// writeCredentials fills dir with every certificate, key and kubeconfig that the cluster needs.
func writeCredentials(dir, server string) error {
	// etcd trusts only its own certificate, so no user of the API server can go round RBAC.
	etcd, err := newIdentity(pkix.Name{CommonName: "kite-etcd"}, nil)
	if err != nil {
		return err
	}
	authority, err := newIdentity(pkix.Name{CommonName: "kite-local-ca"}, nil)
	if err != nil {
		return err
	}
	serving, err := newIdentity(pkix.Name{CommonName: "kube-apiserver"}, authority)
	if err != nil {
		return err
	}
	tokenKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	files := map[string][]byte{
		"etcd.crt": etcd.certPEM, "etcd.key": etcd.keyPEM,
		"apiserver.crt": serving.certPEM, "apiserver.key": serving.keyPEM,
		"ca.crt": authority.certPEM, "tokens.key": tokenKey,
	}
	for file, user := range map[string]string{
		"kubeconfig":                    adminUser,
		"controller-manager.kubeconfig": controllerManagerUser,
		"simulator.kubeconfig":          simulatorUser,
	} {
		if files[file], err = adminKubeconfig(server, user, authority); err != nil {
			return err
		}
	}
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	return err
}

func adminKubeconfig(server, user string, authority *identity) ([]byte, error) {
	client, err := newIdentity(pkix.Name{CommonName: user, Organization: []string{"system:masters"}}, authority)
	if err != nil {
		return nil, err
	}
	const name = "kite-local"
	return clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: server, CertificateAuthorityData: authority.certPEM}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{user: {ClientCertificateData: client.certPEM, ClientKeyData: client.keyPEM}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: user}},
		CurrentContext: name,
	})
}

// An identity is a certificate for serving on loopback and for use as a client, with its key.
type identity struct {
	cert            *x509.Certificate
	key             *ecdsa.PrivateKey
	certPEM, keyPEM []byte
}

// newIdentity makes a self-signed authority if issuer is nil.
func newIdentity(subject pkix.Name, issuer *identity) (*identity, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	id := &identity{key: key, cert: &x509.Certificate{
		Subject:               subject,
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              time.Now().AddDate(2, 0, 0),
		IPAddresses:           []net.IP{net.IPv4(127, 0, 0, 1)},
		DNSNames:              []string{"localhost"},
		KeyUsage:              x509.KeyUsageDigitalSignature,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		BasicConstraintsValid: true,
	}}
	if issuer == nil {
		issuer = id
		id.cert.IsCA = true
		id.cert.KeyUsage |= x509.KeyUsageCertSign
	}
	der, err := x509.CreateCertificate(rand.Reader, id.cert, issuer.cert, key.Public(), issuer.key)
	if err != nil {
		return nil, err
	}
	id.certPEM = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	id.keyPEM, err = keyutil.MarshalPrivateKeyToPEM(key)
	return id, err
}
