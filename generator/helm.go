package generator

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"

	"kite/internal/analysis"
	"kite/internal/kube/rawjson"
)

// ReleaseNamespace is the [Options].Namespace for a chart. It stands for the one that Helm installs into.
const ReleaseNamespace = "helm-release-namespace"

// chartFiles are the parts of a chart that come from no object. In them, CHART stands for its name.
//
//go:embed chart/*
var chartFiles embed.FS

// A chart turns the objects of manifests into templates.
type chart struct {
	*Manifests
	settings analysis.Settings
	// varSchemas holds the name and the schema of each free variable, in turn.
	varSchemas []string
	files      Folder
	// deployment is the JSON that the values take their defaults from.
	deployment string
}

// Chart returns a Helm chart. With its default values it gives the objects of [Manifests.YAML], less the Namespace.
func (m *Manifests) Chart(ctx context.Context) (Folder, error) {
	if m.analysis == nil || m.analysis.options.Namespace != ReleaseNamespace {
		return nil, errors.New("a chart needs the manifests of an analysis whose namespace is generator.ReleaseNamespace")
	}
	a := m.analysis
	settings, err := analysis.FindSettings(ctx, a.program, a.options, a.result)
	if err != nil {
		return nil, err
	}
	objects, err := m.objects()
	if err != nil {
		return nil, err
	}
	c := &chart{Manifests: m, settings: settings, files: Folder{}, deployment: rawjson.Encode(m.Deployment)}
	if err := c.tryVars(ctx); err != nil {
		return nil, err
	}
	// The number of replicas is a value, so the budget is there in any case.
	budget := tidy(rawjson.Encode(disruptionBudget(m.Meta)))
	for _, object := range slices.DeleteFunc(objects, func(object string) bool { return object == budget }) {
		if err := c.addObject(object, ""); err != nil {
			return nil, err
		}
	}
	if err := c.addObject(budget, severalReplicas); err != nil {
		return nil, err
	}
	if err := c.addMetrics(); err != nil {
		return nil, err
	}
	c.files.addYAML("Chart.yaml", c.file("Chart.yaml"))
	c.addHelmFile("templates/_helpers.tpl", c.file("helpers.tpl"))
	c.addHelmFile("templates/checks.yaml", c.checks())
	return c.files, c.addValues()
}

const severalReplicas = "gt (int .Values.replicas) 1"

func (c *chart) file(name string) string {
	text, _ := chartFiles.ReadFile("chart/" + name) // the names are constants
	return strings.NewReplacer("CHART", c.Meta.Name, "SECRET", c.secretName()).Replace(string(text))
}

// addHelmFile signs a file with a comment that stays out of Helm's output.
func (c *chart) addHelmFile(name, text string) {
	c.files[name] = "{{- /* " + signature(name) + " */ -}}\n" + text
}

// include returns the pipeline that calls a definition in helpers.tpl.
func (c *chart) include(helper string) string {
	return fmt.Sprintf(`include "%s.%s" .`, c.Meta.Name, helper)
}

// certificate returns the pipeline for a key of the webhooks' Secret. Helm makes that, since a certificate names the namespace.
func (c *chart) certificate(key string) string {
	return fmt.Sprintf("get (%s | fromJson) %q", c.include("certificate"), key)
}

// addObject adds an object's template, which counts only while a condition holds, if there is one.
func (c *chart) addObject(object, condition string) error {
	t := newTemplate(object)
	switch kind := t.get("kind").Str; {
	case kind == "Namespace" && t.get("metadata.name").Str == ReleaseNamespace:
		return nil
	case kind == crdKind:
		condition = ".Values.crds.install"
		t.json = rawjson.Set(t.json, `metadata.annotations.helm\.sh/resource-policy`, `"keep"`)
	case kind == "Deployment" && t.get("metadata.name").Str == c.Deployment.Name:
		c.fillDeployment(t)
	case kind == "Role" || kind == "RoleBinding":
		c.keepRolesApart(t)
	case kind == "Secret" && t.get("metadata.name").Str == c.secretName():
		for _, key := range []string{corev1.TLSCertKey, corev1.TLSPrivateKeyKey} {
			t.set("data."+gjson.Escape(key), "{{ "+c.certificate(key)+" }}")
		}
	case kind == "ServiceMonitor":
		t.extend("spec.endpoints.0", `pick .Values.metrics.serviceMonitor "interval"`)
	}
	c.addUsersMetadata(t)
	t.rewriteStrings(c.actionFor)
	text, err := t.text()
	if condition != "" {
		text = "{{- if " + condition + " }}\n" + text + "{{- end }}\n"
	}
	c.addHelmFile(c.files.nameFor("templates/", object), text)
	return err
}

func (c *chart) addUsersMetadata(t *template) {
	labels, annotations := ".Values.labels", ".Values.annotations"
	switch t.get("kind").Str {
	case "ServiceAccount":
		annotations = merged(".Values.serviceAccount.annotations", annotations)
	case "ServiceMonitor":
		labels = merged(".Values.metrics.serviceMonitor.labels", labels)
	}
	for _, field := range [][2]string{{"metadata.labels", labels}, {"metadata.annotations", annotations}} {
		path, pipeline := field[0], field[1]
		// The object's own entries win.
		if own := t.get(path + ".@keys").Array(); len(own) > 0 {
			pipeline = "omit (" + pipeline + " | default dict)"
			for _, key := range own {
				pipeline += " " + strconv.Quote(key.Str)
			}
		}
		t.extend(path, pipeline)
	}
}

// merged returns the pipeline that joins two mappings, of which the first wins. Helm removes a value that is set to null.
func merged(first, second string) string {
	return fmt.Sprintf("merge (dict) (default dict %s) (default dict %s)", first, second)
}

// keepRolesApart renames a Role in a namespace that the script names, if Helm installs into that
// very namespace. The Role for the Pod's own namespace has the same name.
func (c *chart) keepRolesApart(t *template) {
	namespace, name := t.get("metadata.namespace").Str, t.get("metadata.name").Str
	inOwnNamespace := func(rule Rule) bool { return rule.Namespace == ReleaseNamespace }
	if namespace == ReleaseNamespace || !slices.ContainsFunc(c.analysis.Rules, inOwnNamespace) {
		return
	}
	action := strings.TrimSuffix(c.inRelease(name), `"`) + fmt.Sprintf(`{{ if eq .Release.Namespace %q }}:named{{ end }}"`, namespace)
	t.set("metadata.name", action)
	if t.get("roleRef.name").Str == name {
		t.set("roleRef.name", action)
	}
}

// actionFor returns what replaces a string that depends on the release, or that Helm would damage.
func (c *chart) actionFor(path []string, parent gjson.Result, text string) string {
	key, isUsersText := path[len(path)-1], path[0] == "data" || slices.Contains(path, "args")
	certificate := c.certificate(corev1.TLSCertKey)
	switch {
	case key == "caBundle" && parent.Get("service.namespace").Str == ReleaseNamespace:
		return "{{ " + certificate + " }}"
	case key == "kite/certificate":
		return "{{ " + certificate + " | b64dec | sha256sum | quote }}"
	case !isUsersText && text == c.Meta.Labels[InstallLabel] && key == InstallLabel:
		return "{{ " + c.include("install") + " | quote }}"
	case !isUsersText && strings.Contains(text, ReleaseNamespace):
		return c.inRelease(text)
	case strings.Contains(text, helmDrops):
		return literal(text)
	}
	return ""
}

func (c *chart) inRelease(text string) string {
	return strings.ReplaceAll(literal(text), ReleaseNamespace, "{{ .Release.Namespace }}")
}

const (
	podPath       = "spec.template.spec"
	containerPath = podPath + ".containers.0"
)

func (c *chart) fillDeployment(t *template) {
	t.set("spec.replicas", "{{ int .Values.replicas }}")
	t.set(containerPath+".image", "{{ "+c.include("image")+" | quote }}")
	t.replace(containerPath+".imagePullPolicy", ".Values.image.pullPolicy")
	t.extend("spec.template.metadata.labels", merged(".Values.podLabels", ".Values.labels"))
	t.extend("spec.template.metadata.annotations", ".Values.podAnnotations")
	t.extend(containerPath+".args", c.include("args")+" | fromJsonArray")

	// GOMEMLIMIT follows the resources, so the helper gives it.
	if i := slices.IndexFunc(c.Deployment.Spec.Template.Spec.Containers[0].Env, isMemoryLimit); i >= 0 {
		t.json = rawjson.Delete(t.json, fmt.Sprint(containerPath, ".env.", i))
	}
	if t.get(containerPath+".env.#").Int() == 0 {
		t.json = rawjson.Delete(t.json, containerPath+".env")
	}
	t.extend(containerPath+".env", c.include("env")+" | fromJsonArray")

	for _, v := range podValues {
		if v.adds {
			t.extend(v.path, ".Values."+v.name)
		} else {
			t.replace(v.path, ".Values."+v.name)
		}
	}
	t.json = rawjson.Delete(t.json, podPath+".topologySpreadConstraints")
	c.insertSpreading(t)
}

func isMemoryLimit(setting corev1.EnvVar) bool { return setting.Name == "GOMEMLIMIT" }

func (c *chart) insertSpreading(t *template) {
	field := newTemplate(`{"topologySpreadConstraints":` + rawjson.Encode(spreading(c.Meta)) + `}`)
	field.rewriteStrings(c.actionFor)
	text, _ := field.text() // its JSON is the encoder's
	t.insert(podPath, strings.Split("{{- if "+severalReplicas+" }}\n"+text+"{{- end }}", "\n")...)
}

// addMetrics adds a Service and a ServiceMonitor, whose label tells it from the webhooks' Service.
func (c *chart) addMetrics() error {
	meta := *c.Meta.DeepCopy()
	meta.Name, meta.Labels["kite/service"] = meta.Name+"-metrics", "metrics"
	service := fmt.Sprintf(`{"apiVersion":"v1","kind":"Service","metadata":%s,"spec":{"selector":%s,
		"ports":[{"name":"metrics","port":%d,"targetPort":"health"}]}}`, rawjson.Encode(meta), rawjson.Encode(c.Meta.Labels), c.analysis.healthPort())
	if err := c.addObject(service, wantsMetrics); err != nil {
		return err
	}
	monitor := fmt.Sprintf(`{"apiVersion":"monitoring.coreos.com/v1","kind":"ServiceMonitor","metadata":%s,
		"spec":{"selector":{"matchLabels":%s},"endpoints":[{"port":"metrics"}]}}`, rawjson.Encode(meta), rawjson.Encode(meta.Labels))
	return c.addObject(monitor, ".Values.metrics.serviceMonitor.enabled")
}

const wantsMetrics = "or .Values.metrics.service.enabled .Values.metrics.serviceMonitor.enabled"
