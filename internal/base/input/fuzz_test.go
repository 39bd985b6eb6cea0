package input

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

// FuzzManifest checks that a file is refused under its name, or else gives
// objects that survive being written as YAML and read again.
func FuzzManifest(f *testing.F) {
	for _, seed := range []string{
		"a: &a {b: [no, 1.10, 0x1f, ~]}\nc: {<<: *a}\n---\n{\"d\": \"\\ud83d\\ude00\"}\n",
		"\ufeffkind: PodList\r\nitems:\r\n- a: |\r\n    x\r\n", "a: !!binary aGk=\nb: !custom 1\n? c\n", "a: &a [*a]", "- 1",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data string) {
		objects, err := load(data)
		if err != nil && !strings.HasPrefix(err.Error(), "f:") {
			t.Fatalf("the error names no file: %v", err)
		}
		for _, object := range objects {
			var want, got any
			if !json.Valid([]byte(object.JSON)) {
				t.Fatalf("invalid JSON: %s", object.JSON)
			} else if json.Unmarshal([]byte(object.JSON), &want) != nil {
				continue // an integer beyond any float
			}
			document, err := YAML(object.JSON)
			if err != nil {
				t.Fatal(err)
			}
			again, err := Objects("f", document)
			if err != nil || len(again) != 1 || json.Unmarshal([]byte(again[0].JSON), &got) != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("%s was written as %q, which gives %v, %v", object.JSON, document, again, err)
			}
		}
	})
}
