package generator

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"kite/internal/engine/admission"
	"kite/internal/engine/listen"
)

// Webhooks say how the API server reaches a script's webhooks.
type Webhooks struct {
	Rules []WebhookRule
	// CertManager asks cert-manager for the certificate.
	CertManager bool
	// CertDir otherwise names a folder that keeps it from one run to the next.
	CertDir string
	// Installed, if set, is asked before a new certificate is made. It returns the pair in a
	// Secret, or none if that does not exist, and the cluster that it asked.
	Installed func(namespace, name string) (pair KeyPair, cluster string, err error)
	// ClusterNamed says that the user chose the cluster, so that failing to reach it is an error.
	ClusterNamed bool
	// FailOpen admits requests while the webhook cannot be reached.
	FailOpen bool
	// Excluded namespaces are never reviewed, and neither is the webhook's own.
	Excluded []string
}

const (
	webhookPort = 9443
	certDir     = "/certs"
)

// AddWebhooks makes the Deployment serve the script's webhooks, and registers them.
func (m *Manifests) AddWebhooks(a *Analysis, w Webhooks) error {
	if err := w.check(a); err != nil {
		return err
	}
	if len(validation.IsDNS1035Label(m.Meta.Name)) > 0 {
		return fmt.Errorf("%q cannot name a Service, which starts with a letter; pass --name", m.Meta.Name)
	}
	m.serveWebhooks()
	trusted, err := m.addCertificate(a, w)
	if err != nil {
		return err
	}
	if m.Meta.Namespace == metav1.NamespaceDefault && a.admits() {
		a.note("a webhook never reviews its own namespace, here default; choose another with -n")
	}
	if m.Deployment.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType {
		a.note("the webhook is down during each update, since a controller without a Lease cannot run twice; pass leader_election = True")
	}
	m.register(a, w, trusted)
	return m.registerConversions(a, trusted)
}

func (w Webhooks) check(a *Analysis) error {
	if len(a.Servers) == 0 {
		return errors.New("the script starts no webhook; call k8s.webhook or k8s.conversion at the top level or in main()")
	}
	if a.options.WatchNamespace == a.options.Namespace && a.admits() {
		return errors.New("a webhook never reviews its own namespace, so --watch-namespace must differ from -n")
	}
	if slices.ContainsFunc(a.Controllers, func(c Controller) bool { return c.HealthPort == webhookPort }) {
		return fmt.Errorf("the Pod serves webhooks on port %d; choose another health_port", webhookPort)
	}
	if slices.ContainsFunc(a.Receivers, func(r Server) bool { return r.Call.Int("port") == webhookPort }) {
		return fmt.Errorf("the Pod serves webhooks on port %d; give the receiver another", webhookPort)
	}
	var paths, admitting []string
	for _, server := range a.Servers {
		path := server.Call.String("path")
		invalid := func(step string) bool { return len(validation.IsDNS1123Subdomain(step)) > 0 }
		switch {
		case slices.Contains(paths, path):
			return fmt.Errorf("%s: all webhooks share one port in the Pod, and an earlier one has the path %s", server.Place, path)
		case path != "/" && slices.ContainsFunc(strings.Split(strings.Trim(path, "/"), "/"), invalid):
			return fmt.Errorf("%s: the API server refuses the path %s; use lower-case letters, digits and inner dashes", server.Place, path)
		}
		paths = append(paths, path)
		if recheck := admission.RecheckPath(path); validatesAndMutates(server) {
			if slices.Contains(paths, recheck) {
				return fmt.Errorf("%s: this webhook validates again at %s, and an earlier one has that path", server.Place, recheck)
			}
			paths = append(paths, recheck)
		}
		if convertedBy(server) == "" {
			admitting = append(admitting, path)
		}
	}
	if len(w.Rules) > 0 && len(admitting) == 0 {
		return errors.New("--rule: the script has only a conversion webhook, which needs none")
	}
	for _, rule := range w.Rules {
		if rule.Path != "" && !slices.Contains(admitting, rule.Path) {
			return fmt.Errorf("--rule: the script has no webhook at %s, only at %s", rule.Path, strings.Join(admitting, ", "))
		}
		if err := rule.checkReach(a); err != nil {
			return fmt.Errorf("--rule: %w", err)
		}
	}
	return nil
}

func validatesAndMutates(server Server) bool {
	return convertedBy(server) == "" && server.Call.Has("validate") && server.Call.Has("mutate")
}

// serveWebhooks overrides the script's ports and certificate paths, whatever they are.
func (m *Manifests) serveWebhooks() {
	pod, port := &m.Deployment.Spec.Template.Spec, intstr.FromString("webhook")
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: "certs", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: m.secretName()}}})
	c := &pod.Containers[0]
	c.Name = "webhook"
	c.Args = append(c.Args, fmt.Sprint("--webhook-address=:", webhookPort), "--webhook-cert-dir="+certDir)
	c.VolumeMounts = append(c.VolumeMounts, corev1.VolumeMount{Name: "certs", MountPath: certDir, ReadOnly: true})
	c.Ports = append(c.Ports, corev1.ContainerPort{Name: port.StrVal, ContainerPort: webhookPort})
	// Unlike /readyz, this also passes on a standby, which serves webhooks too. It must not wait
	// for the caches either: filling them can need a conversion, which only a ready Pod is asked for.
	c.ReadinessProbe = &corev1.Probe{
		ProbeHandler:  corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: listen.HealthPath, Port: port, Scheme: corev1.URISchemeHTTPS}},
		PeriodSeconds: 5, TimeoutSeconds: 3,
	}
	c.Lifecycle = lingering()
	m.More = append(m.More, &corev1.Service{TypeMeta: typeOf("v1", "Service"), ObjectMeta: m.Meta, Spec: corev1.ServiceSpec{
		Selector: m.Meta.Labels, Ports: []corev1.ServicePort{{Name: "https", Port: 443, TargetPort: port}},
	}})
}

// lingering delays a stop, since requests still arrive until every node has dropped the endpoint.
func lingering() *corev1.Lifecycle {
	return &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: 5}}}
}

func (m *Manifests) serviceHost() string { return m.Meta.Name + "." + m.Meta.Namespace + ".svc" }

// register makes a webhook with a mutate handler a mutating one, as only those may send a patch.
// If it also has a validate handler, that is asked again once all mutations are made.
func (m *Manifests) register(a *Analysis, w Webhooks, trusted trust) {
	// A configuration is cluster-scoped, so its name tells installations apart.
	meta := metav1.ObjectMeta{Name: m.Meta.Name + "." + m.Meta.Namespace, Labels: m.Meta.Labels, Annotations: trusted.annotations}
	version := admissionv1.SchemeGroupVersion.String()
	mutating := &admissionv1.MutatingWebhookConfiguration{TypeMeta: typeOf(version, "MutatingWebhookConfiguration"), ObjectMeta: meta}
	validating := &admissionv1.ValidatingWebhookConfiguration{TypeMeta: typeOf(version, "ValidatingWebhookConfiguration"), ObjectMeta: meta}
	for i, server := range a.Servers {
		if convertedBy(server) != "" {
			continue
		}
		hook, path := w.hook(a, server), server.Call.String("path")
		if len(hook.Rules) == 0 {
			a.note("%s: no --rule covers %s, so the API server will not call it", server.Place, path)
			continue
		}
		if !server.Call.Has("validate") && onlyDeletions(hook.Rules) {
			a.note("%s: the rules send only deletions to %s, and mutate is skipped for those", server.Place, path)
		}
		if hook.Name = m.serviceHost(); i > 0 {
			hook.Name = fmt.Sprintf("%d.%s", i+1, hook.Name)
		}
		hook.ClientConfig = m.clientConfig(path, trusted)
		if !server.Call.Has("mutate") {
			validating.Webhooks = append(validating.Webhooks, hook)
			continue
		}
		mutating.Webhooks = append(mutating.Webhooks, admissionv1.MutatingWebhook{
			Name: hook.Name, ClientConfig: hook.ClientConfig, Rules: hook.Rules, FailurePolicy: hook.FailurePolicy, NamespaceSelector: hook.NamespaceSelector,
			SideEffects: hook.SideEffects, TimeoutSeconds: hook.TimeoutSeconds, AdmissionReviewVersions: hook.AdmissionReviewVersions,
		})
		if validatesAndMutates(server) {
			hook.ClientConfig = m.clientConfig(admission.RecheckPath(path), trusted)
			validating.Webhooks = append(validating.Webhooks, hook)
		}
	}
	if len(mutating.Webhooks) > 0 {
		m.More = append(m.More, mutating)
	}
	if len(validating.Webhooks) > 0 {
		m.More = append(m.More, validating)
	}
}

// hook says when the API server calls a webhook, and how long it waits.
func (w Webhooks) hook(a *Analysis, server Server) admissionv1.ValidatingWebhook {
	excluded := slices.Compact(slices.Sorted(slices.Values(append([]string{a.options.Namespace}, w.Excluded...))))
	namespaces := metav1.LabelSelectorRequirement{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpNotIn, Values: excluded}
	if only := a.options.WatchNamespace; only != "" {
		namespaces.Operator, namespaces.Values = metav1.LabelSelectorOpIn, []string{only}
	}
	hook := admissionv1.ValidatingWebhook{
		NamespaceSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{namespaces}},
		FailurePolicy:     new(admissionv1.Fail), SideEffects: new(admissionv1.SideEffectClassNoneOnDryRun), AdmissionReviewVersions: []string{"v1"},
	}
	if w.FailOpen {
		hook.FailurePolicy = new(admissionv1.Ignore)
	}
	if server.Call.Has("timeout") {
		hook.TimeoutSeconds = new(int32(min(30, server.Call.Duration("timeout")/time.Second+2)))
	}
	for _, rule := range w.Rules {
		if rule.Path == "" || rule.Path == server.Call.String("path") {
			hook.Rules = append(hook.Rules, rule.RuleWithOperations)
		}
	}
	return hook
}
