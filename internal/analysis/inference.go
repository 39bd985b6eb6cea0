package analysis

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"kite/internal/analysis/flow"
	"kite/internal/kube"
	"kite/runtime"
)

// An inference collects the rights that a script needs.
type inference struct {
	program *runtime.Program
	options Options
	kinds   *resolver
	note    func(format string, args ...any)

	// crds names those that the manifests install, and installed those of them that the script would write.
	crds, installed []string
	// trial is nil unless this analysis only tries a setting.
	trial *trial

	services    *roster
	controllers []*controller
	servers     []Server
	tasks       []task
	// callbacks are the other recorded calls that were given functions for later.
	callbacks []recorded
	// templates holds the text of each value that the template module has made.
	templates map[flow.Value]string
	// chainsPerFunction is 0 until the script proves to have too many chains of calls.
	chainsPerFunction int
	findings
}

// A recorded call is one that the top level made.
type recorded struct {
	name string
	pos  syntax.Position
	call *runtime.Call
}

type findings struct {
	rights   rights
	problems runtime.Problems
	gaps     []gap
	declared []declaration
}

// A gap is a request whose kind is not known.
type gap struct {
	pos syntax.Position
	// what completes "cannot tell".
	what        string
	verbs       []string
	subresource string
}

// A declaration is a call of k8s.requires.
type declaration struct {
	pos         syntax.Position
	resource    *kube.Resource
	subresource string
	verbs       []string
	namespaces  flow.Set // nil for those of the controllers
	names       []string // nil for all
}

func newInference(program *runtime.Program, options Options, kinds *resolver, note func(string, ...any)) *inference {
	return &inference{
		program: program, options: options, kinds: kinds, note: note, services: newRoster(program, options, kinds),
		templates: map[flow.Value]string{}, findings: findings{rights: rights{}},
	}
}

func (o Options) defaultNamespace() string { return cmp.Or(o.WatchNamespace, o.Namespace) }

// record takes in a call that the top level makes.
func (in *inference) record(r recorded) error {
	b := r.call.Builtin
	isGiven := func(p runtime.Param) bool { return flow.IsFunction(p) && r.call.Has(p.Name) }
	if b.Effect == runtime.Undeclared || b.Effect == runtime.StartsWebhook || slices.ContainsFunc(slices.Concat(b.Params, b.Keywords), isGiven) {
		in.callbacks = append(in.callbacks, r)
		return nil
	}
	if len(b.Uses) == 0 && b.Effect != runtime.GrantsRights {
		return nil
	}
	return in.settle(r.call.Thread, func(s *survey) { s.builtin(s.replay(r)) })
}

// start takes in a controller or a webhook that the top level starts.
func (in *inference) start(r recorded, unsure bool) (*service, error) {
	if blocker := in.services.blocker(); blocker != nil {
		in.note("%s: this %s never starts in a Pod, since the call at %s blocks; pass block = False there",
			placeOf(r.pos), r.name, placeOf(blocker.pos))
	}
	started, err := in.services.start(r.pos, r.call)
	if err != nil {
		return nil, err
	}
	switch r.call.Builtin.Effect {
	case runtime.StartsWebhook:
		in.servers = append(in.servers, Server{r.name, placeOf(r.pos), r.call})
		return started, in.record(r)
	case runtime.StartsController:
		in.controllers = append(in.controllers, in.newController(r, started, unsure))
	default:
		in.tasks, in.callbacks = append(in.tasks, in.newTask(r, started, unsure)), append(in.callbacks, r)
	}
	if started.blocks {
		// The code after a blocking call may change what the handlers see.
		err = in.followCallbacks(r.call.Thread, false)
	}
	return started, err
}

// followCallbacks follows all functions that the script has handed out. With
// everything, it also follows the paths of the top level that the run did not take.
func (in *inference) followCallbacks(thread *starlark.Thread, everything bool) error {
	return in.settle(thread, func(s *survey) {
		if everything {
			s.root(nil, syntax.Position{}).Script()
		}
		for _, c := range in.controllers {
			s.control(c, s.replay(c.recorded))
		}
		for _, call := range in.callbacks {
			s.builtin(s.replay(call))
			s.followConverters(call)
		}
	})
}

// A survey is one analysis of the script in its present state.
type survey struct {
	*inference
	found  findings // by the current pass
	flow   *flow.Analysis
	roots  map[*runtime.Call]flow.Site
	values map[string]starlark.Value // by their JSON
	// scope is that of the code being followed.
	scope scope
}

// A scope holds what calls leave unsaid.
type scope struct {
	// namespaces are those of a call that names none.
	namespaces flow.Set
	// inHandler says that a controller or a webhook calls the code.
	inHandler bool
	// inConverter says that the code is a CRD's upgrade or downgrade function.
	inConverter bool
	// primary is the controller's resource, childNamespaces where it watches children, and children a list of them.
	primary                   *kube.Resource
	childNamespaces, children flow.Set
}

// fewChains is how many chains of calls are told apart for each function, in a script that has too many in all.
const fewChains = 32

func (in *inference) survey(thread *starlark.Thread, pass func(*survey)) (*survey, error) {
	s := &survey{inference: in, roots: map[*runtime.Call]flow.Site{}, values: map[string]starlark.Value{}}
	s.flow = flow.New(in.program, thread, flow.Options{Builtin: s.builtin, ChainsPerFunction: in.chainsPerFunction})
	return s, s.flow.Settle(func() {
		s.found, s.scope = findings{rights: rights{}}, scope{namespaces: flow.String(in.options.defaultNamespace())}
		pass(s)
	})
}

func (in *inference) settle(thread *starlark.Thread, pass func(*survey)) error {
	s, err := in.survey(thread, pass)
	if limit, ok := errors.AsType[*flow.LimitError](err); ok && limit.TooManyChains && in.chainsPerFunction == 0 {
		in.note("the script has more than %s, so the callers of a helper are told apart only up to %d, and a rule may be wider than needed; %s",
			limit.Limit, fewChains, limit.Remedy)
		in.chainsPerFunction = fewChains
		s, err = in.survey(thread, pass)
	}
	if limit, ok := errors.AsType[*flow.LimitError](err); ok {
		err = runtime.Problems{{Pos: limit.Pos, Message: limit.Error()}}
	}
	in.rights.add(s.found.rights)
	in.problems = append(in.problems, s.found.problems...)
	in.gaps = append(in.gaps, s.found.gaps...)
	in.declared = append(in.declared, s.found.declared...)
	return err
}

// root returns the same site for a recorded call in every pass.
func (s *survey) root(key *runtime.Call, pos syntax.Position) flow.Site {
	if _, known := s.roots[key]; !known {
		s.roots[key] = s.flow.Root(pos)
	}
	return s.roots[key]
}

func (s *survey) replay(r recorded) *flow.Call { return s.root(r.call, r.pos).Replay(r.name, r.call) }

func (f *findings) problem(pos syntax.Position, format string, args ...any) {
	f.problems = append(f.problems, runtime.Problem{Pos: pos, Message: fmt.Sprintf(format, args...)})
}

// A need is a set of verbs, and the line that needs them.
type need struct {
	pos         syntax.Position
	what        string
	verbs       []string
	subresource string
}

// grant gives rights on objects. Where a namespace or name is not known, that means all.
func (f *findings) grant(n need, o objects) {
	namespaces, names := knownOrAll(o.namespaces), knownOrAll(o.names)
	if !o.resource.Namespaced || slices.Contains(namespaces, "*") {
		namespaces = []string{""}
	}
	for _, verb := range n.verbs {
		names := names
		listsAll := (verb == "list" || verb == "watch") && !o.listedByName
		// The server sees the name of an object that is applied, but not of one that is posted.
		if listsAll || verb == "create" && !slices.Contains(n.verbs, "patch") || len(names) == 0 || len(names) > maxNames {
			names = []string{""}
		}
		for _, namespace := range namespaces {
			for _, name := range names {
				t := target{namespace, o.resource.Group, strings.TrimSuffix(o.resource.Plural+"/"+n.subresource, "/"), name}
				f.rights.add(rights{{t, verb}: {{n.pos.Filename(), n.pos.Line, n.what}}})
			}
		}
	}
}

// grantNamed gives rights on just these names, whatever their number and the verbs.
func (f *findings) grantNamed(n need, o objects, names []string) {
	all := findings{rights: rights{}}
	all.grant(n, objects{resource: o.resource, namespaces: o.namespaces})
	for r, reasons := range all.rights {
		for _, name := range names {
			r.name = name
			f.rights.add(rights{r: reasons})
		}
	}
}

// maxNames is the most objects that one call gets rules by name for.
const maxNames = 20

func knownOrAll(values flow.Set) []string {
	known, more := values.Strings()
	if more {
		return []string{""}
	}
	return slices.DeleteFunc(known, func(s string) bool { return s == "" })
}

// rules returns the result, or all that stands in its way.
func (in *inference) rules() ([]Rule, error) {
	var watched flow.Set
	for _, c := range in.controllers {
		watched = flow.Union(watched, c.childNamespaces)
	}
	if watched == nil {
		watched = in.options.watched()
	}
	for _, d := range in.declared {
		if d.namespaces == nil {
			d.namespaces = watched
		}
		n, o := need{d.pos, "k8s.requires", d.verbs, d.subresource}, objects{resource: d.resource, namespaces: d.namespaces}
		if d.names == nil {
			in.grant(n, o)
		} else {
			in.grantNamed(n, o, d.names)
		}
	}
	for _, g := range in.gaps {
		in.close(g)
	}
	if err := sorted(in.problems); err != nil {
		return nil, err
	}
	return in.rights.rules(), nil
}

// close looks for the kinds that are declared with all the verbs of a gap.
func (in *inference) close(g gap) {
	verbs := map[string][]string{}
	var kinds []string
	for _, d := range in.declared {
		if kind := d.resource.String(); d.subresource == g.subresource {
			verbs[kind] = append(verbs[kind], d.verbs...)
			if !slices.ContainsFunc(g.verbs, func(verb string) bool { return !slices.Contains(verbs[kind], verb) }) {
				kinds = append(kinds, kind)
			}
		}
	}
	if len(kinds) > 0 {
		in.note("%s: cannot tell %s; going by k8s.requires, it is %s", placeOf(g.pos), g.what, strings.Join(slices.Compact(slices.Sorted(slices.Values(kinds))), " or "))
		return
	}
	remedy := `k8s.requires("KIND", ["` + strings.Join(g.verbs, `", "`) + `"]`
	if g.subresource != "" {
		remedy += `, subresource = "` + g.subresource + `"`
	}
	in.problem(g.pos, "cannot tell %s; declare each kind that it can be with %s)", g.what, remedy)
}
