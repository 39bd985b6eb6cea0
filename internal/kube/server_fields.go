package kube

import (
	"slices"

	"github.com/tidwall/gjson"

	"kite/internal/kube/rawjson"
)

// ServerFields are the fields of metadata that only the API server writes.
var ServerFields = []string{
	"uid", "resourceVersion", "generation", "creationTimestamp",
	"deletionTimestamp", "deletionGracePeriodSeconds", "managedFields", "selfLink",
}

// WithoutServerFields returns an object's JSON without its status and its
// [ServerFields]. It copies nothing if the object has none of them.
func WithoutServerFields(text string) string {
	if gjson.Get(text, "status").Exists() {
		text = rawjson.Delete(text, "status")
	}
	gjson.Get(text, "metadata").ForEach(func(field, _ gjson.Result) bool {
		if slices.Contains(ServerFields, field.Str) {
			text = rawjson.Delete(text, "metadata."+field.Str)
		}
		return true
	})
	return text
}
