package reads

import (
	"context"
	"maps"
	"slices"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"

	"kite/internal/engine/control/watches"
	"kite/internal/kube"
)

// A topic is something that objects depend on.
type topic struct {
	// home is the feed that has just the topic. A watched read may be served by a wider one.
	home feedID
	// name narrows a query to one object; "" stands for all.
	name string
}

// A feedID says where changes come from. Just one of kind, missing and named is set.
type feedID struct {
	// client is the one that watches or polls.
	client *kube.Client
	// kind is watched, within the extent. It includes the field selector, which only the server can judge.
	kind string
	extent
	// missing is a kind or a query that could not be read, and is polled.
	missing string
	// named is announced by [Tracker.Notify].
	named string
}

// A subject is a topic that has dependents. The tracker's lock guards what changes.
type subject struct {
	topic
	feed       *feed
	dependents map[kube.Key]struct{}

	// The rest is for a watched read.
	selector labels.Selector
	shelf    shelf
	// answered says that a read has relied on the feed.
	answered bool
	// ended is done once the subject has no dependents.
	ended context.Context
	end   context.CancelFunc
}

// A feed runs for as long as it has a subject. The tracker's lock guards what changes.
type feed struct {
	id       feedID
	stop     func()
	subjects map[*subject]struct{}

	// The rest is for a watch.
	watch  *watches.Watch
	covers []cover
	// shelves is an index of the subjects.
	shelves map[shelf][]*subject
	// residents counts the subjects that are no guests.
	residents int
	// broken says that a watch of another cluster had a problem at the last look.
	broken bool
}

// A shelf is something that all objects of a subject have in common. An empty field says nothing.
type shelf struct{ namespace, name, label, value string }

func (f *feed) add(s *subject) {
	f.subjects[s] = struct{}{}
	if f.watch == nil {
		return
	}
	if s.home == f.id {
		f.residents++
	}
	s.shelf = shelf{namespace: s.home.namespace, name: s.name}
	// Of "app=web,instance=a", the label that fewer subjects share tells them apart.
	keys, values := kube.RequiredLabels(s.selector)
	for i := range keys {
		next := shelf{namespace: s.home.namespace, label: keys[i], value: values[i]}
		if i == 0 || len(f.shelves[next]) < len(f.shelves[s.shelf]) {
			s.shelf = next
		}
	}
	f.shelves[s.shelf] = append(f.shelves[s.shelf], s)
}

func (f *feed) remove(s *subject) {
	delete(f.subjects, s)
	if f.watch == nil {
		return
	}
	if s.home == f.id {
		f.residents--
	}
	f.shelves[s.shelf] = slices.DeleteFunc(f.shelves[s.shelf], func(other *subject) bool { return other == s })
	if len(f.shelves[s.shelf]) == 0 {
		delete(f.shelves, s.shelf)
	}
}

// concerned returns the dependents to which a watch of just their read would have reported a change.
func (f *feed) concerned(change kube.Change) (dependents []kube.Key) {
	found := map[*subject]bool{}
	for _, obj := range []*kube.Object{change.Old, change.New} {
		if obj == nil {
			continue
		}
		for _, at := range shelvesOf(obj) {
			for _, s := range f.shelves[at] {
				if !found[s] && s.includes(obj) {
					found[s] = true
					dependents = slices.AppendSeq(dependents, maps.Keys(s.dependents))
				}
			}
		}
	}
	return dependents
}

// includes is for an object that belongs on the subject's shelf.
func (s *subject) includes(obj *kube.Object) bool {
	return (s.name == "" || s.name == obj.Name) && obj.Matches(s.selector)
}

func shelvesOf(obj *kube.Object) []shelf {
	all := []shelf{{}, {name: obj.Name}}
	obj.Meta("labels").ForEach(func(key, value gjson.Result) bool {
		all = append(all, shelf{label: key.Str, value: value.Str})
		return true
	})
	if obj.Namespace != "" {
		for _, anywhere := range all {
			anywhere.namespace = obj.Namespace
			all = append(all, anywhere)
		}
	}
	return all
}

// failsGuests reports whether a problem of the watch may be one that narrower watches would not have.
func (f *feed) failsGuests(problem error) bool {
	return problem != nil && (apierrors.IsForbidden(problem) || !f.watch.Synced())
}
