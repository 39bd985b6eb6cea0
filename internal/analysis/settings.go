package analysis

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kite/internal/analysis/flow"
	"kite/runtime"
)

// Settings sort what a script reads from outside by whether a result holds for any value of it.
type Settings struct {
	// FreeVars can have any value. FixedVars may change the rules, the files, a CRD or how a controller starts.
	FreeVars, FixedVars []string
	// FixedEnv are the environment variables that may do the same.
	FixedEnv []string
}

// A setting is a variable of the script, or of the environment.
type setting struct {
	name string
	env  bool
}

// A trial is an analysis that follows every path of the script, with one setting taken for unknown.
type trial struct {
	unknown setting
	// read holds the settings that were met.
	read map[setting]bool
	// arguments describes what decides the manifests besides the rules, and opaque says that some of it is not known.
	arguments map[string]bool
	opaque    bool
}

// FindSettings analyses the program again for each setting. In doubt, a setting is fixed.
func FindSettings(ctx context.Context, program *runtime.Program, options Options, result *Result) (Settings, error) {
	options.Log = nil
	try := func(unknown setting) (_ *trial, holds bool) {
		t := &trial{unknown: unknown, read: map[setting]bool{}, arguments: map[string]bool{}}
		other, err := analyze(ctx, program, options, result.CRDs, t)
		return t, err == nil && !t.opaque && slices.Equal(other.needs(), result.needs())
	}
	var settings Settings
	base, canTell := try(setting{})
	for s := range base.read {
		free := false
		if canTell {
			t, holds := try(s)
			free = holds && maps.Equal(t.arguments, base.arguments)
		}
		switch {
		case s.env && !free:
			settings.FixedEnv = append(settings.FixedEnv, s.name)
		case s.env:
		case free:
			settings.FreeVars = append(settings.FreeVars, s.name)
		default:
			settings.FixedVars = append(settings.FixedVars, s.name)
		}
	}
	slices.Sort(settings.FreeVars)
	slices.Sort(settings.FixedVars)
	slices.Sort(settings.FixedEnv)
	return settings, ctx.Err()
}

// needs lists the rules and the files.
func (r *Result) needs() []string {
	all := slices.Clone(r.Files)
	for _, rule := range r.Rules {
		all = append(all, rule.String())
	}
	return slices.Compact(slices.Sorted(slices.Values(all)))
}

// observe sees each call of a builtin, and may give its result.
func (t *trial) observe(s *survey, c *flow.Call) (result flow.Set, decided bool) {
	b := c.Builtin
	switch {
	case b.Effect == runtime.ReadsVariable:
		return flow.Anything, t.mayReadUnknown(c, false)
	case b.Effect == runtime.ReadsEnv && !s.scope.inHandler:
		// The rules of a handler hold for any environment. At the top level, the default has counted.
		if t.mayReadUnknown(c, true) {
			return flow.Anything, true
		}
		return c.Arg(b.Params[1].Name), true
	case b.Effect.Starts(), b.Returns.Form == runtime.Constructed && strings.HasSuffix(b.Returns.Kind, crdKind):
		for _, param := range slices.Concat(b.Params, b.Keywords) {
			t.describe(placeOf(c.Pos)+" "+param.Name, c.Arg(param.Name), nil)
		}
	case b.Returns.Form == runtime.Stored && !s.scope.inHandler:
		for _, manifest := range flatten(c.Arg(b.Returns.Param)) {
			isCRD := func(o objects) bool { return o.resource != nil && o.resource.Kind == crdKind }
			if slices.ContainsFunc(s.manifests(c.Pos, flow.Set{manifest}), isCRD) && !isConstructed(manifest) {
				t.describe(placeOf(c.Pos), flow.Set{manifest}, nil)
			}
		}
	}
	return nil, false
}

func (t *trial) mayReadUnknown(c *flow.Call, env bool) bool {
	names, more := c.Arg(c.Builtin.Params[0].Name).Strings()
	for _, name := range names {
		t.read[setting{name, env}] = true
	}
	return t.unknown.name != "" && t.unknown.env == env && (more || slices.Contains(names, t.unknown.name))
}

// isConstructed reports whether an object comes from a builtin, whose arguments tell more than it does.
func isConstructed(v flow.Value) bool {
	if n, ok := v.(*flow.Node); ok && n.Lifted {
		return true
	}
	return slices.ContainsFunc(flow.Set{v}.Field("kind"), func(kind flow.Value) bool {
		_, isSymbol := kind.(flow.Symbol)
		return isSymbol
	})
}

// describe notes all that values can be. around holds the containers that lead to them.
func (t *trial) describe(path string, values, around flow.Set) {
	for _, v := range values {
		switch v := v.(type) {
		case flow.Unknown, flow.Text:
			t.opaque = true
		case flow.Const:
			t.arguments[fmt.Sprint(path, "=", v.Value)] = true
		case *flow.Node:
			if slices.Contains(around, flow.Value(v)) || isConstructed(v) {
				continue
			}
			inside := append(slices.Clip(around), v)
			t.describe(path+"[]", flow.Set{v}.Items(), inside)
			if keys, _ := (flow.Set{v}).Items().Strings(); !isList(v) {
				for _, key := range keys {
					t.describe(path+"."+key, v.Field(key, nil), inside)
				}
			}
		default:
			// Which handler it is shows in the rules. That there is one can decide the sort of a webhook.
			t.arguments[fmt.Sprintf("%s is a %T", path, v)] = true
		}
	}
}
