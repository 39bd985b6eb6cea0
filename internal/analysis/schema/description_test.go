package schema

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"flag"
	"maps"
	"os"
	"reflect"
	"regexp"
	"testing"

	"k8s.io/client-go/kubernetes/scheme"
)

var update = flag.Bool("update", false, "rewrite descriptions.json.gz")

func TestDescriptionsAreThoseOfTheGoTypes(t *testing.T) {
	texts, seen := map[string]string{}, map[reflect.Type]bool{}
	var collect func(reflect.Type)
	collect = func(from reflect.Type) {
		if seen[from] {
			return
		}
		seen[from] = true
		switch from.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map:
			collect(from.Elem())
		case reflect.Struct:
			if documented, ok := reflect.Zero(from).Interface().(interface{ SwaggerDoc() map[string]string }); ok {
				for field, text := range documented.SwaggerDoc() {
					texts[description{goType: goName(from), field: field}.key()] = text
				}
			}
			for i := range from.NumField() {
				collect(from.Field(i).Type)
			}
		}
	}
	stable := regexp.MustCompile(`^v\d+$`)
	for kind, from := range scheme.Scheme.AllKnownTypes() {
		if stable.MatchString(kind.Version) {
			collect(from)
		}
	}
	if !*update {
		if !maps.Equal(texts, builtInDescriptions()) {
			t.Error("descriptions.json.gz is out of date; run make docs")
		}
		return
	}
	var packed bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	if err := json.NewEncoder(writer).Encode(texts); err != nil {
		t.Fatal(err)
	}
	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile("descriptions.json.gz", packed.Bytes(), 0o644); err != nil {
		t.Fatal(err)
	}
}
