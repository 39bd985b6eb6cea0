package starlib

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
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
		Run: func(c *runtime.Call) (starlark.Value, error) { return receiver[templateSource](c).render(c) },
	}}}
)

const renderDoc = "Returns the text for `data`, at most 16 MiB. An absent key prints `<no value>`, or raises with `missing_key=\"error\"`."

var templateModule = &runtime.Module{
	Name:    "template",
	Doc:     "Go's text/template. `delims=(\"[[\", \"]]\")` replaces the braces.",
	Classes: []*runtime.Class{templateClass},
	Builtins: append(
		wrapper{templateClass, delimsParam, func(c *runtime.Call, text content) (starlark.Value, error) {
			source, err := newTemplateSource(c, text)
			return newInstance(templateClass, source, nil), err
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
	parsed, err := template.New(s.name()).Delims(s.left, s.right).Option("missingkey=" + choice(c, "missing_key")).Parse(text)
	if err != nil {
		return nil, err
	}
	for _, defined := range parsed.Templates() {
		addCheckpoints(defined.Root)
	}
	data, err := object.ToJSON(c.Value("data"))
	if err != nil {
		return nil, fmt.Errorf("data: %w", err)
	}
	out := &templateOutput{ctx: c.Context()}
	err = parsed.Execute(out, templateData(gjson.Parse(data)))
	return starlark.String(out.text.String()), err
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

// addCheckpoints starts each block with an empty write, since writing is the only
// point at which a running template can be stopped.
func addCheckpoints(block *parse.ListNode) {
	if block == nil {
		return
	}
	for _, node := range block.Nodes {
		var branch parse.BranchNode
		switch node := node.(type) {
		case *parse.RangeNode:
			branch = node.BranchNode
		case *parse.IfNode:
			branch = node.BranchNode
		case *parse.WithNode:
			branch = node.BranchNode
		}
		addCheckpoints(branch.List)
		addCheckpoints(branch.ElseList)
	}
	block.Nodes = slices.Insert(block.Nodes, 0, parse.Node(&parse.TextNode{NodeType: parse.NodeText}))
}

type templateOutput struct {
	ctx  context.Context
	text strings.Builder
}

func (o *templateOutput) Write(p []byte) (int, error) {
	if o.ctx.Err() != nil {
		return 0, context.Cause(o.ctx)
	}
	if o.text.Len()+len(p) > maxTextSize {
		return 0, fmt.Errorf("the text is larger than the limit of %d MiB", maxTextSize>>20)
	}
	return o.text.Write(p)
}
