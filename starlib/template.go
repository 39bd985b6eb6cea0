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
		eachBlock(defined.Root, addCheckpoint)
		if missingKey == "error" {
			eachBlock(defined.Root, addNoneChecks)
			defined.Funcs(strictFunctions)
		}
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

func eachBlock(block *parse.ListNode, visit func(*parse.ListNode)) {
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
		eachBlock(branch.List, visit)
		eachBlock(branch.ElseList, visit)
	}
	visit(block)
}

// addCheckpoint starts a block with an empty write, since writing is the only
// point at which a running template can be stopped.
func addCheckpoint(block *parse.ListNode) {
	block.Nodes = slices.Insert(block.Nodes, 0, parse.Node(&parse.TextNode{NodeType: parse.NodeText}))
}

// addNoneChecks turns each {{ .a }} of a block into {{ .a | present ".a" }}.
func addNoneChecks(block *parse.ListNode) {
	for _, node := range block.Nodes {
		action, isAction := node.(*parse.ActionNode)
		if !isAction || len(action.Pipe.Decl) > 0 {
			continue
		}
		source := action.Pipe.String()
		action.Pipe.Cmds = append(action.Pipe.Cmds, &parse.CommandNode{NodeType: parse.NodeCommand, Pos: action.Pos, Args: []parse.Node{
			parse.NewIdentifier(presentName).SetPos(action.Pos),
			&parse.StringNode{NodeType: parse.NodeString, Pos: action.Pos, Quoted: strconv.Quote(source), Text: source},
		}})
	}
}

const maxIncludeDepth = 100

var (
	errTextTooLarge   = fmt.Errorf("the text is larger than the limit of %d MiB", maxTextSize>>20)
	errIncludeTooDeep = fmt.Errorf("includes are nested more than %d deep", maxIncludeDepth)
)

// A rendering is one run of a template, and the writer of its text.
type rendering struct {
	ctx       context.Context
	templates *template.Template
	// text ends with what the running includes have written, so one limit holds for all.
	text  bytes.Buffer
	depth int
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
