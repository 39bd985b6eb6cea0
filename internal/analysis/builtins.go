package analysis

import (
	"slices"
	"strings"

	"kite/internal/analysis/flow"
	"kite/runtime"
)

// builtin notes what a call needs, and returns what it can give.
func (s *survey) builtin(c *flow.Call) flow.Set {
	if c.Builtin == flow.Getattr {
		s.found.problem(c.Pos, "cannot tell which member of the module getattr picks; name it in the script")
		return flow.Anything
	}
	if c.Builtin.Effect.Starts() && s.scope.inHandler {
		s.found.problem(c.Pos, "%s: %v", c.Name, errInHandler)
		return flow.Anything
	}
	s.checkPermissions(c)
	if s.trial != nil {
		if result, decided := s.trial.observe(s, c); decided {
			return result
		}
	}
	switch c.Builtin.Effect {
	case runtime.Undeclared:
		s.note("%s: %s does not declare what it does, so it is not run and its result is unknown", placeOf(c.Pos), c.Name)
		c.Escape(c.Args())
	case runtime.GrantsRights:
		return s.requires(c)
	case runtime.StartsController:
		return s.controlOnOtherPaths(c)
	case runtime.StartsSchedule, runtime.StartsReceiver:
		return s.task(c)
	case runtime.StartsWebhook:
		// In its handlers, a call that names no namespace uses the request's.
		defer func(outer scope) { s.scope = outer }(s.scope)
		s.scope = scope{namespaces: s.options.watched(), inHandler: true}
	}
	if s.scope.inConverter && len(c.Builtin.Uses) > 0 {
		s.note("%s: %s fails in an upgrade or downgrade function, which cannot use the cluster", placeOf(c.Pos), c.Name)
		return flow.Anything
	}
	call := s.newShaper(c, s.request(c))
	call.FollowFunctions()
	if result, ok := s.compute(c); ok {
		return result
	}
	return call.Value(c.Builtin.Returns, "result")
}

// compute makes a call whose arguments are known, if its effect allows that.
// This also bundles the files that it reads.
func (s *survey) compute(c *flow.Call) (flow.Set, bool) {
	switch c.Builtin.Effect {
	case runtime.Pure:
		if c.Builtin.Returns.Form == runtime.RecordOf {
			return nil, false // the shape keeps each call's fields together
		}
		result, known := c.Fold()
		return result, known && len(result) > 0
	case runtime.ReadsVariable:
		return s.variable(c)
	case runtime.MakesPath, runtime.ReadsFile, runtime.OpensFile:
		return s.file(c)
	}
	return nil, false
}

func (s *survey) variable(c *flow.Call) (flow.Set, bool) {
	if result, known := c.Fold(); known {
		return result, len(result) > 0
	}
	// The default is a container, or the name is computed.
	name, fallback := c.Builtin.Params[0].Name, c.Builtin.Params[1].Name
	result, known := c.Only(name).Fold()
	return flow.Union(result, c.Arg(fallback)), known
}

func (s *survey) file(c *flow.Call) (flow.Set, bool) {
	result, known := c.Fold()
	// A builtin that needs no permission of its own may be given content in place of a path.
	alwaysReads := c.Builtin.Needs&runtime.OwnFiles != 0
	switch {
	case known && len(result) == 0 && alwaysReads:
		s.note("%s: %s fails here, and so it will in the Pod unless the file is mounted there", placeOf(c.Pos), c.Name)
	case known:
	case alwaysReads, c.Builtin.Effect == runtime.MakesPath, slices.ContainsFunc(c.Args(), isUnknownText):
		s.found.problem(c.Pos, "cannot tell which file %s reads, so it cannot be bundled; read the candidates at the top level, "+
			`as in {name: read_text(name) for name in glob("templates/*")}`, c.Name)
	}
	return result, known && len(result) > 0
}

func isUnknownText(v flow.Value) bool {
	_, isText := v.(flow.Text)
	return isText
}

func (s *survey) requires(c *flow.Call) flow.Set {
	verbs, more := flatten(c.Arg("verbs")).Strings()
	subresources, others := orElse(c.Arg("subresource"), flow.String("")).Strings()
	namespaces := orElse(flatten(c.Arg("namespace")), nil)
	if slices.Contains(verbs, "*") || slices.Contains(subresources, "*") {
		s.found.problem(c.Pos, `k8s.requires: "*" would also grant what is added later; list what the script needs`)
	}
	for _, verb := range verbs {
		if known := slices.Concat(verbOrder, rareVerbs); verb != "*" && !slices.Contains(known, verb) {
			s.found.problem(c.Pos, "k8s.requires: %q is not a verb; want one of %s", verb, strings.Join(known, ", "))
		}
	}
	names, otherNames := flatten(c.Arg("names")).Strings()
	if !otherNames && slices.ContainsFunc(c.Arg("names"), isNotNone) {
		s.checkNames(c, names, verbs, subresources)
	}
	for _, o := range s.ofKinds(c.Pos, c.Arg("kind"), nil, objects{}) {
		if o.resource == nil || more || others || otherNames {
			s.found.problem(c.Pos, "k8s.requires: the arguments must be known before the script meets a cluster")
			break
		}
		for _, subresource := range subresources {
			s.found.declared = append(s.found.declared, declaration{c.Pos, o.resource, subresource, verbs, namespaces, names})
		}
	}
	return flow.None
}

// checkNames refuses names that would grant everything, or nothing.
func (s *survey) checkNames(c *flow.Call, names, verbs, subresources []string) {
	// The server sees the name of an object that is applied, but not of one that is posted.
	posts := slices.Contains(verbs, "create") && !slices.Contains(verbs, "patch") && slices.Contains(subresources, "")
	switch {
	case len(names) == 0 || slices.Contains(names, "") || slices.Contains(names, "*"):
		s.found.problem(c.Pos, "k8s.requires: names must list the objects; leave it out for all of them")
	case posts || slices.Contains(verbs, "deletecollection"):
		s.found.problem(c.Pos, "k8s.requires: the server cannot limit create or deletecollection to names; declare that verb without them")
	}
}

var rareVerbs = strings.Fields("deletecollection bind escalate impersonate approve sign attest use")
