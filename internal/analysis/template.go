package analysis

import (
	"regexp"
	"strings"
	"text/template/parse"
)

const (
	// unknownText stands for what an action prints within a line.
	unknownText = "{{}}"
	// unknownKeys is the key of a line that stands for whole lines which an action prints.
	unknownKeys = "_unknown_keys_"
	// maxIncludes and maxIncludedBytes bound the work on templates that include each other.
	maxIncludes, maxIncludedBytes = 1000, 1 << 20
)

var placesLines = regexp.MustCompile(`\{\{[^}]*\b(include|toYaml|toJson|n?indent)\b`)

// outline returns a template with its lines where they will be in the result: each
// include is written out at its indent, and every branch is taken. Other text stays as it is.
func outline(text string) string {
	if !placesLines.MatchString(text) {
		return text
	}
	o := outliner{defined: map[string]*parse.Tree{}}
	tree := parse.New("")
	tree.Mode = parse.SkipFuncCheck
	if _, err := tree.Parse(text, "", "", o.defined); err != nil {
		return text
	}
	return o.block(tree.Root)
}

type outliner struct {
	defined       map[string]*parse.Tree
	includes      int
	includedBytes int
	depth         int
}

func (o *outliner) block(block *parse.ListNode) string {
	if block == nil {
		return ""
	}
	var out strings.Builder
	for _, node := range block.Nodes {
		written := strings.TrimRight(out.String(), " \t\r")
		startsLine := written == "" || strings.HasSuffix(written, "\n")
		switch node := node.(type) {
		case *parse.TextNode:
			out.Write(node.Text)
		case *parse.ActionNode:
			out.WriteString(o.action(node.Pipe, startsLine))
		case *parse.TemplateNode:
			out.WriteString(o.include(node.Name))
		case *parse.IfNode:
			out.WriteString(o.branches(node.BranchNode, startsLine))
		case *parse.RangeNode:
			out.WriteString(o.branches(node.BranchNode, startsLine))
		case *parse.WithNode:
			out.WriteString(o.branches(node.BranchNode, startsLine))
		}
	}
	return out.String()
}

// branches gives both blocks. One that goes on within a line makes that line's value unknown.
func (o *outliner) branches(node parse.BranchNode, startsLine bool) (text string) {
	for _, block := range []string{o.block(node.List), o.block(node.ElseList)} {
		firstLine, _, _ := strings.Cut(block, "\n")
		if !startsLine && strings.TrimSpace(firstLine) != "" {
			text += unknownText
		}
		text += block
	}
	return text
}

func (o *outliner) action(pipe *parse.PipeNode, startsLine bool) string {
	if len(pipe.Decl) > 0 {
		return ""
	}
	commands, margin, lineBreak := pipe.Cmds, "", ""
	if function, argument := callOf(commands[len(commands)-1]); function == "indent" || function == "nindent" {
		const widest = 100
		if width, isLiteral := argument.(*parse.NumberNode); isLiteral && width.IsUint {
			margin = strings.Repeat(" ", int(min(width.Uint64, widest)))
		}
		if function == "nindent" {
			lineBreak, startsLine = "\n", true
		}
		commands = commands[:len(commands)-1]
	}
	text := unknownText
	if startsLine {
		text = unknownKeys + ": " + unknownText
	}
	if len(commands) == 1 {
		function, argument := callOf(commands[0])
		if name, isLiteral := argument.(*parse.StringNode); isLiteral && function == "include" {
			text = o.include(name.Text)
		}
	}
	return lineBreak + margin + strings.ReplaceAll(text, "\n", "\n"+margin)
}

func (o *outliner) include(name string) string {
	const deepest = 10
	tree := o.defined[name]
	if tree == nil || o.includes == maxIncludes || o.includedBytes > maxIncludedBytes || o.depth == deepest {
		return unknownKeys + ": " + unknownText
	}
	o.includes++
	o.depth++
	text := o.block(tree.Root)
	o.depth--
	o.includedBytes += len(text)
	return text
}

// callOf returns the function that a command calls and its first argument, if it has both.
func callOf(command *parse.CommandNode) (string, parse.Node) {
	if function, isCall := command.Args[0].(*parse.IdentifierNode); isCall && len(command.Args) > 1 {
		return function.Ident, command.Args[1]
	}
	return "", nil
}
