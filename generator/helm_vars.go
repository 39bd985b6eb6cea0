package generator

import (
	"context"
	"errors"
	"slices"

	"kite/internal/analysis"
	"kite/internal/kube/rawjson"
	"kite/runtime"
)

// A varType is what one of the var_ builtins takes. Each also takes its value as text, and Helm leaves out a null.
type varType struct {
	// sample is a value that no script expects, and that the types after this one refuse.
	sample string
	schema string
}

var (
	dictVar  = varType{`{"kite-sample":"kite-sample"}`, `{"type":["object","string","null"],"pattern":"^\\s*\\{"}`}
	varTypes = []varType{
		// YAML has already turned 1.10 into 1.1, so a fraction is no text.
		{"kite-sample", `{"type":["string","integer","boolean","array","object","null"]}`},
		{"7919.5", `{"type":["number","string","null"],"pattern":"^[-+]?([0-9]+\\.?[0-9]*|\\.[0-9]+)([eE][-+]?[0-9]+)?$"}`},
		{"7919", `{"type":["integer","string","null"],"pattern":"^[-+]?[0-9]+$"}`},
		{"true", `{"enum":[true,false,"true","false","yes","no","on","off",1,0,"1","0",null]}`},
		{`["kite-sample"]`, `{"type":["array","string","null"],"pattern":"^\\s*\\["}`},
		dictVar,
	}
)

// tryVars analyses the script with a sample in each variable that seems free. That shows the variable's
// type, and whether the rights only seemed to hold for any value: a role or a kind that is unknown adds
// no rule, so the rule for the present value is all that the chart would have.
func (c *chart) tryVars(ctx context.Context) error {
	var free []string
	for _, name := range c.settings.FreeVars {
		if t, holds := c.analysis.tryVar(ctx, name); holds {
			free = append(free, name)
			c.varSchemas = append(c.varSchemas, name, t.schema)
		} else {
			c.settings.FixedVars = append(c.settings.FixedVars, name)
		}
	}
	c.settings.FreeVars = free
	slices.Sort(c.settings.FixedVars)
	return ctx.Err()
}

func (a *Analysis) tryVar(ctx context.Context, name string) (_ varType, holds bool) {
	binds := slices.ContainsFunc(a.Rules, func(rule Rule) bool { return slices.Contains(rule.Verbs, "bind") })
	for _, t := range varTypes {
		options := a.options
		options.Log, options.Vars = nil, append(slices.Clip(options.Vars), name+"="+t.sample)
		other, err := analysis.Analyze(ctx, a.program, options)
		if _, wrongType := errors.AsType[*runtime.VarError](err); wrongType {
			continue
		}
		if _, cannotTell := errors.AsType[runtime.Problems](err); cannotTell {
			return t, false
		}
		if err != nil {
			// The script refuses the sample, so it is not known which role another value would name.
			return t, !binds
		}
		sameRules := slices.EqualFunc(a.Rules, other.Rules, func(a, b Rule) bool { return a.String() == b.String() })
		// The sample lacks the keys that the script looks up.
		return t, sameRules && (t != dictVar || !binds)
	}
	return varType{}, false
}

// varsSchema leaves other names to the chart's checks, whose refusals say more.
func (c *chart) varsSchema() string {
	return rawjson.Delete(fields(c.varSchemas...), "additionalProperties")
}
