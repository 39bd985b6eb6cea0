package generator

import (
	"fmt"
	"slices"

	"github.com/tidwall/gjson"
	admissionv1 "k8s.io/api/admissionregistration/v1"

	"kite/internal/crd"
	"kite/internal/kube/rawjson"
	"kite/internal/values/k8sobj"
)

// convertedBy returns the CRD whose conversion a server is, or "" for an admission webhook.
func convertedBy(server Server) crd.Definition {
	if first := server.Call.Builtin.Params[0]; first.Type == k8sobj.CRDType {
		return k8sobj.ConversionOf(server.Call.Value(first.Name)).Definition
	}
	return ""
}

// admits reports whether the script has an admission webhook.
func (a *Analysis) admits() bool {
	return slices.ContainsFunc(a.Servers, func(server Server) bool { return convertedBy(server) == "" })
}

// registerConversions points each CRD at the webhook that converts it.
func (m *Manifests) registerConversions(a *Analysis, t trust) error {
	m.CRDs = slices.Clone(m.CRDs)
	for _, server := range a.Servers {
		served := convertedBy(server)
		if served == "" {
			continue
		}
		i := slices.IndexFunc(m.CRDs, func(text string) bool { return crd.Definition(text).Name() == served.Name() })
		if i < 0 {
			return fmt.Errorf("%s: the manifests have no CRD %s to convert; call k8s.apply with it first", server.Place, served.Name())
		}
		m.CRDs[i] = string(crd.Definition(m.CRDs[i]).WithWebhook(m.clientConfig(server.Call.String("path"), t)))
		for key, value := range t.annotations {
			m.CRDs[i] = rawjson.Set(m.CRDs[i], "metadata.annotations."+gjson.Escape(key), rawjson.Quote(value))
		}
	}
	return nil
}

func (m *Manifests) clientConfig(path string, t trust) admissionv1.WebhookClientConfig {
	return admissionv1.WebhookClientConfig{
		CABundle: t.caBundle, Service: &admissionv1.ServiceReference{Namespace: m.Meta.Namespace, Name: m.Meta.Name, Path: &path},
	}
}

// CheckConversions fails if a CRD has functions that no webhook of the manifests serves.
func (m *Manifests) CheckConversions() error {
	for _, text := range m.CRDs {
		if d := crd.Definition(text); d.AwaitsWebhook() {
			return fmt.Errorf("nothing serves the upgrade and downgrade functions of %s; call k8s.conversion(CRD, block = False) "+
				"before k8s.control, and use gen-webhook-artifacts", d.Name())
		}
	}
	return nil
}

// BreakingChanges names each change from the JSON of earlier CRDs that can break a client or lose data.
func (m *Manifests) BreakingChanges(earlier []string) (found []string) {
	for _, text := range earlier {
		old := crd.Definition(text)
		i := slices.IndexFunc(m.CRDs, func(text string) bool { return crd.Definition(text).Name() == old.Name() })
		if i < 0 {
			found = append(found, old.Name()+": the CRD is left out; a tool that prunes would delete it with all its objects")
			continue
		}
		for _, change := range crd.Breaking(old, crd.Definition(m.CRDs[i])) {
			found = append(found, old.Name()+": "+change)
		}
	}
	return found
}
