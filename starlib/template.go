package starlib

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"text/template/parse"

	template "github.com/DataDog/datadog-agent/pkg/template/text" // text/template without method calls, which keeps kite small
	"github.com/tidwall/gjson"
	"go.starlark.net/starlark"

	"kite/internal/values/object"
	"kite/runtime"
)

type templateSource struct {
	content
	left, right string
}

var (
	renderParams = []runtime.Param{
		runtime.Any.Default("data", starlark.None),
		runtime.OneOf("default", "zero", "error").Default("missing_key", starlark.String("default")),
	}
	delimsParam = []runtime.Param{runtime.Strings.Opt("delims")}

	templateClass = &runtime.Class{Name: "template", Doc: "A template's text or file.", Methods: []*runtime.Builtin{{
		Name: "render", Doc: renderDoc, Params: renderParams,
		Effect: runtime.Pure, Returns: runtime.Shape{Form: runtime.Rendered},
		Run: func(c *runtime.Call) (starlark.Value, error) { return runtime.DataOf[templateSource](c).render(c) },
	}}}
)

const renderDoc = "Returns the text for `data`, at most 16 MiB. An absent key or `None` prints `<no value>`, or raises with `missing_key=\"error\"`."

var templateModule = &runtime.Module{
	Name:    "template",
	Doc:     "Go's text/template, with Helm's `toYaml toJson quote default indent nindent required include`. `delims=(\"[[\", \"]]\")` replaces the braces.",
	Classes: []*runtime.Class{templateClass},
	Builtins: append(
		wrapper{templateClass, delimsParam, func(c *runtime.Call, text content) (starlark.Value, error) {
			source, err := newTemplateSource(c, text)
			return runtime.NewInstance(templateClass, source, nil), err
		}, runtime.TemplateOf}.all(),
		&runtime.Builtin{
			Name: "render", Doc: renderDoc, Params: slices.Concat([]runtime.Param{dataType.Arg("text")}, renderParams), Keywords: delimsParam,
			Effect: runtime.Pure, Returns: runtime.Shape{Form: runtime.Rendered, Param: "text"},
			Run: func(c *runtime.Call) (starlark.Value, error) {
				source, err := newTemplateSource(c, content{value: textArg(c, "text")})
				if err != nil {
					return nil, err
				}
				return source.render(c)
			},
		},
	),
}

func newTemplateSource(c *runtime.Call, text content) (templateSource, error) {
	switch delims := c.Strings("delims"); len(delims) {
	case 0:
		return templateSource{content: text}, nil
	case 2:
		return templateSource{text, delims[0], delims[1]}, nil
	default:
		return templateSource{}, fmt.Errorf("delims: got %d strings, want a left and a right one", len(delims))
	}
}

func (s templateSource) render(c *runtime.Call) (starlark.Value, error) {
	text, err := s.text(c)
	if err != nil {
		return nil, err
	}
	missingKey := choice(c, "missing_key")
	r := &rendering{ctx: c.Context(), templates: template.New(s.name()).Delims(s.left, s.right).Option("missingkey=" + missingKey)}
	if _, err := r.templates.Funcs(helmFunctions).Funcs(template.FuncMap{"include": r.include}).Parse(text); err != nil {
		return nil, err
	}
	for _, defined := range r.templates.Templates() {
		eachBlock(defined.Root, 0, func(block *parse.ListNode, ranges int) {
			addCheckpoint(block)
			if missingKey == "error" {
				addNoneChecks(block)
			}
			countNesting(block, 1+ranges)
		})
	}
	r.templates.Funcs(template.FuncMap{nestName: r.nest})
	if missingKey == "error" {
		r.templates.Funcs(strictFunctions)
	}
	data, err := object.ToJSON(c.Value("data"))
	if err != nil {
		return nil, fmt.Errorf("data: %w", err)
	}
	err = r.templates.Execute(r, templateData(gjson.Parse(data)))
	return starlark.String(r.text.String()), err
}

// templateData keeps integers apart from floats, so that eq and lt take literals.
func templateData(value gjson.Result) any {
	switch {
	case value.IsObject():
		members := map[string]any{}
		for key, member := range value.Map() {
			members[key] = templateData(member)
		}
		return members
	case value.IsArray():
		items := []any{}
		for _, item := range value.Array() {
			items = append(items, templateData(item))
		}
		return items
	}
	if n, err := strconv.ParseInt(value.Raw, 10, 64); err == nil {
		return n
	}
	return value.Value()
}

const (
	maxIncludeDepth = 100
	// maxNesting is far below the library's limit, since an error takes quadratic time to leave nested ranges.
	maxNesting = 2000
)

var (
	errTextTooLarge   = fmt.Errorf("the text is larger than the limit of %d MiB", maxTextSize>>20)
	errIncludeTooDeep = fmt.Errorf("includes are nested more than %d deep", maxIncludeDepth)
	errNestedTooDeep  = fmt.Errorf("templates and their ranges are nested more than %d deep", maxNesting)
)

// A rendering is one run of a template, and the writer of its text.
type rendering struct {
	ctx       context.Context
	templates *template.Template
	// text ends with what the running includes have written, so one limit holds for all.
	text bytes.Buffer
	// depth counts the running includes, and nesting the running templates with their ranges.
	depth, nesting int
}

func (r *rendering) Write(p []byte) (int, error) {
	if r.ctx.Err() != nil {
		return 0, context.Cause(r.ctx)
	}
	if r.text.Len()+len(p) > maxTextSize {
		return 0, errTextTooLarge
	}
	return r.text.Write(p)
}

// nest counts levels that are entered, or with a negative number left. It prints nothing.
func (r *rendering) nest(levels int) (string, error) {
	if r.nesting += levels; r.nesting > maxNesting {
		return "", errNestedTooDeep
	}
	return "", nil
}

// include returns the text of a defined template, so that a pipeline can go on with it.
func (r *rendering) include(name string, data any) (string, error) {
	if r.depth == maxIncludeDepth {
		return "", errIncludeTooDeep
	}
	start := r.text.Len()
	r.depth++
	err := r.templates.ExecuteTemplate(r, name, data)
	r.depth--
	if errors.Is(err, errIncludeTooDeep) {
		return "", errIncludeTooDeep // without the place of every level
	}
	included := string(r.text.Bytes()[start:])
	r.text.Truncate(start)
	return included, err
}
