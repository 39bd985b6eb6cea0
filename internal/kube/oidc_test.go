package kube_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"kite/internal/kube"
)

func TestKubeconfigWithAnOIDCProvider(t *testing.T) {
	t.Parallel()
	claims := fmt.Appendf(nil, `{"exp":%d}`, time.Now().Add(time.Hour).Unix())
	token := "header." + base64.RawURLEncoding.EncodeToString(claims) + ".signature"
	var sent atomic.Value
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent.Store(r.Header.Get("Authorization"))
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write([]byte("{}"))
	}))
	defer server.Close()
	path := filepath.Join(t.TempDir(), "kubeconfig")
	err := os.WriteFile(path, fmt.Appendf(nil, `
current-context: c
contexts: [{name: c, context: {cluster: c, user: u}}]
clusters: [{name: c, cluster: {server: %[1]q, insecure-skip-tls-verify: true}}]
users: [{name: u, user: {auth-provider: {name: oidc, config: {idp-issuer-url: %[1]q, client-id: kite, id-token: %[2]q}}}}]
`, server.URL, token), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	client, err := kube.Connect(t.Context(), kube.Options{Kubeconfig: path})
	if err != nil {
		t.Fatal(err)
	}
	client.Close()
	if got := sent.Load(); got != "Bearer "+token {
		t.Errorf("the server got the credentials %q", got)
	}
}
