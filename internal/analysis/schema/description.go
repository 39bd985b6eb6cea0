package schema

import (
	"bytes"
	"compress/gzip"
	_ "embed"
	"encoding/json"
	"sync"
)

// packedDescriptions holds the API documentation of k8s.io/api and k8s.io/apimachinery
// (The Kubernetes Authors, Apache License 2.0). `make docs` writes it. Linking their
// SwaggerDoc methods instead would cost every running kite the memory of these texts.
//
//go:embed descriptions.json.gz
var packedDescriptions []byte

var builtInDescriptions = sync.OnceValue(func() (texts map[string]string) {
	reader, err := gzip.NewReader(bytes.NewReader(packedDescriptions))
	if err == nil {
		err = json.NewDecoder(reader).Decode(&texts)
	}
	if err != nil {
		panic(err) // a test reads the same bytes
	}
	return texts
})

// A description is a text at hand, or the Go type and the field that it is about.
type description struct{ text, goType, field string }

func (d description) key() string { return d.goType + "." + d.field }

func (d description) String() string {
	if d.goType == "" {
		return d.text
	}
	return builtInDescriptions()[d.key()]
}
