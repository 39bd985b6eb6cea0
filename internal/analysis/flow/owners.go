package flow

import (
	"slices"

	"go.starlark.net/syntax"

	"kite/runtime"
)

// MayReadFrom reports whether the value before a dot can be of a class. It is false only if
// the expression was reached, and each of its values was of another class.
func (a *Analysis) MayReadFrom(e *syntax.DotExpr, class *runtime.Class) bool {
	classes := a.ownerClasses[e]
	return class == nil || len(classes) == 0 || slices.Contains(classes, nil) || slices.Contains(classes, class)
}

// plainRecord stands for the class of a struct, a Result and the like.
var plainRecord = new(runtime.Class)

// noteOwners asks for another pass if an answer of MayReadFrom may have changed.
func (a *Analysis) noteOwners(e *syntax.DotExpr, owners Set) {
	for _, owner := range owners {
		var class *runtime.Class
		if n, ok := owner.(*Node); ok {
			if class = n.Class; class == nil && n.Shape == Record && !n.Open {
				class = plainRecord
			}
		}
		classes := a.ownerClasses[e]
		if slices.Contains(classes, nil) {
			return
		}
		if !slices.Contains(classes, class) {
			a.ownerClasses[e] = append(classes, class)
			a.grew = a.grew || class != nil || len(classes) > 0
		}
	}
}
