package testenv

import (
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// An Identity is one client's credentials, by which its requests are found in the audit log.
type Identity struct {
	// User is the name that the API server knows the client by.
	User  string
	Token string
	// Kubeconfig is a file's path; its context has the Env's namespace. Config says the same.
	Kubeconfig string
	Config     *rest.Config

	env *Env
	// auditStart is where the audit log ended when the identity was made.
	auditStart int64
}

// adminNamespace holds ServiceAccounts with every right, out of the way of what tests list.
const adminNamespace = "kite-test-admins"

// NewIdentity makes a user with every right.
func (e *Env) NewIdentity() *Identity {
	e.t.Helper()
	return e.identity("", nil)
}

// Token returns a token for a ServiceAccount of the namespace.
func (e *Env) Token(serviceAccount string) string {
	e.t.Helper()
	request := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest",
		"metadata": map[string]any{"name": serviceAccount}, "spec": map[string]any{"expirationSeconds": int64(24 * 3600)},
	}}
	accounts := e.Dynamic.Resource(schema.GroupVersionResource{Version: "v1", Resource: "serviceaccounts"}).Namespace(e.Namespace)
	reply, err := toObject(accounts.Create(context.Background(), request, metav1.CreateOptions{}, "token"))
	check(e.t, err)
	return reply.Str("status.token")
}

// identity makes an administrator if token is "". proxy may be nil.
func (e *Env) identity(token string, proxy *Proxy) *Identity {
	e.t.Helper()
	if token == "" {
		token = e.newAdminToken()
	}
	config := &rest.Config{Host: e.cluster.Server, BearerToken: token, QPS: -1}
	config.CAData = e.cluster.config.CAData
	if proxy != nil {
		config.Host, config.CAData = proxy.URL, proxy.certificate
	}
	log, err := os.Stat(e.cluster.AuditLog)
	check(e.t, err)
	return &Identity{User: tokenUser(token), Token: token, Kubeconfig: e.writeKubeconfig(config), Config: config, env: e, auditStart: log.Size()}
}

func (e *Env) newAdminToken() string {
	e.t.Helper()
	admins, name := e.In(adminNamespace), "admin-"+randomName()
	admins.Apply(fmt.Sprintf("{apiVersion: v1, kind: ServiceAccount, metadata: {name: %s}}", name))
	return admins.Token(name)
}

// grantAdmins makes adminNamespace and waits until its ServiceAccounts have their rights.
func (c *cluster) grantAdmins() error {
	// These outlive any test, so the leftovers are dropped.
	e := &Env{Dynamic: c.dynamic, cluster: c, leftovers: &leftovers{}}
	_, err := e.TryApply(fmt.Sprintf(`
apiVersion: v1
kind: Namespace
metadata: {name: %[1]s}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: %[1]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:serviceaccounts:%[1]s"}]`, adminNamespace))
	if err != nil {
		return err
	}
	config := rest.CopyConfig(c.config)
	config.Impersonate.UserName = "system:serviceaccount:" + adminNamespace + ":default"
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return err
	}
	return poll(func() error {
		_, err := client.Resource(namespaces).Get(context.Background(), adminNamespace, metav1.GetOptions{})
		return err
	})
}

// tokenUser returns the subject of a ServiceAccount token, or "" for any other text.
func tokenUser(token string) string {
	_, rest, _ := strings.Cut(token, ".")
	payload, _, _ := strings.Cut(rest, ".")
	claims, _ := base64.RawURLEncoding.DecodeString(payload)
	return gjson.GetBytes(claims, "sub").String()
}

func (e *Env) writeKubeconfig(config *rest.Config) string {
	e.t.Helper()
	const name = "test"
	path := filepath.Join(e.t.TempDir(), "kubeconfig")
	check(e.t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: config.BearerToken, ClientCertificateData: config.CertData, ClientKeyData: config.KeyData}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: e.Namespace}},
		CurrentContext: name,
	}, path))
	return path
}
