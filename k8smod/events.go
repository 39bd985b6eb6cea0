package k8smod

import (
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"go.starlark.net/starlark"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/duration"

	"kite/internal/kube"
	"kite/internal/kube/rawjson"
	"kite/internal/values/object"
	"kite/runtime"
)

func (k *K8s) eventsBuiltin() *runtime.Builtin {
	return k.remote(runtime.Builtin{
		Name: "events",
		Doc: "Returns the events about an object, or a kind and name, newest first, as {name, namespace, type, reason, message, count, " +
			`first_time, last_time, age, source, regarding, raw}. reason is a substring; namespace="*" searches all.`,
		Params: []runtime.Param{objectType.Opt("target")},
		Keywords: []runtime.Param{
			kindType.Opt("kind"), runtime.String.Opt("name"), runtime.OneOf("Normal", "Warning").Opt("type"), runtime.String.Opt("reason"),
			runtime.Duration.Opt("since"), runtime.IntRange(0, math.MaxInt32).Opt("limit"), labelsType.Opt("labels"), fieldsType.Opt("fields"),
			scopeType.Opt("namespace"),
		},
		Uses: []runtime.Use{
			{Resource: "events", Verbs: []string{"list"}, Scope: runtime.AmongEvents, About: "target"},
			{Resource: "events", Verbs: []string{"list"}, Scope: runtime.InAllNamespaces, When: &runtime.Condition{
				Param: "namespace", Holds: func(v starlark.Value) bool { return v == starlark.String("all") },
			}},
		},
	}, listEvents)
}

// eventQuery selects on the server all that it can.
func (r *request) eventQuery() (q kube.Query, err error) {
	about := target{key: kube.Key{Namespace: r.defaultNamespace(), Name: r.String("name")}}
	switch {
	case r.Has("target") && (r.Has("kind") || r.Has("name")):
		err = errors.New("an object stands for kind and name, so neither may follow it")
	case r.Has("target"):
		_, about, err = r.objectArg("target")
	case r.Has("kind"):
		about.resource, err = r.client.Resolve(r.ctx, r.String("kind"))
	}
	if err != nil {
		return q, err
	}
	wanted := fields.Set{"involvedObject.name": about.key.Name, "involvedObject.uid": about.uid}
	if about.resource != nil {
		wanted["involvedObject.kind"] = about.resource.Kind
		if about.resource.Is("", "nodes") {
			// Kubelets put the node's name there.
			wanted["involvedObject.uid"] = ""
		}
		if !about.resource.Namespaced {
			about.key.Namespace = "default"
		}
	}
	if r.Has("type") {
		wanted["type"] = titled(r.String("type"))
	}
	q = kube.Query{Resource: kube.Events, Namespace: cmp.Or(r.String("namespace"), about.key.Namespace), Labels: r.String("labels"), Fields: r.String("fields")}
	for field, value := range wanted {
		if value != "" {
			q.Fields = strings.TrimSuffix(fields.OneTermEqualSelector(field, value).String()+","+q.Fields, ",")
		}
	}
	switch {
	case q.Namespace == allNamespaces, r.String("namespace") == "all":
		q.Namespace = ""
	case q.Namespace == "":
		return q, errNoNamespace(kube.Events)
	}
	return q, nil
}

// An eventSummary reads the same whichever of the two event APIs wrote the event.
type eventSummary struct {
	Name      string          `json:"name"`
	Namespace string          `json:"namespace"`
	Type      string          `json:"type"`
	Reason    string          `json:"reason"`
	Message   string          `json:"message"`
	Count     int64           `json:"count"`
	FirstTime time.Time       `json:"first_time"`
	LastTime  time.Time       `json:"last_time"`
	Age       string          `json:"age"`
	Source    string          `json:"source"`
	Regarding json.RawMessage `json:"regarding"`
	Raw       json.RawMessage `json:"raw"`

	resourceVersion string
}

func summarize(event *kube.Object, now time.Time) eventSummary {
	first := func(paths ...string) (value gjson.Result) {
		for _, path := range paths {
			if value = event.Get(path); value.String() != "" {
				break
			}
		}
		return value
	}
	last := first("series.lastObservedTime", "lastTimestamp", "eventTime", "metadata.creationTimestamp").Time()
	return eventSummary{
		Name: event.Name, Namespace: event.Namespace, Type: first("type").Str, Reason: first("reason").Str, Message: first("message").Str,
		Count: max(1, first("series.count", "count").Int()), FirstTime: first("firstTimestamp", "eventTime", "metadata.creationTimestamp").Time(),
		LastTime: last, Age: duration.HumanDuration(max(0, now.Sub(last))), Source: first("source.component", "reportingComponent").Str,
		Regarding: json.RawMessage(first("involvedObject").Raw), Raw: json.RawMessage(event.JSON), resourceVersion: event.ResourceVersion,
	}
}

// newestFirst falls back on the order of writing, since most times are whole seconds.
func newestFirst(a, b eventSummary) int {
	if order := b.LastTime.Compare(a.LastTime); order != 0 || a.resourceVersion == b.resourceVersion {
		return order
	}
	if kube.Newer(a.resourceVersion, b.resourceVersion) {
		return -1
	}
	return 1
}

func listEvents(r *request) (starlark.Value, error) {
	q, err := r.eventQuery()
	if err != nil {
		return nil, err
	}
	events, err := r.client.List(r.ctx, q)
	if err != nil {
		return nil, err
	}
	summaries, since, now := []eventSummary{}, r.Duration("since"), r.Now()
	for _, event := range events {
		if s := summarize(event, now); strings.Contains(s.Reason, r.String("reason")) && (since == 0 || now.Sub(s.LastTime) <= since) {
			summaries = append(summaries, s)
		}
	}
	slices.SortFunc(summaries, newestFirst)
	if limit := r.Int("limit"); limit > 0 {
		summaries = summaries[:min(limit, len(summaries))]
	}
	return object.FromJSON(rawjson.Encode(summaries)), nil
}
