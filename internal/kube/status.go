package kube

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"kite/internal/kube/rawjson"
)

// A Condition is an entry of status.conditions, without its time.
type Condition struct {
	Type               string `json:"type"`
	Status             string `json:"status"`
	Reason             string `json:"reason"`
	Message            string `json:"message"`
	ObservedGeneration int64  `json:"observedGeneration,omitempty"`
}

// ConditionOf reads an entry of status.conditions.
func ConditionOf(entry gjson.Result) Condition {
	return Condition{
		Type: entry.Get("type").Str, Status: entry.Get("status").Str, Reason: entry.Get("reason").Str, Message: entry.Get("message").Str,
		ObservedGeneration: entry.Get("observedGeneration").Int(),
	}
}

// Condition returns the entry of status.conditions with a type, in any case.
func (o *Object) Condition(conditionType string) gjson.Result {
	for _, entry := range o.Get("status.conditions").Array() {
		if strings.EqualFold(entry.Get("type").Str, conditionType) {
			return entry
		}
	}
	return gjson.Result{}
}

// A StatusChange is an edit of an object's status.
type StatusChange struct {
	// Fields is a JSON mapping of the top-level keys to replace; null removes one.
	Fields string
	// Conditions are JSON entries that each add or replace the one of their type.
	// A transition time moves only when the entry's status does.
	Conditions []string
	// Dropped lists the types of conditions to remove.
	Dropped []string
}

// apply returns the status that obj would have after the change.
func (s StatusChange) apply(obj *Object, now time.Time) gjson.Result {
	status := rawMembers(obj.Get("status"))
	for key, value := range gjson.Parse(s.Fields).Map() {
		status[key] = json.RawMessage(value.Raw)
	}
	if len(s.Conditions) > 0 || len(s.Dropped) > 0 && status["conditions"] != nil {
		entries := slices.DeleteFunc(gjson.ParseBytes(status["conditions"]).Array(), func(entry gjson.Result) bool {
			return slices.Contains(s.Dropped, entry.Get("type").Str)
		})
		for _, text := range s.Conditions {
			entries = setCondition(entries, text, now)
		}
		list := make([]json.RawMessage, len(entries))
		for i, entry := range entries {
			list[i] = json.RawMessage(entry.Raw)
		}
		status["conditions"] = json.RawMessage(rawjson.Encode(list))
	}
	return gjson.Parse(rawjson.Encode(status))
}

func setCondition(entries []gjson.Result, text string, now time.Time) []gjson.Result {
	const timeField = "lastTransitionTime"
	i := slices.IndexFunc(entries, func(entry gjson.Result) bool {
		return strings.EqualFold(entry.Get("type").Str, gjson.Get(text, "type").Str)
	})
	if i < 0 {
		i, entries = len(entries), append(entries, gjson.Result{})
	}
	if old := entries[i]; old.Get("status").Raw != gjson.Get(text, "status").Raw {
		text = rawjson.Set(text, timeField, rawjson.Quote(now.UTC().Format(time.RFC3339)))
	} else if since := old.Get(timeField); since.Exists() {
		text = rawjson.Set(text, timeField, since.Raw)
	}
	entries[i] = gjson.Parse(text)
	return entries
}

// SetStatus writes the change, unless the stored status would stay as it is. It
// uses the status subresource where there is one, and returns the latest version.
func (c *Client) SetStatus(ctx context.Context, res *Resource, obj *Object, change StatusChange) (*Object, error) {
	return c.EditStatus(ctx, res, obj, func(*Object) StatusChange { return change })
}

// EditStatus is SetStatus for a change that depends on the object; see [Client.Update].
func (c *Client) EditStatus(ctx context.Context, res *Resource, obj *Object, change func(current *Object) StatusChange) (*Object, error) {
	if !obj.HasWhole("status") {
		var err error
		if obj, err = c.Current(ctx, res, obj); err != nil {
			return nil, err
		}
	}
	subresource := ""
	if res.HasStatus {
		subresource = "status"
	}
	return c.Update(ctx, res, obj, subresource, func(current *Object) (string, error) {
		have, want := current.Get("status"), change(current).apply(current, c.now())
		if !res.Custom() {
			want = withStorableConditions(res, have, want)
		}
		if sameStatus(have, want) || c.storesNothingNew(ctx, res, have, want) {
			return "", nil
		}
		patch := map[string]json.RawMessage{}
		for key, value := range want.Map() {
			if old := rawjson.Member(have, key); !rawjson.Same(old, value) {
				patch[key] = rawjson.Replacing(old, value)
			}
		}
		return `{"status":` + rawjson.Encode(patch) + `}`, nil
	})
}

// withStorableConditions returns the wanted status of a built-in kind without what the server would
// drop from the conditions that change. That never reads back, so it would be written again and again.
func withStorableConditions(res *Resource, have, want gjson.Result) gjson.Result {
	kind := res.GroupVersionKind()
	text := want.Raw
	for i, entry := range want.Get("conditions").Array() {
		if slices.ContainsFunc(have.Get("conditions").Array(), func(stored gjson.Result) bool { return rawjson.Same(stored, entry) }) {
			continue
		}
		path := "conditions." + strconv.Itoa(i)
		if entry.Get("message").Raw == `""` {
			text = rawjson.Delete(text, path+".message")
		}
		if entry.Get("observedGeneration").Exists() && !conditionsHaveGeneration(kind) {
			text = rawjson.Delete(text, path+".observedGeneration")
		}
	}
	return gjson.Parse(text)
}

func conditionsHaveGeneration(kind schema.GroupVersionKind) bool {
	typed, err := scheme.Scheme.New(kind)
	if err == nil {
		_, _, err = strictJSON.Decode([]byte(`{"status":{"conditions":[{"observedGeneration":1}]}}`), &kind, typed)
	}
	return err == nil
}

func sameStatus(have, want gjson.Result) bool {
	if !have.Exists() {
		have = gjson.Parse("{}")
	}
	return rawjson.Same(have, want)
}
