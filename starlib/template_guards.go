package starlib

import (
	"slices"
	"strconv"
	"text/template/parse"
)

// This file edits a parsed template, so that kite can watch over its run.

// eachBlock visits a block and all within it, each with the number of ranges around it.
func eachBlock(block *parse.ListNode, ranges int, visit func(block *parse.ListNode, ranges int)) {
	if block == nil {
		return
	}
	for _, node := range block.Nodes {
		var branch parse.BranchNode
		inner := ranges
		switch node := node.(type) {
		case *parse.RangeNode:
			branch, inner = node.BranchNode, ranges+1
		case *parse.IfNode:
			branch = node.BranchNode
		case *parse.WithNode:
			branch = node.BranchNode
		}
		eachBlock(branch.List, inner, visit)
		eachBlock(branch.ElseList, inner, visit)
	}
	visit(block, ranges)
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
		action.Pipe.Cmds = append(action.Pipe.Cmds, callOf(action.Pos, presentName,
			&parse.StringNode{NodeType: parse.NodeString, Pos: action.Pos, Quoted: strconv.Quote(source), Text: source}))
	}
}

// nestName is the function by which a running template tells how deep it is; see [rendering.nest].
const nestName = "nest"

// countNesting turns each {{ template "a" }} of a block into {{ nest 1 }}{{ template "a" }}{{ nest -1 }}.
func countNesting(block *parse.ListNode, levels int) {
	nest := func(at parse.Pos, by int) parse.Node {
		number := &parse.NumberNode{NodeType: parse.NodeNumber, Pos: at, IsInt: true, Int64: int64(by), Text: strconv.Itoa(by)}
		pipe := &parse.PipeNode{NodeType: parse.NodePipe, Pos: at, Cmds: []*parse.CommandNode{callOf(at, nestName, number)}}
		return &parse.ActionNode{NodeType: parse.NodeAction, Pos: at, Pipe: pipe}
	}
	var counted []parse.Node
	for _, node := range block.Nodes {
		if call, isCall := node.(*parse.TemplateNode); isCall {
			counted = append(counted, nest(call.Pos, levels), call, nest(call.Pos, -levels))
		} else {
			counted = append(counted, node)
		}
	}
	block.Nodes = counted
}

func callOf(at parse.Pos, function string, argument parse.Node) *parse.CommandNode {
	return &parse.CommandNode{NodeType: parse.NodeCommand, Pos: at, Args: []parse.Node{parse.NewIdentifier(function).SetPos(at), argument}}
}
