// Package scaffold writes the first files of a new operator.
package scaffold

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	template "github.com/DataDog/datadog-agent/pkg/template/text"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"kite/internal/engine/control"
)

//go:embed templates
var templates embed.FS

// An Operator has the names that the files use.
type Operator struct {
	Name, Group, Kind, Plural string
	// KindYAML is the kind as a YAML string, which No and Null are only in quotes.
	KindYAML string
}

// New derives the kind from a name: "web-site" and "web-site-operator" both control WebSite.
func New(name, group string) (Operator, error) {
	if control.CheckName(name) != nil || name[0] < 'a' {
		return Operator{}, fmt.Errorf(`%q cannot name an operator; use up to 52 lower-case letters, digits and dashes, starting with a letter, as in "web-site"`, name)
	}
	if !strings.Contains(group, ".") || len(validation.IsDNS1123Subdomain(group)) > 0 {
		return Operator{}, fmt.Errorf(`%q is not an API group; use a domain of yours, as in "example.com"`, group)
	}
	o := Operator{Name: name, Group: group}
	noun := strings.TrimSuffix(strings.TrimSuffix(name, "-operator"), "-controller")
	for word := range strings.FieldsFuncSeq(noun, func(r rune) bool { return r == '-' }) {
		o.Kind += strings.ToUpper(word[:1]) + word[1:]
	}
	o.Plural = plural(strings.ToLower(o.Kind))
	quoted, err := yaml.Marshal(o.Kind)
	o.KindYAML = strings.TrimSpace(string(quoted))
	return o, err
}

func plural(noun string) string {
	switch {
	case endsIn(noun, "s", "x", "z", "ch", "sh"):
		return noun + "es"
	case endsIn(noun, "y") && !endsIn(noun, "ay", "ey", "oy", "uy"):
		return strings.TrimSuffix(noun, "y") + "ies"
	}
	return noun + "s"
}

func endsIn(word string, endings ...string) bool {
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(word, ending) })
}

// Write creates the files in the current folder and returns their names. It
// writes all or none, and never replaces one.
func (o Operator) Write() (written []string, _ error) {
	for _, suffix := range []string{".star", "_test.star", "-sample.yaml"} {
		if err := o.writeFile(suffix); err != nil {
			for _, name := range written {
				err = errors.Join(err, os.Remove(name))
			}
			return nil, err
		}
		written = append(written, o.Name+suffix)
	}
	return written, nil
}

func (o Operator) writeFile(suffix string) error {
	text := template.Must(template.ParseFS(templates, "templates/NAME"+suffix+".tmpl"))
	file, err := os.OpenFile(o.Name+suffix, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s already exists, so nothing was written; choose another name or folder", o.Name+suffix)
	} else if err != nil {
		return err
	}
	if err := errors.Join(text.Execute(file, o), file.Close()); err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return nil
}
