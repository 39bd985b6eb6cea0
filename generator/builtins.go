package generator

import (
	"slices"
	"strings"

	"kite/internal/analysis/flow"
	"kite/internal/values/k8sobj"
	"kite/runtime"
)

var (
	// foldedModules have builtins that give the same result in the Pod, given the same arguments.
	foldedModules = strings.Fields("vars json yaml template base64 hash strings fs path fmt")
	// scalarModules have builtins that return no object and no list of them.
	scalarModules = strings.Fields("time duration math strings hash base64 regexp uuid random fmt log os table round")
)

// builtin notes what a call needs, and returns what it can give.
func (s *survey) builtin(c *flow.Call) flow.Set {
	module, _, _ := strings.Cut(c.Name, ".")
	if kind, ok := k8sobj.KindOf(c.Builtin); ok {
		return s.construct(c, kind.Group+"/"+kind.Version+"/"+kind.Kind)
	}
	switch c.Name {
	case flow.Getattr.Name:
		s.found.problem(c.Pos, "cannot tell which member of the module getattr picks; name it in the script")
		return flow.Anything
	case "fail", "exit":
		return nil
	case "k8s.control":
		return s.controlOnOtherPaths(c)
	case "k8s.webhook":
		// In its handlers, a call that names no namespace uses the request's.
		defer func(outer scope) { s.scope = outer }(s.scope)
		s.scope = scope{namespaces: s.options.watched()}
	case "k8s.requires":
		return s.requires(c)
	case "k8s.config":
		return s.config(c)
	case "k8s.namespace_name":
		return s.scope.namespaces
	case "k8s.child":
		return c.Arg("manifest")
	case "k8s.yaml":
		return c.Arg("value")
	case "os.env":
		return c.Arg("default")
	case "retry.do", "retry.with_backoff":
		return s.retry(c)
	case "karta.workload":
		return s.workload(c)
	case "Result":
		return flow.Set{c.Record("value", flow.Record, map[string]flow.Set{"ok": flow.Scalar, "value": c.Arg("value"), "error": flow.Scalar, "reason": flow.Scalar})}
	}
	if len(c.Builtin.Uses) > 0 {
		return s.request(c)
	}
	for _, param := range slices.Concat(c.Builtin.Params, c.Builtin.Keywords) {
		if isFunction(param) {
			c.Escape(c.Arg(param.Name))
		}
	}
	if slices.Contains(foldedModules, module) || c.Name == "karta.definition" {
		if result, ok := s.fold(c); ok {
			return result
		}
	}
	switch {
	case c.Name == "template.render" && c.Receiver == nil:
		return templates(c.Arg("text"))
	case c.Name == "template.render":
		return flow.Set{flow.Text{Template: s.templates[c.Receiver]}}
	case c.Name == "yaml.decode", c.Name == "yaml.decode_all":
		return s.decodedTemplates(c)
	case slices.Contains(scalarModules, module) && !strings.Contains(c.Name, "split"), c.Name == "k8s.quantity", c.Builtin.Name == "encode":
		return flow.Scalar
	}
	return flow.Anything
}

// fold makes a call whose arguments are known, which also bundles the files that it reads.
func (s *survey) fold(c *flow.Call) (flow.Set, bool) {
	result, ok := c.Fold()
	switch {
	case ok && len(result) == 0 && c.Builtin.Needs&runtime.OwnFiles != 0:
		s.note("%s: %s fails here, and so it will in the Pod unless the file is mounted there", placeOf(c.Pos), c.Name)
		return flow.Anything, true
	case ok && len(result) == 0:
		return flow.Anything, true
	case ok:
	case strings.HasPrefix(c.Name, "vars."):
		// The default is a container, or the name is computed.
		if set, ok := c.Only("name").Fold(); ok {
			return flow.Union(set, c.Arg("default")), true
		}
	case c.Builtin.Needs&runtime.OwnFiles != 0, c.Name == "fs.path", c.Name == "path.join", c.Name == "karta.definition" && canBeText(c.Arg("path_or_dict")):
		s.found.problem(c.Pos, "cannot tell which file %s reads, so it cannot be bundled; read the candidates at the top level, "+
			`as in {name: read_text(name) for name in glob("templates/*")}`, c.Name)
	}
	return result, ok
}

func canBeText(values flow.Set) bool {
	return slices.ContainsFunc(values, func(v flow.Value) bool { _, isText := v.(flow.Text); return isText })
}

func templates(texts flow.Set) flow.Set {
	return texts.Map(func(v flow.Value) flow.Set { return flow.Set{flow.Text{Template: flow.Template(v)}} })
}

// decodedTemplates gives the objects that come of decoding a template with literal kinds.
func (s *survey) decodedTemplates(c *flow.Call) (values flow.Set) {
	for _, text := range c.Arg("data") {
		if !strings.Contains(flow.Template(text), "apiVersion:") {
			return flow.Anything
		}
		for _, o := range s.documents(c.Pos, flow.Template(text), true) {
			if o.resource == nil {
				return flow.Anything
			}
			values = flow.Union(values, o.node(c.Site, o.namespaces, o.names))
		}
	}
	if c.Name == "yaml.decode_all" {
		return c.List("documents", values)
	}
	return values
}

// construct gives the result of a k8s.obj constructor.
func (s *survey) construct(c *flow.Call, kind string) flow.Set {
	base := c.Arg(c.Builtin.Params[0].Name).Field("metadata")
	o := objects{kind: kind, owners: flow.Union(c.Arg("owner_references"), base.Field("ownerReferences"))}
	names := orElse(orElse(c.Arg("name"), base.Field("name")), flow.Scalar)
	if strings.HasSuffix(kind, crdKind) {
		plurals, more := c.Arg("plural").Strings()
		groups, others := c.Arg("group").Strings()
		if names = flow.Scalar; !more && !others && len(plurals) == 1 && len(groups) == 1 {
			names = flow.String(plurals[0] + "." + groups[0])
		}
	}
	namespaces := flow.None
	if given := c.Arg("namespace"); given != nil {
		namespaces = orElse(given, base.Field("namespace"))
	}
	return o.node(c.Site, namespaces, names)
}

func (s *survey) retry(c *flow.Call) flow.Set {
	values := flow.None
	for _, returned := range c.Call(c.Arg("func")) {
		// A Result stands for its value.
		values = flow.Union(values, returned.Values, returned.Values.Map(func(v flow.Value) flow.Set {
			if n, ok := v.(*flow.Node); ok && n.Shape == flow.Record {
				return n.Field("value", nil)
			}
			return nil
		}))
	}
	c.Call(c.Arg("retry_on"), values)
	c.Call(c.Arg("on_retry"), flow.Scalar, flow.Scalar)
	result := c.Record("result", flow.Record, map[string]flow.Set{"value": values})
	result.Open = true
	return flow.Set{result}
}

func (s *survey) workload(c *flow.Call) flow.Set {
	if slices.Contains(c.Arg("definition"), flow.None[0]) {
		s.request(c)
	}
	n := c.Record("workload", flow.Record, map[string]flow.Set{"object": c.Arg("obj")})
	n.Open, n.Class = true, findClass(s.options.Modules, "Workload")
	return flow.Set{n}
}

func (s *survey) config(c *flow.Call) (clients flow.Set) {
	_, canBeOwn := c.Arg("context").Or(c.Arg("kubeconfig")).Truth()
	namespaces, more := orElse(c.Arg("namespace"), flow.String("")).Strings()
	if more {
		namespaces = []string{flow.Hole}
	}
	for _, namespace := range namespaces {
		clients = append(clients, flow.Const{Value: newClient(s.options.Modules, namespace, !canBeOwn)})
	}
	return clients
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
	for _, o := range s.ofKinds(c.Pos, c.Arg("kind"), nil, objects{}) {
		if o.resource == nil || more || others {
			s.found.problem(c.Pos, "k8s.requires: the arguments must be known before the script meets a cluster")
			break
		}
		for _, subresource := range subresources {
			s.found.declared = append(s.found.declared, declaration{c.Pos, o.resource, subresource, verbs, namespaces})
		}
	}
	return flow.None
}

var rareVerbs = strings.Fields("deletecollection bind escalate impersonate approve sign attest use")
