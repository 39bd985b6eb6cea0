package k8sobj

import (
	"reflect"

	"kite/runtime"
)

// constructors holds the constructor behind each builtin of [Module], other than crd.
var constructors = map[*runtime.Builtin]*constructor{}

// KeywordType returns the Go type of the field that a constructor's keyword fills. It returns
// nil for any other builtin, and for a keyword whose dicts may have keys that the field lacks.
func KeywordType(b *runtime.Builtin, keyword string) reflect.Type {
	c := constructors[b]
	if c == nil || c.position(keyword) < 0 {
		return nil
	}
	if _, isShort := c.shorthands[keyword]; isShort {
		return nil
	}
	return c.keywords[c.position(keyword)].field.typ
}
