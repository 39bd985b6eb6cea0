package generator

import (
	"fmt"
	"path/filepath"
	"slices"

	"go.starlark.net/starlark"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"kite/internal/engine/listen"
)

// serveReceivers adds a Service with each port of the script's receivers. It is not
// the webhooks' Service, so that exposing it exposes nothing else.
func (m *Manifests) serveReceivers() error {
	a, c := m.analysis, &m.Deployment.Spec.Template.Spec.Containers[0]
	if len(a.Receivers) == 0 {
		return nil
	}
	service := &corev1.Service{TypeMeta: typeOf("v1", "Service"), ObjectMeta: m.Meta, Spec: corev1.ServiceSpec{Selector: m.Meta.Labels}}
	service.Name += "-receiver"
	if len(validation.IsDNS1035Label(service.Name)) > 0 {
		return fmt.Errorf("%q cannot name a Service, which starts with a letter and has at most 63 characters; pass --name", service.Name)
	}
	for _, receiver := range a.Receivers {
		a.noteOnGuard(receiver)
		number := int32(receiver.Call.Int("port"))
		if slices.ContainsFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return p.Port == number }) {
			continue
		}
		protocol, scheme := "http", corev1.URISchemeHTTP
		if receiver.Call.Has("tls_cert") {
			protocol, scheme = "https", corev1.URISchemeHTTPS
		}
		name := fmt.Sprint(protocol, "-", number)
		c.Ports = append(c.Ports, corev1.ContainerPort{Name: name, ContainerPort: number})
		service.Spec.Ports = append(service.Spec.Ports, corev1.ServicePort{Name: name, Port: number, TargetPort: intstr.FromString(name)})
		if c.ReadinessProbe == nil {
			c.ReadinessProbe = &corev1.Probe{
				ProbeHandler:  corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: listen.HealthPath, Port: intstr.FromString(name), Scheme: scheme}},
				PeriodSeconds: 5, TimeoutSeconds: 3,
			}
		}
	}
	if m.Deployment.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType {
		a.note("the receiver is down during each update, since a controller without a Lease cannot run twice; pass leader_election = True")
	}
	c.Lifecycle = lingering()
	m.More = append(m.More, service)
	return nil
}

func (a *Analysis) noteOnGuard(receiver Server) {
	if receiver.Call.Bool("open") {
		a.note("%s: anyone who reaches the Service can call %s", receiver.Place, receiver.Call.String("path"))
	}
	if receiver.Call.Has("tls_cert") && !filepath.IsAbs(receiver.Call.String("tls_key")) {
		a.note("%s: tls_cert and tls_key are not bundled; mount them into the Pod, and give their absolute paths and --allow-fs", receiver.Place)
	}
	for _, param := range []string{"token", "hmac_key"} {
		if _, inSecret := receiver.Call.Value(param).(starlark.IterableMapping); receiver.Call.Has(param) && !inSecret {
			a.note(`%s: if %s comes from the script or a --var, the output holds it; {"secret": NAME, "key": KEY} keeps it in a Secret`, receiver.Place, param)
		}
	}
}
