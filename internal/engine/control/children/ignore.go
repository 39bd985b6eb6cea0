package children

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"kite/internal/kube"
	"kite/internal/kube/rawjson"
)

// A FieldPath leads to fields of a manifest, as in spec.template.spec.containers[name=app].image.
type FieldPath struct {
	text  string
	steps []pathStep
}

// A pathStep is a key of a mapping or, if item is set, picks items of a list.
type pathStep struct {
	item bool
	// key is "" for all items. Otherwise an item must have it, with the value.
	key, value string
}

func (p FieldPath) String() string { return p.text }

var pathToken = regexp.MustCompile(`^(?:\.([^.\[\]\s]+)|\["([^"]+)"\]|\[(\*)\]|\[([^=\]"]+)=([^\]]+)\])`)

// ParseFieldPath reads keys with dots between them, ["a.key"], [key=value] and [*].
// After labels, annotations and a top-level data, the rest is one key.
func ParseFieldPath(text string) (FieldPath, error) {
	path := FieldPath{text: text}
	for rest := "." + text; rest != ""; {
		if path.endsInTextMap() && len(rest) > 1 && rest[0] == '.' {
			path.steps = append(path.steps, pathStep{key: rest[1:]})
			break
		}
		token := pathToken.FindStringSubmatch(rest)
		if token == nil {
			return path, fmt.Errorf(`%q is not a path such as "spec.replicas" or "spec.template.spec.containers[name=app].image"`, text)
		}
		isItem := token[3] != "" || token[4] != ""
		path.steps = append(path.steps, pathStep{item: isItem, key: cmp.Or(token[1], token[2], token[4]), value: token[5]})
		rest = rest[len(token[0]):]
	}
	first, last := path.steps[0], path.steps[len(path.steps)-1]
	namesObject := first.key == "metadata" && (len(path.steps) == 1 || !slices.Contains([]string{"labels", "annotations"}, path.steps[1].key))
	switch {
	case last.item:
		return path, fmt.Errorf("%q ends in items of a list; name one of their fields, or the whole list", text)
	case namesObject, first.key == "apiVersion", first.key == "kind":
		return path, fmt.Errorf("%q cannot be ignored; of metadata, only labels and annotations can", text)
	}
	return path, nil
}

func (p FieldPath) endsInTextMap() bool {
	keys := make([]string, len(p.steps))
	for i, step := range p.steps {
		keys[i] = step.key
	}
	joined := "." + strings.Join(keys, ".")
	return joined == ".data" || strings.HasSuffix(joined, ".metadata.labels") || strings.HasSuffix(joined, ".metadata.annotations")
}

// A place is one field in a manifest, in the live object, and in the set that the last apply owns.
type place struct {
	// path is in sjson's syntax.
	path                 string
	manifest, live, mine gjson.Result
	// siblingsAreMine says that the apply owns other fields beside this one, each by itself.
	siblingsAreMine bool
}

// find calls visit for each place that the steps lead to.
func (at place) find(steps []pathStep, visit func(place)) {
	if len(steps) == 0 {
		visit(at)
		return
	}
	step, prefix := steps[0], strings.TrimPrefix(at.path+".", ".")
	if !step.item {
		if at.manifest.IsObject() || at.manifest.Type == gjson.Null {
			place{
				path:     prefix + ":" + gjson.Escape(step.key),
				manifest: rawjson.Member(at.manifest, step.key), live: rawjson.Member(at.live, step.key),
				mine: rawjson.Member(at.mine, "f:"+step.key), siblingsAreMine: len(at.mine.Raw) > len("{}"),
			}.find(steps[1:], visit)
		}
		return
	}
	if !at.manifest.IsArray() {
		return
	}
	for i, item := range at.manifest.Array() {
		if step.key == "" || rawjson.Member(item, step.key).String() == step.value {
			next := place{path: prefix + strconv.Itoa(i), manifest: item, live: counterpart(at.live, item, i, cmp.Or(step.key, "name"))}
			_, next.mine = memberFor(at.mine, item)
			next.find(steps[1:], visit)
		}
	}
}

// counterpart returns the live item with the same value of key as item or, if item has none, with the same index.
func counterpart(live, item gjson.Result, index int, key string) gjson.Result {
	wanted := rawjson.Member(item, key)
	for i, candidate := range live.Array() {
		if wanted.Exists() && rawjson.Same(rawjson.Member(candidate, key), wanted) || !wanted.Exists() && i == index {
			return candidate
		}
	}
	return gjson.Result{}
}

func withoutFields(manifest string, paths []FieldPath) string {
	for _, path := range paths {
		place{manifest: gjson.Parse(manifest)}.find(path.steps, func(at place) {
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
		top := place{manifest: gjson.Parse(manifest), live: gjson.Parse(live.JSON), mine: gjson.Parse(live.Applied)}
		top.findExisting(path.steps, func(at place) {
			isOthers := at.siblingsAreMine && !at.mine.Exists()
			if at.live.Exists() && !isOthers {
				manifest = rawjson.Set(manifest, at.path, at.live.Raw)
			} else if at.manifest.Exists() {
				manifest = rawjson.Delete(manifest, at.path)
			}
		})
	}
	return manifest
}

// findExisting is find without the items that the live object lacks. Those are being created, and get the given value.
func (at place) findExisting(steps []pathStep, visit func(place)) {
	afterItems := 0
	for i, step := range steps {
		if step.item {
			afterItems = i + 1
		}
	}
	at.find(steps[:afterItems], func(item place) {
		if item.live.Exists() {
			item.find(steps[afterItems:], visit)
		}
	})
}
