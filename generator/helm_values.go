package generator

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"kite/internal/base/input"
	"kite/internal/kube/rawjson"
)

// A value is one top-level key of a chart's values.yaml and its schema.
type value struct {
	name, doc, schema string
	// initial is the default, as JSON.
	initial string
	// path leads to the field of the Deployment that the value is, if it is one. The field's content is then the default.
	path string
	// adds says that the value's items follow the field's own.
	adds bool
}

const (
	anyMapping = `{"type":"object"}`
	textByKey  = `{"type":"object","additionalProperties":{"type":"string"}}`
	aSwitch    = `{"type":"boolean"}`
	namedItems = `{"type":"array","items":{"type":"object","required":["name"],"properties":{"name":{"type":"string"}}}}`
	// ownKeysKept refuses the labels that select the Pods, and kite's annotations.
	ownKeysKept = `{"type":"object","additionalProperties":{"type":"string"},"propertyNames":{"not":{"pattern":"^(app$|kite/)"}}}`
	// memoryLimit has the spellings that the helper for GOMEMLIMIT reads.
	memoryLimit = `{"type":["string","integer","null"],"pattern":"^[0-9]+(\\.[0-9]+)?([KMGT]i|[kMGT])?$"}`
)

// fields returns the schema of a mapping with just these keys, given in pairs of name and schema.
func fields(pairs ...string) string {
	var members []string
	for i := 0; i < len(pairs); i += 2 {
		members = append(members, rawjson.Quote(pairs[i])+":"+pairs[i+1])
	}
	return `{"type":"object","additionalProperties":false,"properties":{` + strings.Join(members, ",") + `}}`
}

var podValues = []value{
	{name: "imagePullSecrets", path: podPath + ".imagePullSecrets", schema: namedItems, initial: "[]"},
	{
		name: "resources", path: containerPath + ".resources", initial: "{}", doc: "GOMEMLIMIT is 90% of the memory limit, unless env sets it.",
		schema: fields("requests", anyMapping, "limits", `{"type":"object","properties":{"memory":`+memoryLimit+`}}`, "claims", namedItems),
	},
	{name: "nodeSelector", path: podPath + ".nodeSelector", schema: textByKey, initial: "{}"},
	{name: "tolerations", path: podPath + ".tolerations", schema: `{"type":"array","items":{"type":"object"}}`, initial: "[]"},
	{name: "affinity", path: podPath + ".affinity", schema: anyMapping, initial: "{}"},
	{name: "priorityClassName", path: podPath + ".priorityClassName", schema: `{"type":"string"}`, initial: `""`},
	{
		name: "podSecurityContext", path: podPath + ".securityContext", schema: anyMapping, initial: "{}",
		doc: "Add runAsUser if the image has no numeric user other than root.",
	},
	{name: "volumes", path: podPath + ".volumes", adds: true, schema: namedItems, initial: "[]"},
	{name: "volumeMounts", path: containerPath + ".volumeMounts", adds: true, schema: namedItems, initial: "[]"},
}

func (c *chart) values() []value {
	repository, tag := splitImage(gjson.Get(c.deployment, containerPath+".image").Str)
	all := []value{
		{
			name: "image", doc: "Any image whose entrypoint is kite. The tag can be, or end in, a digest.",
			initial: fmt.Sprintf(`{"repository":%s,"tag":%s,"pullPolicy":""}`, rawjson.Quote(repository), rawjson.Quote(tag)),
			schema: fields("repository", `{"type":"string","minLength":1}`, "tag", `{"type":["string","integer"]}`,
				"pullPolicy", `{"enum":["","Always","IfNotPresent","Never"]}`),
		},
		{
			name: "replicas", doc: "Above 1, every controller of the script needs leader election.",
			initial: cmp.Or(gjson.Get(c.deployment, "spec.replicas").Raw, "1"), schema: `{"type":"integer","minimum":0}`,
		},
		{name: "vars", doc: c.varsDoc(), initial: "{}", schema: c.varsSchema()},
		{name: "env", initial: "[]", schema: namedItems},
	}
	for _, v := range podValues {
		if !v.adds {
			v.initial = cmp.Or(gjson.Get(c.deployment, v.path).Raw, v.initial)
		}
		all = append(all, v)
	}
	return append(all,
		value{name: "labels", doc: "For every object, and the Pods.", initial: "{}", schema: ownKeysKept},
		value{name: "annotations", doc: "For every object.", initial: "{}", schema: textByKey},
		value{name: "podLabels", initial: "{}", schema: ownKeysKept},
		value{name: "podAnnotations", initial: "{}", schema: ownKeysKept},
		value{name: "serviceAccount", initial: `{"annotations":{}}`, schema: fields("annotations", textByKey)},
		value{
			name: "metrics", doc: "The ServiceMonitor needs the Prometheus operator, and brings the Service with it. It also takes an interval.",
			initial: `{"service":{"enabled":false},"serviceMonitor":{"enabled":false,"labels":{}}}`,
			schema: fields("service", fields("enabled", aSwitch),
				"serviceMonitor", fields("enabled", aSwitch, "labels", ownKeysKept, "interval", `{"type":"string","minLength":1}`)),
		},
		value{
			name: "crds", doc: "Helm upgrades the CRDs, and leaves them when it uninstalls. Turn this off if another release has them.",
			initial: `{"install":true}`, schema: fields("install", aSwitch),
		},
	)
}

func (c *chart) varsDoc() string {
	list := func(names []string) string { return cmp.Or(quotedWords(names), " none") }
	return "The script's variables that can be set here:" + list(c.settings.FreeVars) +
		"\nThose that can change its rights or how it starts, and so need --var and a new chart:" + list(c.settings.FixedVars)
}

// splitImage leaves a digest with the tag, so that another tag replaces both.
func splitImage(image string) (repository, tag string) {
	name, digest, _ := strings.Cut(image, "@")
	if colon := strings.LastIndex(name, ":"); colon > strings.LastIndex(name, "/") {
		return name[:colon], image[colon+1:]
	}
	return name, digest
}

func (c *chart) addValues() error {
	text := ""
	// A parent chart passes these two to each of its dependencies.
	schemas := []string{"global", anyMapping, "enabled", aSwitch}
	for _, v := range c.values() {
		entry, err := input.YAML("{" + rawjson.Quote(v.name) + ":" + v.initial + "}")
		if err != nil {
			return err
		}
		if v.doc != "" {
			entry = "# " + strings.ReplaceAll(v.doc, "\n", "\n# ") + "\n" + entry
		}
		text += "\n" + entry
		schemas = append(schemas, v.name, v.schema)
	}
	c.files.addYAML("values.yaml", text)

	const name = "values.schema.json"
	head := `{"$comment":` + rawjson.Quote(signature(name)) + `,"$schema":"http://json-schema.org/draft-07/schema#","required":["image","replicas","serviceAccount","metrics","crds"],`
	c.files[name] = gjson.Get(head+fields(schemas...)[1:], "@pretty").Raw
	return nil
}
