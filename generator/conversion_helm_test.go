//go:build helm

package generator_test

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestHelmPointsAConversionAtItsRelease(t *testing.T) {
	t.Parallel()
	generated := generateWebhooks(t, convertingScript+"k8s.apply(CRD)\nk8s.conversion(CRD)", "--format=helm", "--out=chart")
	generated.WaitExit(0)
	objects := parseStream(t, mustHelm(t, nil, "template", "any", filepath.Join(generated.Dir, "chart"), "-n", "sites"))
	address := objects.Get(`#(kind=="CustomResourceDefinition").spec.conversion.webhook.clientConfig`)
	if got := address.Get("service.[namespace,name,path]").Raw; got != `["sites","webhook","/convert"]` {
		t.Errorf("the CRD is converted at %s", got)
	}
	const pemInBase64 = "LS0tLS1CRUdJTi"
	served := objects.Get(`#(kind=="Secret").data.tls\.crt`).Str
	if trusted := address.Get("caBundle").Str; trusted != served || !strings.HasPrefix(served, pemInBase64) {
		t.Errorf("the CRD trusts %q, and the Pod serves %q", trusted, served)
	}
}
