package selector

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"kite/runtime"
)

// A Guard looks into labels=None, which selects every object. That is meant where a helper
// passes on its default, and hardly ever where a field was absent. The zero value is ready for use.
type Guard struct {
	// verdicts holds an error or nil, by the stack of the call.
	verdicts sync.Map
}

// Check refuses a None that comes from a field.
func (g *Guard) Check(c *runtime.Call) error {
	return g.CheckParam(c, "labels")
}

// CheckParam is Check for a selector with another name.
func (g *Guard) CheckParam(c *runtime.Call, param string) error {
	return g.check(c, param, func(runtime.Origin) bool { return true })
}

// CheckReleased is Check for a builtin whose released callers may rely on an absent field. It only
// warns of that, unless the field is read in a way that could not have given such a caller its text.
func (g *Guard) CheckReleased(c *runtime.Call) error {
	return g.check(c, "labels", func(field runtime.Origin) bool {
		return strings.HasPrefix(field.Text, "dig(") || strings.HasSuffix(field.Text, ".matchLabels")
	})
}

func (g *Guard) check(c *runtime.Call, param string, refuses func(field runtime.Origin) bool) error {
	if !c.PassedNone(param) {
		return nil
	}
	stack := param + c.Thread.CallStack().String()
	verdict, known := g.verdicts.Load(stack)
	if !known {
		verdict = judge(c, param, refuses)
		g.verdicts.Store(stack, verdict)
	}
	err, _ := verdict.(error)
	return err
}

// judge refuses only if it would refuse every origin, since it cannot tell which one it was.
func judge(c *runtime.Call, param string, refuses func(field runtime.Origin) bool) error {
	origins := c.NoneFrom(param)
	var fields []string
	for _, origin := range origins {
		if origin.IsField {
			fields = append(fields, origin.Text)
		}
	}
	switch named := strings.Join(fields, " or "); {
	case fields == nil:
	case slices.ContainsFunc(origins, func(origin runtime.Origin) bool { return !origin.IsField || !refuses(origin) }):
		c.Host().Log().Warn(fmt.Sprintf(`%s= is None, which selects every object; test the field first, or write %[1]s = field or ""`, param),
			"field", named, "at", c.Position().String())
	default:
		return fmt.Errorf("%s: %s is absent or None; %s", param, named, toSelectAll)
	}
	return nil
}
