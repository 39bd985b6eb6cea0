package kube

import (
	"context"
	"encoding/json"
	"math"
	"sync"
	"time"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes/scheme"

	"kite/internal/kube/rawjson"
)

// schemas keeps the published schemas of custom resources. A status field that
// the server drops never reads back, and would be written again on every pass.
type schemas struct {
	mu    sync.Mutex
	known map[schema.GroupVersionKind]*statusSchema
}

type statusSchema struct {
	mu      sync.Mutex
	root    gjson.Result // of the whole object; absent if the server has none
	expires time.Time
	// retry gives the waits after fetches that fail in a row.
	retry wait.Backoff
	// unpublished says that [Client.publishedSchema] has waited for it in vain.
	unpublished bool
}

// schemaLifetime bounds how long a change to a CRD can go unnoticed.
const schemaLifetime = 10 * time.Second

// schemaRetry starts short, since a new CRD's schema is published just after its kind is served.
var schemaRetry = wait.Backoff{Duration: 100 * time.Millisecond, Factor: 2, Steps: math.MaxInt, Cap: schemaLifetime}

// storeLocked takes the result of a fetch. The caller holds s.mu.
func (s *statusSchema) storeLocked(root gjson.Result) {
	s.root = root
	if !root.Exists() {
		s.expires = time.Now().Add(s.retry.Step())
		return
	}
	s.retry = schemaRetry
	s.expires = time.Now().Add(schemaLifetime)
}

func (all *schemas) of(res *Resource) *statusSchema {
	kind := res.GroupVersionKind()
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.known == nil {
		all.known = map[schema.GroupVersionKind]*statusSchema{}
	}
	if all.known[kind] == nil {
		all.known[kind] = &statusSchema{retry: schemaRetry}
	}
	return all.known[kind]
}

// KeepsStatusField reports whether a custom resource's status would store a value of a type, such as "integer",
// under a key. It says yes while the schema is not published.
func (c *Client) KeepsStatusField(ctx context.Context, res *Resource, key, valueType string) bool {
	s := c.schemas.of(res)
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Now().After(s.expires) && !keepsStatusField(s.root, key, valueType) {
		s.storeLocked(c.fetchSchema(ctx, res))
	}
	return !s.root.Exists() || keepsStatusField(s.root, key, valueType)
}

func keepsStatusField(root gjson.Result, key, valueType string) bool {
	status := root.Get("properties.status")
	if declared := rawjson.Member(status.Get("properties"), key); declared.Exists() {
		return declared.Get("type").Str == valueType
	}
	if !status.Exists() {
		status = root
	}
	return status.Get("x-kubernetes-preserve-unknown-fields").Bool()
}

// storesNothingNew reports whether the server would turn the status want into have.
func (c *Client) storesNothingNew(ctx context.Context, res *Resource, have, want gjson.Result) bool {
	kind := res.GroupVersionKind()
	if !res.Custom() {
		return rawjson.Same(asBuiltIn(kind, have), asBuiltIn(kind, want))
	}
	s := c.schemas.of(res)
	s.mu.Lock()
	defer s.mu.Unlock()
	same := func() bool {
		stored := prune(gjson.Parse(`{"status":`+want.Raw+`}`), s.root)
		return s.root.Exists() && sameStatus(have, gjson.Parse(orEmpty(gjson.GetBytes(stored, "status").Raw)))
	}
	// An old schema is good enough to allow a write, but not to hold one back.
	if time.Now().After(s.expires) && (!s.root.Exists() || same()) {
		s.storeLocked(c.fetchSchema(ctx, res))
	}
	return same()
}

func orEmpty(mapping string) string {
	if mapping == "" {
		return "{}"
	}
	return mapping
}

// asBuiltIn returns a status as Kubernetes's own type spells it, which leaves
// out empty values. A status that does not fit the type is returned as it is.
func asBuiltIn(kind schema.GroupVersionKind, status gjson.Result) gjson.Result {
	typed, err := scheme.Scheme.New(kind)
	if err == nil {
		_, _, err = strictJSON.Decode([]byte(`{"status":`+orEmpty(status.Raw)+`}`), &kind, typed)
	}
	if err != nil {
		return status
	}
	return gjson.Get(rawjson.Encode(typed), "status")
}

var strictJSON = func() runtime.Decoder {
	info, _ := runtime.SerializerInfoForMediaType(scheme.Codecs.SupportedMediaTypes(), runtime.ContentTypeJSON)
	return info.StrictSerializer
}()

// fetchSchema is for callers that can do without the schema.
func (c *Client) fetchSchema(ctx context.Context, res *Resource) gjson.Result {
	found, _ := c.readSchema(ctx, res)
	return found
}

func (c *Client) readSchema(ctx context.Context, res *Resource) (found gjson.Result, _ error) {
	definitions, err := c.Schemas(ctx, res)
	for _, definition := range definitions {
		kind := definition.Get("x-kubernetes-group-version-kind.0")
		if kind.Get("kind").Str == res.Kind && kind.Get("group").Str == res.Group {
			return definition, nil
		}
	}
	return found, err
}

// prune returns value as a server with the given structural schema stores it:
// without unknown fields, and with defaults.
func prune(value, definition gjson.Result) json.RawMessage {
	switch {
	case !definition.IsObject() || definition.Get("$ref").Exists() || definition.Get("x-kubernetes-embedded-resource").Bool():
	case value.IsArray():
		items := []json.RawMessage{}
		for _, item := range value.Array() {
			items = append(items, prune(item, definition.Get("items")))
		}
		return json.RawMessage(rawjson.Encode(items))
	case value.IsObject():
		members := map[string]json.RawMessage{}
		properties, others := definition.Get("properties").Map(), definition.Get("additionalProperties")
		for key, property := range properties {
			if fallback := property.Get("default"); fallback.Exists() {
				members[key] = json.RawMessage(fallback.Raw)
			}
		}
		for key, member := range value.Map() {
			if property, ok := properties[key]; ok && member.Type != gjson.Null {
				members[key] = prune(member, property)
			} else if !ok && (others.Exists() || definition.Get("x-kubernetes-preserve-unknown-fields").Bool()) {
				members[key] = prune(member, others)
			}
		}
		return json.RawMessage(rawjson.Encode(members))
	}
	return json.RawMessage(value.Raw)
}
