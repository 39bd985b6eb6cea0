package kube

import (
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/tidwall/gjson"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"kite/internal/kube/rawjson"
)

// This file has the API server's work, for the backends that do some of it in the process.

// A StandIn takes the place of a whole cluster. Package standin has the implementation.
type StandIn interface {
	Backend
	Catalog() Catalog
	Now() time.Time
}

// standInConfig stops every request that does not go to the backend. Streams
// make connections of their own, but they too ask for a proxy first.
func standInConfig() *rest.Config {
	return &rest.Config{Host: "https://test-cluster.invalid", Proxy: func(*http.Request) (*url.URL, error) {
		return nil, errors.New("test.cluster holds only objects; this call needs a real cluster")
	}}
}

// now is the time that goes into conditions and events.
func (c *Client) now() time.Time {
	if c.options.StandIn != nil {
		return c.options.StandIn.Now()
	}
	return time.Now()
}

// Selects takes a field selector's names for paths, which nearly all of them are.
func (q Query) Selects(obj *Object) bool {
	byLabel, labelErr := labels.Parse(q.Labels)
	byField, fieldErr := fields.ParseSelector(q.Fields)
	if labelErr != nil || fieldErr != nil || q.Resource.Namespaced && q.Namespace != "" && q.Namespace != obj.Namespace {
		return false
	}
	values := fields.Set{}
	for _, term := range byField.Requirements() {
		value := obj.Get(term.Field)
		values[term.Field] = value.String()
		if !value.Exists() && (term.Value == "true" || term.Value == "false") {
			values[term.Field] = "false" // which an object leaves out
		}
	}
	return obj.Matches(byLabel) && byField.Matches(values)
}

// Patched returns an object's text after the write, which is a JSON, merge or strategic patch.
func (w *Write) Patched(text string) (string, error) {
	current, patch := []byte(text), []byte(w.Body)
	var next []byte
	var err error
	switch w.Verb {
	case JSONPatch:
		var operations jsonpatch.Patch
		operations, err = jsonpatch.DecodePatch(patch)
		if err == nil {
			next, err = operations.Apply(current)
		}
	case StrategicPatch:
		shape, unknown := scheme.Scheme.New(w.Resource.GroupVersionKind())
		if unknown != nil {
			return "", errors.New("only built-in kinds take a strategic merge patch")
		}
		next, err = strategicpatch.StrategicMergePatch(current, patch, shape)
	default:
		next, err = jsonpatch.MergePatch(current, patch)
	}
	if err != nil && w.Resource.Is("", "secrets") {
		err = errors.New("the patch does not fit the Secret")
	}
	return string(next), err
}

// AsBuiltIn returns an object as Kubernetes's own type spells it, or why it does not fit that type.
// An object of any other kind is returned as it is.
func (r *Resource) AsBuiltIn(text string) (_ string, err error) {
	typed, unknown := scheme.Scheme.New(r.GroupVersionKind())
	if unknown != nil {
		return text, nil
	}
	if r.Is("", "secrets") {
		if text, err = foldStringData(text); err != nil {
			return "", err
		}
	}
	if _, _, err := strictJSON.Decode([]byte(text), nil, typed); err != nil {
		return "", errors.New(plainTypeFault(err.Error()))
	}
	return rawjson.Encode(typed), nil
}

// WithDefaults returns a custom object as a server with the given structural schema stores it.
func WithDefaults(text string, definition gjson.Result) string {
	stored := string(prune(gjson.Parse(text), definition))
	for _, field := range []string{"apiVersion", "kind", "metadata"} {
		stored = rawjson.Set(stored, field, gjson.Get(text, field).Raw)
	}
	return stored
}
