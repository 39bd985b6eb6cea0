package typecheck

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/syntax"

	"kite/internal/analysis/flow"
	"kite/internal/analysis/schema"
	"kite/runtime"
)

// A write is data that must fit a type.
type write struct {
	pos    syntax.Position
	values flow.Set
	// The values go to the path at, in a value of the type into.
	into *schema.Type
	at   []string
	of   subject
	how  writing
	// mergesByDefault says that a patch is a merge patch because the script has named no type.
	mergesByDefault bool
}

// A writing is the way in which values are used.
type writing int

const (
	storing writing = iota
	// patching is storing in which None removes a key. A list in place of the patch holds JSON Patch operations.
	patching
	// building fills a constructor's keyword. The constructor converts scalars.
	building
	// returning gives a handler's result, whose content is checked by other writes.
	returning
	// watching gives the paths of watch_fields.
	watching
	// ignoring gives the paths that a child ignores.
	ignoring
)

func (s *survey) send(w write) {
	handOn(w.values, true)
	s.found.writes = append(s.found.writes, w)
}

// sendManifests notes the objects in values as stored, and returns their kinds.
func (s *survey) sendManifests(pos syntax.Position, values flow.Set) (all []subject) {
	for _, manifest := range manifests(values) {
		for _, of := range s.manifestKinds(pos, manifest) {
			s.send(write{pos: pos, values: flow.Set{manifest}, into: s.typeOf(of.kind), of: of})
			all = appendNew(all, of)
		}
	}
	return all
}

func (s *survey) sendBody(c *flow.Call, use runtime.Use, subjects []subject) {
	var body flow.Set
	for _, param := range use.Sends.Params {
		// Text is a name, or a patch that only the server checks.
		body = flow.Union(body, slices.DeleteFunc(slices.Clone(c.Arg(param)), func(v flow.Value) bool { return flow.TypeOf(v) == "string" }))
	}
	// An absent value is a likely way to remove a label or a status field, but not to change a spec.
	how := storing
	if len(use.Sends.At) == 0 {
		how = patching
	}
	namesType := slices.ContainsFunc(c.Given(), func(p runtime.Param) bool { return p.Name == "type" })
	byDefault := !namesType && slices.Equal(c.Arg("type"), flow.String("merge"))
	for _, of := range subjects {
		s.send(write{pos: c.Pos, values: body, into: s.typeOf(of.kind), at: use.Sends.At, of: of, how: how, mergesByDefault: byDefault})
	}
}

// A ballot is one question about one piece of code, such as whether a key is a field. Every
// type that the piece is written into has a vote, and one in favour acquits it.
type ballot struct {
	at   Range
	code Code
	key  string
}

type votes struct {
	acquitted, assumed bool
	// lacking holds the types without the field, and complaint what else is wrong.
	lacking   []*schema.Type
	complaint string
}

// A writeJudge compares the data that a script writes with the types that it goes into.
type writeJudge struct {
	*survey
	write
	visited map[visit]bool
	order   []ballot
	votes   map[ballot]*votes
}

type visit struct {
	*flow.Node
	*schema.Type
	how             writing
	mergesByDefault bool
}

func (s *survey) judgeWrites() {
	j := &writeJudge{survey: s, visited: map[visit]bool{}, votes: map[ballot]*votes{}}
	for _, j.write = range s.found.writes {
		j.judgeWrite()
	}
	for _, e := range s.found.edits {
		if e.container.within(func(r *route) bool { return r.sent }) {
			j.judgeEdit(e)
		}
	}
	for _, b := range j.order {
		switch v := j.votes[b]; {
		case v.acquitted:
		case b.code == IgnoredStatus:
			s.add(b.at, Warning, b.code, "%s", v.complaint)
		case v.lacking != nil:
			s.addMistake(b.at, b.code, v.assumed, noSuchField(v.lacking, b.key))
		default:
			s.addMistake(b.at, b.code, v.assumed, v.complaint)
		}
	}
}

func (j *writeJudge) vote(b ballot, inFavour bool) *votes {
	if j.votes[b] == nil {
		j.votes[b], j.order = new(votes), append(j.order, b)
	}
	v := j.votes[b]
	v.acquitted, v.assumed = v.acquitted || inFavour, v.assumed || j.of.assumed
	return v
}

// member votes on a key, and returns the type under it, or nil.
func (j *writeJudge) member(t *schema.Type, key string, at Range) *schema.Type {
	member := t.Member(key)
	if v := j.vote(ballot{at, UnknownField, key}, member != nil); member == nil {
		v.lacking = appendNew(v.lacking, t)
	}
	return member
}

func (j *writeJudge) judgeWrite() {
	at, t := j.rangeNear(j.pos), j.into
	if !slices.ContainsFunc(j.values, func(v flow.Value) bool { return v != flow.None[0] }) {
		return
	}
	for _, key := range j.at {
		if t = j.member(t, key, at); t == nil {
			return
		}
	}
	for _, v := range j.values {
		n, isNode := v.(*flow.Node)
		switch {
		case j.how == watching:
			j.watchedPath(v)
		case j.how == ignoring:
			j.ignoredPath(v)
		case !isNode:
		case j.how == patching && n.Shape != flow.Dict:
			j.operations(n)
		case j.how == patching:
			j.status(n)
			fallthrough
		default:
			j.content(n, t, at)
		}
	}
}

func (j *writeJudge) judgeEdit(e edit) {
	o, t, at := e.container.object, e.container.dataType, j.rangeOfEdit(e.pos)
	j.write = write{pos: e.pos, of: subject{o.kind, o.assumed}}
	if len(e.values) == 0 {
		return
	}
	if e.key == elements {
		t = memberType(t, elements)
	} else if t = j.member(t, e.key, at); t == nil {
		return
	}
	j.value(e.values, t, cmp.Or(e.key, "an item"), at)
}

// rangeOfEdit returns the key that follows the dot or the bracket at pos, or the method that is called there.
func (s *survey) rangeOfEdit(pos syntax.Position) Range {
	if s.calls[pos] == nil {
		pos.Col++
	}
	return s.rangeNear(pos)
}

// content judges what a container holds. at stands for the entries whose code is not known.
func (j *writeJudge) content(n *flow.Node, t *schema.Type, at Range) {
	this := visit{n, t, j.how, j.mergesByDefault}
	if j.visited[this] || n.Shape == flow.Record {
		return
	}
	j.visited[this] = true
	if n.Shape != flow.Dict {
		for _, item := range n.Values() {
			if inner, ok := item.(*flow.Node); ok {
				j.content(inner, memberType(t, elements), at)
			}
		}
		j.voteOnType(n.Values(), memberType(t, elements), "an item", at)
		return
	}
	for _, key := range n.Names() {
		j.entry(n, key, t, at)
	}
	j.value(n.Rest(), memberType(t, elements), "a value", at)
}

func (j *writeJudge) entry(n *flow.Node, key string, t *schema.Type, at Range) {
	// A strategic merge patch has directives, such as $patch. A dict may lose a key before it is sent.
	if strings.HasPrefix(key, "$") || n.Shrinks() && t.Member(key) == nil {
		return
	}
	keyAt, valueAt := placesOf(n, key, at)
	j.report.noteKey(keyAt, t)
	member := j.member(t, key, keyAt)
	if member == nil || j.how == returning {
		return
	}
	if field := t.Field(key); j.mergesByDefault && field != nil && field.MergeKey != "" {
		j.warnIfReplaced(n.Entry(key), field, keyAt)
		// The lists inside go with this one.
		j.mergesByDefault = false
		defer func() { j.mergesByDefault = true }()
	}
	j.value(n.Entry(key), member, key, valueAt)
	if p := absentAmong(n.Entry(key)); p != nil && j.how == patching && t.Form == schema.Object && t != j.report.Schemas.AnyObject() {
		j.add(valueAt, Warning, MayBeAbsent, "%s may be absent, and None in a patch removes %s; give a default, or test it first", p.path(), key)
	}
}

// warnIfReplaced warns of a list that is written as for kubectl patch, whose default is the strategic merge.
// One that takes items from an object is meant to be whole.
func (j *writeJudge) warnIfReplaced(lists flow.Set, field *schema.Field, at Range) {
	isWrittenOut := func(item flow.Value) bool {
		n, isNode := item.(*flow.Node)
		return isNode && n.Shape == flow.Dict && !n.Open && len(n.Rest()) == 0
	}
	if every(lists.Items(), isWrittenOut) {
		j.add(at, Warning, ReplacedList, `a merge patch replaces all of %s, and drops what is not written here; `+
			`pass type="strategic" to merge by %s, or type="merge" if that is meant`, field.Name, field.MergeKey)
	}
}

// placesOf returns where the key and the value of an entry are written.
func placesOf(n *flow.Node, key string, otherwise Range) (keyAt, valueAt Range) {
	origins := n.Origins(key)
	if len(origins) == 0 {
		return otherwise, otherwise
	}
	if keyAt = rangeOf(origins[0].Key); origins[0].Value == nil {
		return keyAt, keyAt
	}
	return keyAt, rangeOf(origins[0].Value)
}

func (j *writeJudge) value(values flow.Set, t *schema.Type, name string, at Range) {
	j.voteOnType(values, t, name, at)
	for _, v := range values {
		if n, ok := v.(*flow.Node); ok && fits(n, t) {
			j.content(n, t, at)
		}
	}
}

func (j *writeJudge) voteOnType(values flow.Set, t *schema.Type, name string, at Range) {
	for _, v := range values {
		if p, isPart := v.(part); v == flow.None[0] || v == fromVariable || isPart && p.isMissing() || j.how == building {
			continue
		}
		if votes := j.vote(ballot{at, WrongType, name}, fits(v, t)); votes.complaint == "" && !votes.acquitted {
			votes.complaint = fmt.Sprintf("%s takes %s, not %s", name, withArticle(t.String()), withArticle(flow.TypeOf(v)))
			if t.Form == schema.String && slices.Contains([]string{"int", "float", "bool"}, flow.TypeOf(v)) {
				votes.complaint += "; convert it with str()"
			}
		}
	}
}

func withArticle(noun string) string {
	if strings.ContainsAny(noun[:1], "aeiouAEIOU") {
		return "an " + noun
	}
	return "a " + noun
}

// takenBy holds the forms that take each of the script's types. A float may be whole.
var takenBy = map[string][]schema.Form{
	"string": {schema.String, schema.IntOrString, schema.Quantity},
	"int":    {schema.Integer, schema.Number, schema.IntOrString, schema.Quantity},
	"float":  {schema.Integer, schema.Number, schema.IntOrString, schema.Quantity},
	"bool":   {schema.Boolean},
	"list":   {schema.List},
	"tuple":  {schema.List},
	"dict":   {schema.Object, schema.Map},
}

func fits(v flow.Value, t *schema.Type) bool {
	forms, known := takenBy[flow.TypeOf(v)]
	if p, ok := v.(part); ok && !p.isMissing() && p.dataType.Form == schema.Quantity && t.Form != schema.Boolean {
		return t.Form >= schema.String // in a custom resource, it may be a number
	}
	return !known || t.Form == schema.Any || slices.Contains(forms, t.Form)
}

// status votes on a status in a patch of the object itself.
func (j *writeJudge) status(patch *flow.Node) {
	if patch.Entry("status") != nil {
		at, _ := placesOf(patch, "status", j.rangeNear(j.pos))
		isIgnored := j.of.kind != nil && j.of.kind.HasStatus
		j.vote(ballot{at, IgnoredStatus, ""}, !isIgnored).complaint = "the server ignores status in a patch; use k8s.status"
	}
}
