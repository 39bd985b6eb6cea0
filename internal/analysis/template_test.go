package analysis

import (
	"strings"
	"testing"
)

func TestOutlineOfALargeRecursionIsBounded(t *testing.T) {
	text := `{{ define "a" }}` + strings.Repeat("key: value\n", 20_000) + `{{ include "a" . }}{{ include "a" . }}{{ end }}{{ include "a" . }}`
	if size := len(outline(text)); size > 4*maxIncludedBytes {
		t.Errorf("the outline of %d bytes has %d", len(text), size)
	}
}

func TestOutline(t *testing.T) {
	for text, want := range map[string]string{
		"kind: {{ .kind }}":                     "kind: {{ .kind }}",
		"kind: {{ toJson .kind }}":              "kind: {{}}",
		"kind: {{ toJson":                       "kind: {{ toJson",
		"metadata:\n{{ toYaml .m | indent 2 }}": "metadata:\n  KEYS",
		"metadata: {{- with .m }}{{ toYaml . | nindent 2 }}{{ end }}":               "metadata:\n  KEYS",
		"kind: {{ if toJson . }}Job{{ else }}Pod{{ end }}":                          "kind: {{}}Job{{}}Pod",
		"kind: Job\n{{- $a := toJson . }}{{ if $a }}\na: b{{ end }}":                "kind: Job\na: b",
		`{{ define "r" }}kind: Job{{ end }}to: {{- include "r" . | nindent 2 }}`:    "to:\n  kind: Job",
		`{{ define "r" }}Job{{ end }}kind: {{ include "r" . | printf "Cron%s" }}`:   "kind: {{}}",
		`{{ define "loop" }}{{ include "loop" . }}{{ end }}{{ template "loop" . }}`: "KEYS",
	} {
		if got := strings.ReplaceAll(outline(text), unknownKeys+": "+unknownText, "KEYS"); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
