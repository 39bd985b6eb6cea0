package diff

import (
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// maskSecret replaces the values of two versions of a Secret, either of which may
// be nil, by marks that still show which ones changed.
func maskSecret(before, after map[string]any) {
	if before["kind"] != "Secret" && after["kind"] != "Secret" {
		return
	}
	for _, field := range []string{"data", "stringData"} {
		old, _ := before[field].(map[string]any)
		edited, _ := after[field].(map[string]any)
		maskValues(old, edited, func(string) bool { return true })
		for _, side := range []map[string]any{before, after} {
			// What is no mapping is malformed, but still secret.
			if _, mapping := side[field].(map[string]any); !mapping && side[field] != nil {
				side[field] = "(hidden)"
			}
		}
	}
	// These tools keep a copy of the whole object in an annotation.
	maskValues(annotations(before), annotations(after), func(key string) bool {
		return key == corev1.LastAppliedConfigAnnotation || key == "kapp.k14s.io/original"
	})
}

func annotations(object map[string]any) map[string]any {
	value, _, _ := unstructured.NestedFieldNoCopy(object, "metadata", "annotations")
	mapping, _ := value.(map[string]any)
	return mapping
}

func maskValues(before, after map[string]any, secret func(key string) bool) {
	changed := map[string]bool{}
	for key, old := range before {
		edited, kept := after[key]
		changed[key] = kept && !reflect.DeepEqual(old, edited)
	}
	mask := func(side map[string]any, when string) {
		for key := range side {
			switch {
			case secret(key) && changed[key]:
				side[key] = "(hidden, " + when + ")"
			case secret(key):
				side[key] = "(hidden)"
			}
		}
	}
	mask(before, "old")
	mask(after, "new")
}
