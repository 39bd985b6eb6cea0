package kube_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"kite/internal/kube"
)

// The API server answers in plain text for a kind that was removed, so client-go makes up the message.
func TestAPlainTextRefusalNamesNoWrongGroup(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "gadgets") {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write([]byte("{}"))
	}))
	defer server.Close()
	client, err := kube.Connect(t.Context(), kube.Options{KubeconfigData: fmt.Sprintf(`
current-context: c
contexts: [{name: c, context: {cluster: c}}]
clusters: [{name: c, cluster: {server: %q}}]`, server.URL)})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	_, err = client.Get(t.Context(), &kube.Resource{Group: "kite.test", Version: "v1", Plural: "gadgets"}, kube.Key{Name: "g"})
	if err == nil || !strings.Contains(err.Error(), "(get gadgets g)") {
		t.Errorf("got %v", err)
	}
}
