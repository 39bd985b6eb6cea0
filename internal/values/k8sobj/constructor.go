package k8sobj

import (
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"kite/runtime"
)

// A constructor is one row of the tables of resources and parts.
type constructor struct {
	// names are the constructor's name and its short forms.
	names []string
	shape *shape
	// also is a second struct whose fields are taken. Such a value is checked
	// against the right one when it is put in its place.
	also *shape
	// version is empty for a part.
	version       schema.GroupVersion
	clusterScoped bool
	// pod is the dotted path of the pod template, for kinds that have one.
	pod string
	// aliases are written "keyword>dotted.path".
	aliases []string
	// required are keywords, or choices written "a|b", whose fields must end up set.
	required   []string
	defaults   starlark.StringDict
	shorthands map[string]shorthand
	// told are the keywords of a part whose arguments the analysis of a script can read back from it.
	told []string
	// derive adds what follows from the fields that the script gave.
	derive func(*draft) error

	keywords  []keyword
	defaulted []int // positions in keywords
	podPath   []string
	// header is the JSON of apiVersion and kind.
	header [2]string
}

// A keyword says where an argument lands. One that lands inside another comes after it.
type keyword struct {
	name   string
	parent []string
	field  *shape
}

func (k *keyword) find(root *node) *node { return root.find(k.parent...).find(k.field.name) }

func (k *keyword) ensure(root *node) *node {
	for _, step := range k.parent {
		if root.open(); step == firstItem {
			root.list = true
		}
		root = root.ensure(step)
	}
	return root.ensure(k.field.name)
}

func (c *constructor) isResource() bool { return c.version.Version != "" }

func (c *constructor) kind() string { return c.shape.typ.Name() }

func (c *constructor) position(name string) int {
	for i := range c.keywords {
		if c.keywords[i].name == name {
			return i
		}
	}
	return -1
}

// offer makes keywords of the named fields of the struct at path.
func (c *constructor) offer(prefix string, path []string, names ...string) {
	parent := c.shape.at(path)
	for _, name := range names {
		field := parent.field(name)
		c.keywords = append(c.keywords, keyword{prefix + field.keyword, path, field})
	}
}

// flatten makes keywords of all fields of the struct at path. A name that is
// taken gets the prefix.
func (c *constructor) flatten(prefix string, path []string) {
	fields := c.shape.at(path).fields()
	c.keywords = slices.Grow(c.keywords, len(fields)+len(c.aliases))
	for _, field := range fields {
		name := field.keyword
		switch {
		case name == "metadata", len(path) == 0 && c.isResource() && (name == "kind" || name == "api_version" || name == "status"):
			continue
		case c.position(name) >= 0:
			name = prefix + name
		}
		c.keywords = append(c.keywords, keyword{name, path, field})
	}
}

func (c *constructor) deriveKeywords() {
	metadata := []string{"metadata"}
	if c.isResource() {
		c.offer("", metadata, "name")
		if !c.clusterScoped {
			c.offer("", metadata, "namespace")
		}
		c.offer("", metadata, "labels", "annotations", "generateName", "finalizers", "ownerReferences")
	} else if c.shape.field("metadata") != nil {
		c.offer("", metadata, "labels", "annotations")
	}
	c.flatten("", nil)
	if c.shape.field("spec") != nil {
		c.flatten("spec_", []string{"spec"})
	}
	if c.pod != "" {
		c.podPath = slices.Clip(strings.Split(c.pod, "."))
		if job := c.podPath[:len(c.podPath)-1]; len(job) > 1 {
			c.flatten("job_", job)
		}
		c.offer("template_", append(c.podPath, "metadata"), "labels", "annotations")
		c.flatten("pod_", append(c.podPath, "spec"))
	}
	if c.also != nil {
		for _, field := range c.also.fields() {
			if c.position(field.keyword) < 0 {
				c.keywords = append(c.keywords, keyword{field.keyword, nil, field})
			}
		}
	}
	// The field serviceAccount is a deprecated twin of serviceAccountName.
	if i := c.position("service_account_name"); i >= 0 {
		c.keywords[c.position("service_account")].field = c.keywords[i].field
	}
	c.addAliases()
}

func (c *constructor) addAliases() {
	for _, alias := range c.aliases {
		name, dotted, _ := strings.Cut(alias, ">")
		path := strings.Split(dotted, ".")
		// An alias may take over a name, and then its prefixed twin goes too.
		if c.position(name) >= 0 {
			c.keywords = slices.DeleteFunc(c.keywords, func(k keyword) bool { return k.field.keyword == name })
		}
		c.keywords = append(c.keywords, keyword{name, path[:len(path)-1], c.shape.at(path)})
	}
}

// paramTypes check the top level of an argument. The encoder checks the rest.
var paramTypes = func() (types [len(formNames)]*runtime.Type) {
	for f, name := range formNames {
		types[f] = &runtime.Type{Name: name, Check: form(f).check}
	}
	return types
}()

// builtins declares the constructor under each of its names. Every keyword is
// optional there, because the base may supply it.
func (c *constructor) builtins() []*runtime.Builtin {
	c.deriveKeywords()
	params := make([]runtime.Param, len(c.keywords))
	for i, k := range c.keywords {
		t := paramTypes[k.field.form]
		if short, ok := c.shorthands[k.name]; ok {
			t = short.takes
		}
		params[i] = t.Default(k.name, c.defaults[k.name])
		if params[i].Default != nil {
			c.defaulted = append(c.defaulted, i)
		}
	}
	doc := "Builds a " + c.kind() + ", to use inside another object."
	var returns runtime.Shape
	if c.told != nil {
		returns = runtime.Shape{Form: runtime.InstanceOf, Fields: map[string]runtime.Shape{}}
		for _, name := range c.told {
			returns.Fields[name] = runtime.Shape{Form: runtime.SameAs, Param: name}
		}
	}
	if c.isResource() {
		returns = constructed(c.version.WithKind(c.kind()))
		doc = "Builds a " + c.kind() + " of " + c.version.String() + "."
		c.header = [2]string{quote(c.version.String()), quote(c.kind())}
		c.required = append([]string{"name|generate_name"}, c.required...)
	}
	all := make([]*runtime.Builtin, len(c.names))
	for i, name := range c.names {
		all[i] = &runtime.Builtin{
			Name: name, Doc: doc, Params: baseParam, Keywords: params, NoTry: true,
			Effect: runtime.Local, Returns: returns, Run: c.build,
		}
		constructors[all[i]] = c
		doc = "Short for " + c.names[0] + "."
	}
	return all
}
