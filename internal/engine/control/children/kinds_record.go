package children

import (
	"slices"
	"strings"

	"kite/internal/engine/control/marks"
	"kite/internal/kube"
)

// A whereabouts is an entry of a parent's record: a kind of child that it may have, and where.
// It is stored as KIND, KIND@SERVER or KIND@SERVER#NAMESPACE.
type whereabouts struct {
	kind string
	place
}

// kindName is how a parent's record spells a resource. The dot keeps a core
// kind from being taken for another group's.
func kindName(res *kube.Resource) string { return res.Plural + "." + res.Group }

func (w whereabouts) String() string {
	return strings.TrimSuffix(strings.TrimSuffix(w.kind+"@"+w.server+"#"+w.namespace, "#"), "@")
}

func parseRecord(text string) (record []whereabouts) {
	for entry := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' }) {
		kind, rest, _ := strings.Cut(entry, "@")
		server, namespace, _ := strings.Cut(rest, "#")
		record = append(record, whereabouts{kind, place{server, namespace}})
	}
	return record
}

func formatRecord(record []whereabouts) string {
	entries := make([]string, len(record))
	for i, entry := range record {
		entries[i] = entry.String()
	}
	slices.Sort(entries)
	return strings.Join(slices.Compact(entries), ",")
}

func (k *Keeper) recordOf(parent *kube.Object) []whereabouts {
	return parseRecord(parent.Annotation(marks.Kinds.Of(k.config.Controller)))
}

// HasHadChildren reports whether the controller has noted kinds of children on a parent.
func (k *Keeper) HasHadChildren(parent *kube.Object) bool { return len(k.recordOf(parent)) > 0 }

func (k *Keeper) rememberedKinds(parent *kube.Object, at place) (kinds []string) {
	for _, entry := range k.recordOf(parent) {
		if entry.place == at {
			kinds = append(kinds, entry.kind)
		}
	}
	return kinds
}

func whereaboutsOf(all []desired) (record []whereabouts) {
	var last desired
	for _, d := range all {
		if d.Resource == last.Resource && d.site == last.site {
			continue
		}
		if entry := (whereabouts{kindName(d.Resource), d.site.place}); !slices.Contains(record, entry) {
			record = append(record, entry)
		}
		last = d
	}
	return record
}

func kindsAt(at place, kinds []string) (record []whereabouts) {
	for _, kind := range kinds {
		record = append(record, whereabouts{kind, at})
	}
	return record
}
