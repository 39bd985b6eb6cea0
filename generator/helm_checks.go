package generator

import (
	"fmt"
	"strconv"
	"strings"
)

// checks returns a template that gives nothing, and fails for values that the script cannot run with.
func (c *chart) checks() string {
	a := c.analysis
	var text strings.Builder
	refuse := func(condition, why string) {
		fmt.Fprintf(&text, "{{- if %s }}\n{{- fail %q }}\n{{- end }}\n", condition, why)
	}
	if _, err := strategyFor(a.Controllers, 2); err != nil {
		refuse(severalReplicas, strings.Replace(err.Error(), "--replicas 2", "replicas above 1", 1))
	}
	if a.healthPort() == 0 {
		refuse(wantsMetrics, "the script serves no metrics; give it a health_port, and generate the chart again")
	}
	if watched := a.options.WatchNamespace; watched != "" && a.admits() {
		refuse(fmt.Sprintf("eq .Release.Namespace %q", watched), "a webhook never reviews its own namespace, so install it outside "+watched)
	}
	const decides = " can change the script's rights, or how it starts; "
	for _, name := range c.settings.FixedVars {
		refuse(fmt.Sprintf("hasKey (default dict .Values.vars) %q", name), "vars: "+name+decides+"generate the chart again with --var")
	}
	text.WriteString("{{- range $name, $_ := .Values.vars }}\n")
	refuse("not (has $name (list"+quotedWords(c.settings.FreeVars)+"))", "vars: the script has no such variable; see values.yaml for those that it has")
	text.WriteString("{{- end }}\n{{- range .Values.env }}\n")
	refuse(`regexMatch "^(STAR)?KITE_VAR_" .name`, "env: set the script's variables with vars")
	for _, name := range c.settings.FixedEnv {
		refuse(fmt.Sprintf("eq .name %q", name), "env: "+name+decides+"read it with var_str, and generate the chart with --var")
	}
	return text.String() + "{{- end }}\n"
}

func quotedWords(words []string) (text string) {
	for _, word := range words {
		text += " " + strconv.Quote(word)
	}
	return text
}
