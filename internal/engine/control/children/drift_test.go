package children

import (
	"cmp"
	"testing"

	"kite/internal/kube"
)

func TestDriftOf(t *testing.T) {
	const (
		ports    = `{"ports":[{"port":80,"name":"a"},{"port":81}]}`
		port80   = `"k:{\"port\":80,\"protocol\":\"TCP\"}":{".":{},"f:name":{},"f:port":{}}`
		port81   = `"k:{\"port\":81,\"protocol\":\"TCP\"}":{".":{},"f:port":{}}`
		bothSet  = `{"f:ports":{` + port80 + `,` + port81 + `}}`
		freeForm = `{"values":{"image":{"tag":"1"}}}`
		emptied  = `{"f:values":{".":{},"f:image":{}}}`
	)
	// live is the manifest unless it is given.
	for name, c := range map[string]struct {
		manifest, owned, live string
		want                  drift
	}{
		"the name is nobody's":      {`{"apiVersion":"v1","kind":"K","metadata":{"name":"a","namespace":"n"},"a":1}`, `{"f:a":{},"f:metadata":{}}`, "", noDrift},
		"all leaves are owned":      {`{"data":{"a":"1","b.c":"2"}}`, `{"f:data":{"f:a":{},"f:b.c":{}}}`, "", noDrift},
		"the server rewrote a leaf": {`{"cpu":"1000m"}`, `{"f:cpu":{}}`, `{"cpu":"1"}`, noDrift},
		"the server left out zeros": {`{"a":"","b":0,"c":false}`, `{"f:a":{},"f:b":{},"f:c":{}}`, `{}`, noDrift},
		"an owned leaf is missing":  {`{"a":"1"}`, `{"f:a":{}}`, `{}`, possibleDrift},
		"a leaf was taken":          {`{"data":{"a":"1","b":"2"}}`, `{"f:data":{"f:a":{}}}`, "", certainDrift},
		"all were taken":            {`{"data":{"a":"1"}}`, `{}`, "", certainDrift},
		"the apply is gone":         {`{"data":{"a":"1"}}`, ``, "", certainDrift},
		"a label was taken":         {`{"metadata":{"labels":{"a":"1","b":"2"}}}`, `{"f:metadata":{"f:labels":{"f:a":{}}}}`, "", certainDrift},
		"an atomic list":            {`{"args":["a","b"]}`, `{"f:args":{}}`, "", noDrift},
		"an atomic list left out":   {`{"args":[]}`, `{"f:args":{}}`, `{}`, noDrift},
		"a default in an atom":      {`{"ref":{"path":"p"}}`, `{"f:ref":{}}`, `{"ref":{"apiVersion":"v1","path":"p"}}`, noDrift},
		"a null is no field":        {`{"spec":{"a":1,"b":null}}`, `{"f:spec":{"f:a":{}}}`, `{"spec":{"a":1}}`, noDrift},
		"a free-form leaf changed":  {freeForm, emptied, `{"values":{"image":{"tag":"2"}}}`, possibleDrift},
		"a free-form leaf removed":  {freeForm, emptied, `{"values":{"image":{}}}`, possibleDrift},
		"an empty value is owned":   {`{"selector":{}}`, `{"f:selector":{}}`, "", noDrift},
		"an empty value was filled": {`{"selector":{},"a":1}`, `{"f:a":{}}`, `{"selector":{"x":1},"a":1}`, possibleDrift},
		"an empty list was filled":  {`{"rules":[],"a":1}`, `{"f:a":{}}`, `{"rules":[{}],"a":1}`, possibleDrift},
		"an empty value is removed": {`{"emptyDir":{},"a":1}`, `{"f:a":{}}`, `{"a":1}`, possibleDrift},
		"text was folded":           {`{"t":"a\u0085b"}`, `{"f:t":{}}`, `{"t":"a b"}`, possibleDrift},
		"a set":                     {`{"s":["a","b"]}`, `{"f:s":{"v:\"a\"":{},"v:\"b\"":{}}}`, `{"s":["x","a","b"]}`, noDrift},
		"a set lost a value":        {`{"s":["a","b"]}`, `{"f:s":{"v:\"a\"":{}}}`, `{"s":["a"]}`, certainDrift},
		"keys with a default":       {ports, bothSet, "", noDrift},
		"items changed places":      {ports, bothSet, `{"ports":[{"port":81},{"port":80,"name":"a"}]}`, possibleDrift},
		"an item lost a field":      {ports, `{"f:ports":{"k:{\"port\":80}":{".":{},"f:port":{}},` + port81 + `}}`, "", certainDrift},
		"an item was lost":          {ports, `{"f:ports":{` + port81 + `}}`, `{"ports":[{"port":81}]}`, certainDrift},
		"one number, two protocols": {
			`{"ports":[{"port":53,"protocol":"UDP"},{"port":53}]}`,
			`{"f:ports":{"k:{\"port\":53,\"protocol\":\"SCTP\"}":{"f:port":{},"f:protocol":{}},"k:{\"port\":53,\"protocol\":\"TCP\"}":{"f:port":{}},` +
				`"k:{\"port\":53,\"protocol\":\"UDP\"}":{"f:port":{},"f:protocol":{}}}}`,
			`{"ports":[{"port":53,"protocol":"UDP"},{"port":53,"protocol":"TCP"}]}`, noDrift,
		},
	} {
		live := kube.Parse(cmp.Or(c.live, c.manifest))
		live.Applied = c.owned
		if got := driftOf(c.manifest, live); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
