package analysis

import (
	"path/filepath"
	"slices"

	"kite/internal/analysis/flow"
	"kite/runtime"
)

// checkPermissions reports a call that the Pod's flags will not allow.
func (s *survey) checkPermissions(c *flow.Call) {
	needs := c.Builtin.Needs
	if needs&runtime.OwnFiles != 0 && len(c.Builtin.Params) > 0 {
		if paths, _ := c.Arg(c.Builtin.Params[0].Name).Strings(); slices.ContainsFunc(paths, filepath.IsAbs) {
			needs |= runtime.Files
		}
	}
	for _, param := range c.Builtin.Keywords {
		if param.Needs == 0 {
			continue
		}
		if passed, _ := c.Arg(param.Name).Truth(); passed {
			needs |= param.Needs
		}
	}
	switch missing := needs &^ s.options.Permissions; {
	case missing == 0:
	case c.Tries:
		s.note("%s: %s always fails in the Pod, since it needs %s", placeOf(c.Pos), c.Name, missing.Flag())
	default:
		s.found.problem(c.Pos, "%s needs %s; give the generator that flag, and the Pod gets it too", c.Name, missing.Flag())
	}
}
