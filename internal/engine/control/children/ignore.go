package children

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"kite/internal/base/spell"
	"kite/internal/kube"
	"kite/internal/kube/rawjson"
)

// withoutFields returns the manifest without the fields that the paths lead to.
func withoutFields(manifest string, paths []FieldPath) string {
	for _, path := range paths {
		top := position{manifest: gjson.Parse(manifest)}
		top.find(path.stepsIn(top.manifest), func(at position) {
			if at.manifest.Exists() {
				manifest = rawjson.Delete(manifest, at.path)
			}
		})
	}
	return manifest
}

// withLiveFields returns the manifest for an update that leaves the ignored fields as they are.
// An apply removes a field that only it owns and no longer names, so such a field is sent with its live value.
func withLiveFields(manifest string, paths []FieldPath, live *kube.Object) string {
	for _, path := range paths {
		top := position{manifest: gjson.Parse(manifest), live: gjson.Parse(live.JSON), mine: gjson.Parse(live.Applied)}
		top.findExisting(path.stepsIn(top.manifest), func(at position) {
			if at.live.Exists() && !at.isOthers {
				manifest = rawjson.Set(manifest, at.path, ownedPart(at.live, at.mine))
			} else if at.manifest.Exists() {
				manifest = rawjson.Delete(manifest, at.path)
			}
		})
	}
	return manifest
}

// stepsIn returns the path's steps for one manifest. By now a Secret's stringData has become data.
func (p FieldPath) stepsIn(manifest gjson.Result) []pathStep {
	if p.steps[0].key == "stringData" && manifest.Get("kind").Str == "Secret" && manifest.Get("apiVersion").Str == "v1" {
		return slices.Concat([]pathStep{{key: "data"}}, p.steps[1:])
	}
	return p.steps
}

// ownedPart returns what a set owns of a live value. To apply more would share
// the fields of others, which would then stay when their own manager drops them.
func ownedPart(live, set gjson.Result) string {
	switch {
	case !ownsParts(set):
	case live.IsObject():
		members := map[string]json.RawMessage{}
		for key, member := range live.Map() {
			if owned := rawjson.Member(set, "f:"+key); owned.Exists() {
				members[key] = json.RawMessage(ownedPart(member, owned))
			}
		}
		return rawjson.Encode(members)
	case live.IsArray():
		items := []json.RawMessage{}
		for _, item := range live.Array() {
			if name, owned := memberFor(set, item); name != "" {
				items = append(items, json.RawMessage(ownedPart(item, owned)))
			}
		}
		return rawjson.Encode(items)
	}
	return live.Raw
}

// ownsParts reports whether a set lists the parts of a value, rather than the value as a whole or not at all.
func ownsParts(set gjson.Result) bool { return len(set.Raw) > len("{}") }

// A position is one field in a manifest, in the live object, and in the set that the last apply owns.
type position struct {
	// path is in sjson's syntax.
	path                 string
	manifest, live, mine gjson.Result
	// isOthers says that an apply which leaves the field out leaves it as it is.
	isOthers bool
}

// find calls visit for each position that the steps lead to.
func (at position) find(steps []pathStep, visit func(position)) {
	switch {
	case len(steps) == 0:
		visit(at)
	case steps[0].item && at.manifest.IsArray():
		for i, item := range at.manifest.Array() {
			if steps[0].key == "" || rawjson.Member(item, steps[0].key).String() == steps[0].value {
				at.item(i, item, steps[0].key).find(steps[1:], visit)
			}
		}
	case !steps[0].item && (at.manifest.IsObject() || at.manifest.Type == gjson.Null):
		at.member(steps[0].key).find(steps[1:], visit)
	}
}

// findExisting is find without the items that the live object lacks. Those are being created, and get the given value.
func (at position) findExisting(steps []pathStep, visit func(position)) {
	afterItems := 0
	for i, step := range steps {
		if step.item {
			afterItems = i + 1
		}
	}
	at.find(steps[:afterItems], func(item position) {
		if item.live.Exists() {
			item.find(steps[afterItems:], visit)
		}
	})
}

func (at position) pathTo(step string) string { return strings.TrimPrefix(at.path+"."+step, ".") }

func (at position) member(key string) position {
	next := position{
		// The colon keeps sjson from taking a number for an index.
		path:     at.pathTo(":" + gjson.Escape(key)),
		manifest: rawjson.Member(at.manifest, key),
		live:     rawjson.Member(at.live, key),
		mine:     rawjson.Member(at.mine, "f:"+key),
	}
	// A mapping that the manifest gives, and whose parts are not on record, may be one that an apply replaces as a whole.
	next.isOthers = ownsParts(at.mine) && !next.mine.Exists() || at.isOthers && !at.manifest.Exists()
	return next
}

// item returns the position of an item of the manifest's list. Its live counterpart is:
//
//  1. The one with the same value of key, if the path has picked the item by a key.
//  2. Otherwise the one that the last apply has on record for it.
//  3. Failing that, the one with the same name or, if the item has none, the same index.
func (at position) item(index int, item gjson.Result, key string) position {
	recorded, mine := memberFor(at.mine, item)
	stored := at.live.Array()
	withSame := func(key string) int {
		return slices.IndexFunc(stored, func(other gjson.Result) bool {
			return rawjson.Same(rawjson.Member(other, key), rawjson.Member(item, key))
		})
	}
	found := slices.IndexFunc(stored, func(other gjson.Result) bool { return identifies(recorded, other) })
	switch {
	case key != "", found < 0 && item.Get("name").Exists():
		found = withSame(cmp.Or(key, "name"))
	case found < 0:
		found = index
	}
	next := position{path: at.pathTo(strconv.Itoa(index)), manifest: item, mine: mine}
	if found >= 0 && found < len(stored) {
		next.live = stored[found]
	}
	return next
}

// doubtAbout says why a path seems to be a mistake for a manifest, or returns "".
// A path need not be in the manifest, so only two signs count: a misspelling, and a list that is taken for a mapping.
func (p FieldPath) doubtAbout(manifest gjson.Result) string {
	value := manifest
	for i, step := range p.stepsIn(manifest) {
		isOwnKey := FieldPath{steps: p.steps[:i]}.endsInTextMap()
		switch next := rawjson.Member(value, step.key); {
		case step.item && value.IsArray():
			value = value.Get("0")
		case value.IsArray():
			return "it goes through a list, which needs [*] or [name=VALUE]"
		case step.item || !value.IsObject() || isOwnKey:
			return ""
		case next.Exists():
			value = next
		default:
			if hint := spell.Hint(step.key, slices.Sorted(maps.Keys(value.Map()))); hint != "" {
				return "the child has no " + step.key + hint
			}
			return ""
		}
	}
	return ""
}
