package generator

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"kite/internal/base/input"
	"kite/internal/kube/rawjson"
)

// A template is an object on its way to becoming a Helm template. Markers in its JSON stand for
// Helm's actions until the JSON has become YAML and the braces in its text are escaped.
type template struct {
	json string
	// prefix starts each marker. As a hash of the object, it is in none of the object's text.
	prefix string
	// actions has, for each marker, what replaces it, given the indent of its line.
	actions []func(indent string) string
}

func newTemplate(object string) *template {
	sum := sha256.Sum256([]byte(object))
	return &template{json: object, prefix: fmt.Sprintf("marker%x", sum[:8])}
}

func (t *template) get(path string) gjson.Result { return gjson.Get(t.json, path) }

// scalar returns the JSON of a marker for a value.
func (t *template) scalar(action string) string {
	t.actions = append(t.actions, func(string) string { return action })
	return fmt.Sprintf(`"%svalue%d"`, t.prefix, len(t.actions)-1)
}

// set makes an action give the value at a path.
func (t *template) set(path, action string) { t.json = rawjson.Set(t.json, path, t.scalar(action)) }

// insert adds lines to the end of the mapping or list at a path. In them, INDENT stands for
// the width of their indent, and DEEPER for that of the next level.
func (t *template) insert(path string, lines ...string) {
	t.actions = append(t.actions, func(indent string) string {
		widths := strings.NewReplacer("INDENT", strconv.Itoa(len(indent)), "DEEPER", strconv.Itoa(len(indent)+2))
		return widths.Replace(indent + strings.Join(lines, "\n"+indent))
	})
	marker := fmt.Sprintf("%slines%d", t.prefix, len(t.actions)-1)
	if t.get(path).IsArray() {
		t.json = rawjson.Set(t.json, path+".-1", strconv.Quote(marker))
	} else {
		t.json = rawjson.Set(t.json, path+"."+marker, "0")
	}
}

// replace makes the field at a path hold a pipeline's value, and be absent if that is empty.
func (t *template) replace(path, pipeline string) {
	dot := strings.LastIndex(path, ".")
	t.json = rawjson.Delete(t.json, path)
	t.insert(path[:dot], "{{- with "+pipeline+" }}", path[dot+1:]+":", "  {{- toYaml . | nindent DEEPER }}", "{{- end }}")
}

// extend adds a pipeline's entries or items to those at a path.
func (t *template) extend(path, pipeline string) {
	if !t.get(path).Exists() {
		t.replace(path, pipeline)
		return
	}
	t.insert(path, "{{- with "+pipeline+" }}", "{{- toYaml . | nindent INDENT }}", "{{- end }}")
}

// rewriteStrings asks for an action for each string value. For "", the string stays.
func (t *template) rewriteStrings(action func(path []string, parent gjson.Result, text string) string) {
	var rewrite func(path []string, parent, value gjson.Result) string
	rewrite = func(path []string, parent, value gjson.Result) string {
		if value.Type == gjson.String {
			if found := action(path, parent, value.Str); found != "" {
				return t.scalar(found)
			}
		}
		if value.Type != gjson.JSON {
			return value.Raw
		}
		var members []string
		value.ForEach(func(key, member gjson.Result) bool {
			text := rewrite(append(slices.Clip(path), key.Str), value, member)
			if value.IsObject() {
				text = key.Raw + ":" + text
			}
			members = append(members, text)
			return true
		})
		if value.IsObject() {
			return "{" + strings.Join(members, ",") + "}"
		}
		return "[" + strings.Join(members, ",") + "]"
	}
	t.json = rewrite(nil, gjson.Result{}, gjson.Parse(t.json))
}

// text returns the template.
func (t *template) text() (string, error) {
	document, err := input.YAML(t.json)
	if err != nil {
		return "", err
	}
	markers := regexp.MustCompile(`(?m)^( *)(?:- )?` + t.prefix + `lines(\d+).*$|` + t.prefix + `value(\d+)`)
	return markers.ReplaceAllStringFunc(escapeBraces(document), func(found string) string {
		parts := markers.FindStringSubmatch(found)
		i, _ := strconv.Atoi(parts[2] + parts[3])
		return t.actions[i](parts[1])
	}), nil
}

func escapeBraces(text string) string { return strings.ReplaceAll(text, "{{", `{{ "{{" }}`) }

// helmDrops is text that Helm removes from whatever a template gives.
const helmDrops = "<no value>"

// literal returns a YAML string that comes through Helm unchanged.
func literal(text string) string {
	return escapeBraces(strings.ReplaceAll(strconv.QuoteToASCII(text), helmDrops, `\x3cno value>`))
}
