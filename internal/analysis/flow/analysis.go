package flow

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"kite/internal/values/object"
	"kite/runtime"
)

// An Analysis follows values through one program.
type Analysis struct {
	program *runtime.Program
	thread  *starlark.Thread
	options Options

	definitions map[string]definition // by position
	files       map[*runtime.File]*frame
	frames      map[frameKey]*frame
	nodes       map[nodeKey]*Node
	lifted      map[starlark.Value]Set
	integers    map[string]Set
	folded      map[string]Set
	ids         map[Value]int

	grew    bool
	escaped map[Value]bool // those that Escape is busy with

	// chains counts the frames of each function, and active those that are being followed.
	chains, active map[*resolve.Function]int
	// pass, epoch and steps count up; see limits.go.
	pass, epoch, epochs, steps int
	lastCall, here             syntax.Position
	failure                    error

	// facts hold at the code being followed, and ifTrue if the call that has just returned gave a true value.
	facts, ifTrue Set
	seen          map[syntax.Expr]*seen
	mentioned     map[*syntax.Ident]bool

	// ownerClasses are those of the values before each dot. nil stands for the values that have none.
	ownerClasses map[*syntax.DotExpr][]*runtime.Class
}

// Options say what an analysis is for.
type Options struct {
	// Builtin gives the result of each call of one of kite's builtins.
	Builtin func(*Call) Set
	// Judge, if set, narrows each [Data] by what the script has tested.
	Judge Judge
	// Examine, if set, is told of each [Data] whose whole content is looked at. All other
	// looks then show as calls of its methods.
	Examine func(Data)
	// Watcher, if set, is told what may happen to the values of a running script.
	Watcher Watcher
	// ChainsPerFunction, if not 0, is how many chains of calls to one function are told apart.
	// The others are told apart only by their last call, which keeps the work in proportion to the script.
	ChainsPerFunction int
	// MaxSteps, if not 0, limits the work. A step is about one value of one expression.
	MaxSteps int
	// Interrupted, if set, is asked now and then. Its error ends the analysis.
	Interrupted func() error
}

// A definition is a def or lambda, and its file.
type definition struct {
	*resolve.Function
	file *runtime.File
}

// New returns an analysis that makes calls with constant arguments on thread.
// The program may have undefined names, and loaded files that did not parse.
func New(program *runtime.Program, thread *starlark.Thread, options Options) *Analysis {
	a := &Analysis{
		program: program, thread: thread, options: options,
		chains: map[*resolve.Function]int{}, active: map[*resolve.Function]int{}, seen: map[syntax.Expr]*seen{},
		definitions: map[string]definition{}, files: map[*runtime.File]*frame{}, frames: map[frameKey]*frame{},
		nodes: map[nodeKey]*Node{}, lifted: map[starlark.Value]Set{}, folded: map[string]Set{}, ids: map[Value]int{},
		integers:     map[string]Set{},
		ownerClasses: map[*syntax.DotExpr][]*runtime.Class{},
	}
	for _, file := range program.Files {
		if file.Syntax == nil {
			continue
		}
		module := file.Syntax.Module.(*resolve.Module)
		a.files[file] = a.newFrame(file, nil, slices.Concat(module.Globals, module.Locals))
		syntax.Walk(file.Syntax, func(n syntax.Node) bool {
			if fn := functionOf(n); fn != nil {
				a.definitions[fn.Pos.String()] = definition{fn, file}
			}
			return true
		})
	}
	return a
}

func functionOf(n syntax.Node) *resolve.Function {
	switch n := n.(type) {
	case *syntax.DefStmt:
		return n.Function.(*resolve.Function)
	case *syntax.LambdaExpr:
		return n.Function.(*resolve.Function)
	}
	return nil
}

// grow returns the union, and notes whether that is more than old.
func (a *Analysis) grow(old, more Set) Set {
	a.spend(len(old) / indexFrom)
	all := Union(old, more)
	a.grew = a.grew || len(all) > len(old)
	return all
}

// Grow is for a set that a [Data] keeps: it returns the union, and asks for another pass if that is more than old.
func (s Site) Grow(old, more Set) Set { return s.frame.grow(old, more) }

// A Site is a place in the script, reached by one chain of calls.
type Site struct {
	Pos   syntax.Position
	frame *frame
}

// Root returns a place outside the script from which to make calls. Those made
// from different roots are kept apart.
func (a *Analysis) Root(pos syntax.Position) Site { return Site{pos, a.newFrame(nil, nil, nil)} }

// At returns another place in the same chain of calls.
func (s Site) At(pos syntax.Position) Site { return Site{pos, s.frame} }

type nodeKey struct {
	Site
	role string
}

// Node returns the container that the site makes in a role.
func (s Site) Node(role string, shape Shape) *Node {
	key, nodes := nodeKey{s, role + strconv.Itoa(int(shape))}, s.frame.nodes
	if nodes[key] == nil {
		nodes[key] = newNode(shape)
	}
	return nodes[key]
}

func newNode(shape Shape) *Node {
	return &Node{Shape: shape, fields: map[string]Set{}, certain: map[string]bool{}}
}

// Record returns a container that always has the fields.
func (s Site) Record(role string, shape Shape, fields map[string]Set) *Node {
	n := s.Node(role, shape)
	for name, values := range fields {
		s.frame.define(n, name, values)
	}
	return n
}

// List returns a list of the items.
func (s Site) List(role string, items Set) Set {
	n := s.Node(role, List)
	n.rest = s.frame.grow(n.rest, items)
	return Set{n}
}

func (s Site) tuple(role string, items ...Set) Set {
	n := s.Node(role, Tuple)
	for i, item := range items {
		s.frame.define(n, strconv.Itoa(i), item)
	}
	return Set{n}
}

func (a *Analysis) define(n *Node, name string, values Set) {
	n.fields[name], n.certain[name] = a.grow(n.fields[name], values), true
}

// store is n[keys] = values.
func (a *Analysis) store(n *Node, keys, values Set) {
	for _, key := range keys {
		if names, _ := (Set{key}).Strings(); len(names) == 1 && n.Shape != List {
			_, had := n.fields[names[0]]
			a.grew = a.grew || !had
			n.fields[names[0]] = a.grow(n.fields[names[0]], values)
		} else {
			n.keys, n.rest = a.grow(n.keys, Set{key}), a.grow(n.rest, values)
		}
	}
}

// set sets a flag of a node.
func (a *Analysis) set(flag *bool) { *flag, a.grew = true, a.grew || !*flag }

// Lift returns the set for a value of the running script, as it is now.
func (a *Analysis) Lift(v starlark.Value) Set {
	switch v := v.(type) {
	case nil:
		return nil
	case starlark.String:
		if strings.Contains(string(v), Hole) {
			return Set{Text{Template: string(v)}}
		}
		return Set{Const{v}}
	case starlark.Int:
		// Large ones are pointers, and where address space is limited all are. Equal ones have to be one value.
		digits := v.String()
		if a.integers[digits] == nil {
			a.integers[digits] = Set{Const{v}}
		}
		return a.integers[digits]
	case starlark.Float: // NaN would never equal itself
		return Typed("float")
	case starlark.Tuple:
		n := newNode(Tuple)
		for i, item := range v {
			a.define(n, strconv.Itoa(i), a.Lift(item))
		}
		return Set{n}
	case StandIn:
		return nil
	}
	if a.options.Watcher != nil && !a.spend(1) {
		return Anything
	}
	if !reflect.ValueOf(v).Comparable() {
		a.Root(syntax.Position{}).lose(Const{v})
		return Anything
	}
	if a.lifted[v] == nil {
		a.liftOnce(v)
	}
	return a.lifted[v]
}

// liftOnce registers a container before its content, which may lead back to it.
func (a *Analysis) liftOnce(v starlark.Value) {
	container := func(shape Shape) *Node {
		n := newNode(shape)
		n.Existing, a.lifted[v] = true, Set{n}
		return n
	}
	switch typed := v.(type) {
	case *starlark.Function:
		a.liftFunction(typed)
	case *starlark.Builtin:
		a.lifted[v] = Set{Const{v}}
		if receiver := typed.Receiver(); receiver != nil {
			a.lifted[v] = a.Lift(receiver).Map(func(r Value) Set { return Set{method{r, typed.Name()}} })
		}
	case *starlark.List, *starlark.Set:
		n := container(List)
		var items union
		for item := range starlark.Elements(v.(starlark.Iterable)) {
			items.add(a.Lift(item))
		}
		n.rest = items.all
	case starlark.IterableMapping:
		n := container(Dict)
		a.liftEntries(n, typed)
		if a.options.Watcher != nil {
			a.liftUnlisted(n, typed)
		}
	case *object.Record:
		n := container(Record)
		for _, name := range typed.AttrNames() {
			field, _ := typed.Attr(name)
			a.define(n, name, a.Lift(field))
		}
	default:
		a.lifted[v] = Set{Const{v}}
		a.loseIfOpaque(v)
		if convertible, ok := v.(object.Convertible); ok && a.options.Watcher == nil {
			if entries, ok := convertible.JSONValue().(starlark.IterableMapping); ok {
				n := container(Dict)
				n.Open, n.Lifted = true, true
				a.liftEntries(n, entries)
			}
		}
	}
}

func (a *Analysis) liftEntries(n *Node, entries starlark.IterableMapping) {
	for _, entry := range entries.Items() {
		if a.failure != nil {
			return
		}
		if name, ok := entry[0].(starlark.String); ok {
			a.define(n, string(name), a.Lift(entry[1]))
		} else {
			a.store(n, a.Lift(entry[0]), a.Lift(entry[1]))
		}
	}
}

func (a *Analysis) liftFunction(fn *starlark.Function) {
	def := a.definitions[fn.Position().String()]
	file := a.files[def.file]
	c := &closure{definition: def, outer: a.newFrame(def.file, file, def.FreeVars), defaults: map[string]Set{}}
	a.lifted[fn] = Set{c}
	for i := range fn.NumParams() {
		name, _ := fn.Param(i)
		c.defaults[name] = a.Lift(fn.ParamDefault(i))
	}
	for i, free := range def.FreeVars {
		_, value := fn.FreeVar(i)
		c.outer.shared[free.First] = a.Lift(value)
	}
	if !file.seeded {
		file.seeded = true
		globals := fn.Globals()
		for _, global := range def.file.Syntax.Module.(*resolve.Module).Globals {
			file.assignVariable(global, a.Lift(globals[global.First.Name]))
		}
	}
}
