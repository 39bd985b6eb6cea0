package rawjson

import (
	"strings"
	"testing"
	"unicode/utf8"

	"sigs.k8s.io/yaml"
)

func TestYAMLReadsEveryCharacterAsJSONDoes(t *testing.T) {
	var text strings.Builder
	for character := range rune(0x10100) {
		if utf8.ValidRune(character) {
			text.WriteString(string(character) + " ")
		}
	}
	var read string
	if err := yaml.Unmarshal([]byte(AsYAML(Quote(text.String()))), &read); err != nil {
		t.Fatal(err)
	}
	if read != text.String() {
		t.Error("the text has changed")
	}
}
