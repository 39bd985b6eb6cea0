package crd

import (
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kite/internal/kube/rawjson"
)

// unserved names a Service that does not exist, in words that the API server's error will show.
const unserved = "no-script-serves-k8s-conversion"

const clientConfig = "spec.conversion.webhook.clientConfig"

// WithWebhook returns the definition with its objects converted at an address.
func (d Definition) WithWebhook(address admissionv1.WebhookClientConfig) Definition {
	const conversion = `{"strategy":"Webhook","webhook":{"conversionReviewVersions":["v1"]}}`
	return Definition(rawjson.Set(rawjson.Set(string(d), "spec.conversion", conversion), clientConfig, rawjson.Encode(address)))
}

// AwaitingWebhook returns the definition with a webhook that fails, for use until the real one is known.
// With none, the server would convert by dropping the fields that the other version lacks.
func (d Definition) AwaitingWebhook() Definition {
	return d.WithWebhook(admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: metav1.NamespaceSystem, Name: unserved}})
}

// AwaitsWebhook reports whether the definition is as [Definition.AwaitingWebhook] left it.
func (d Definition) AwaitsWebhook() bool { return d.get(clientConfig+".service.name").Str == unserved }

// HasWebhook reports whether the server calls a webhook to convert the definition's objects.
func (d Definition) HasWebhook() bool { return d.get("spec.conversion.strategy").Str == "Webhook" }

// HasDeployedWebhook reports whether that webhook is one that others rely on, and not a run on the API server's own machine.
func (d Definition) HasDeployedWebhook() bool {
	return d.HasWebhook() && !d.AwaitsWebhook() && !strings.HasPrefix(d.WebhookURL(), "https://127.0.0.1:")
}

// WebhookURL returns "" unless the webhook is given by a URL.
func (d Definition) WebhookURL() string { return d.get(clientConfig + ".url").Str }
