package children

import (
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"kite/internal/kube/rawjson"
)

var fieldPaths = map[string][]pathStep{
	"spec.replicas":                      {{key: "spec"}, {key: "replicas"}},
	`spec.values["a.b"].0`:               {{key: "spec"}, {key: "values"}, {key: "a.b"}, {key: "0"}},
	"spec.hard.count/pods":               {{key: "spec"}, {key: "hard"}, {key: "count/pods"}},
	"webhooks[*].caBundle":               {{key: "webhooks"}, {item: true}, {key: "caBundle"}},
	"l[name=a.b/c].image":                {{key: "l"}, {true, "name", "a.b/c"}, {key: "image"}},
	`l[name="a b"].image`:                {{key: "l"}, {true, "name", "a b"}, {key: "image"}},
	"l[name='app'].image":                {{key: "l"}, {true, "name", "app"}, {key: "image"}},
	"data.tls.crt":                       {{key: "data"}, {key: "tls.crt"}},
	"stringData..dockerconfigjson":       {{key: "stringData"}, {key: ".dockerconfigjson"}},
	"binaryData.logo.png":                {{key: "binaryData"}, {key: "logo.png"}},
	`data["tls.crt"]`:                    {{key: "data"}, {key: "tls.crt"}},
	"spec.data.a.b":                      {{key: "spec"}, {key: "data"}, {key: "a"}, {key: "b"}},
	"metadata.annotations":               {{key: "metadata"}, {key: "annotations"}},
	"spec.metadata.labels.example.com/x": {{key: "spec"}, {key: "metadata"}, {key: "labels"}, {key: "example.com/x"}},
}

// badFieldPaths are by a part of their error.
var badFieldPaths = map[string][]string{
	"not UTF-8": {"spec.\x95"},
	"is not a path": {
		"", ".spec", "spec.", "spec..a", "spec. a", "l[0].a", "l[name].a", "l[name=a", `a[""]`, "data.",
		"/spec/replicas", "$.spec", "l.*.image", "data.*", "l[name==a].b", "l[name = a].b", "l[name=*].b", `l[?(@.name=="a")].b`, `spec."a.b"`,
	},
	"ends in items":     {"l[*]", "l[name=a]"},
	"cannot be ignored": {"kind", "apiVersion", "metadata", "metadata.name", "metadata.ownerReferences[*].uid", "metadata[labels=a].b"},
}

func TestParseFieldPath(t *testing.T) {
	for text, want := range fieldPaths {
		if got, err := ParseFieldPath(text); err != nil || !slices.Equal(got.steps, want) {
			t.Errorf("%s: got %v and %v, want %v", text, got.steps, err, want)
		}
	}
	for want, texts := range badFieldPaths {
		for _, text := range texts {
			if _, err := ParseFieldPath(text); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want an error with %q", text, err, want)
			}
		}
	}
}

// FuzzFieldPath checks that a path which parses leads to its field, and to no other.
func FuzzFieldPath(f *testing.F) {
	for text := range fieldPaths {
		f.Add(text)
	}
	for _, texts := range badFieldPaths {
		for _, text := range texts {
			f.Add(text)
		}
	}
	for _, key := range []string{"-1", "#", "@this", "a|b", ":a", `\`, "*?", "{a}", "é\n"} {
		f.Add(`spec["` + key + `"]["` + key + `"]`)
	}
	f.Fuzz(func(t *testing.T, text string) {
		path, err := ParseFieldPath(text)
		if err != nil {
			return
		}
		with, without := documentFor(path.steps, `"given"`), documentFor(path.steps, "")
		if got := withoutFields(with, []FieldPath{path}); !gjson.Valid(got) || !rawjson.Same(gjson.Parse(got), gjson.Parse(without)) {
			t.Errorf("%s without the field is %s, want %s", with, got, without)
		}
		live := documentFor(path.steps, `"live"`)
		for _, manifest := range []string{with, without} {
			if got := withLiveFields(manifest, []FieldPath{path}, liveChild(live, "")); !gjson.Valid(got) || !rawjson.Same(gjson.Parse(got), gjson.Parse(live)) {
				t.Errorf("%s with the live field is %s, want %s", manifest, got, live)
			}
		}
	})
}

// documentFor returns JSON in which the steps lead to leaf, or to no value if that is "". Each mapping has one more member.
func documentFor(steps []pathStep, leaf string) string {
	step, inner := steps[0], leaf
	if len(steps) > 1 {
		inner = documentFor(steps[1:], leaf)
	}
	switch {
	case step.item && step.key == "":
		return "[" + inner + "]"
	case step.item && (steps[1].item || steps[1].key == step.key):
		// No item can have both the key and the rest of the path.
		return "[]"
	case step.item:
		return "[{" + rawjson.Quote(step.key) + ":" + rawjson.Quote(step.value) + "," + inner[1:] + "]"
	case inner == "":
		return `{"\"other":1}`
	}
	return `{"\"other":1,` + rawjson.Quote(step.key) + ":" + inner + "}"
}
