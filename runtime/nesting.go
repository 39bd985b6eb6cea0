package runtime

import "go.starlark.net/syntax"

// maxSyntaxDepth protects the stack of everything that walks a syntax tree. The
// parser limits brackets and blocks, but not chains such as a + b + c.
const maxSyntaxDepth = 5000

// findDeepNesting returns the first name or literal in or after a part of the
// tree that is too deep. Only those know their place without a recursion.
func findDeepNesting(file *syntax.File) (pos syntax.Position, found bool) {
	depth, placed := 0, false
	pos = syntax.MakePosition(&file.Path, 1, 1)
	syntax.Walk(file, func(n syntax.Node) bool {
		switch n.(type) {
		case nil:
			depth--
			return true
		case *syntax.Ident, *syntax.Literal:
			if !placed {
				pos, placed = syntax.Start(n), found
			}
			return false
		}
		if depth == maxSyntaxDepth {
			found = true
			return false
		}
		depth++
		return true
	})
	return pos, found
}
