package children

import "testing"

func TestDrifted(t *testing.T) {
	const ports = `{"spec":{"ports":[{"port":80,"name":"a"},{"port":81}]}}`
	for name, c := range map[string]struct {
		manifest, owned string
		want            bool
	}{
		"the name is nobody's":   {`{"apiVersion":"v1","kind":"K","metadata":{"name":"a","namespace":"n"}}`, `{}`, false},
		"all leaves are owned":   {`{"data":{"a":"1","b.c":"2"}}`, `{"f:data":{"f:a":{},"f:b.c":{}}}`, false},
		"a leaf was taken":       {`{"data":{"a":"1","b":"2"}}`, `{"f:data":{"f:a":{}}}`, true},
		"all were taken":         {`{"data":{"a":"1"}}`, `{}`, true},
		"the apply is gone":      {`{"data":{"a":"1"}}`, ``, true},
		"a label was taken":      {`{"metadata":{"labels":{"a":"1","b":"2"}}}`, `{"f:metadata":{"f:labels":{"f:a":{}}}}`, true},
		"an atomic list":         {`{"spec":{"args":["a","b"]}}`, `{"f:spec":{"f:args":{}}}`, false},
		"a null is no field":     {`{"spec":{"a":1,"b":null}}`, `{"f:spec":{"f:a":{}}}`, false},
		"a set":                  {`{"spec":{"s":["a","b"]}}`, `{"f:spec":{"f:s":{"v:\"a\"":{},"v:\"b\"":{}}}}`, false},
		"a set lost a value":     {`{"spec":{"s":["a","b"]}}`, `{"f:spec":{"f:s":{"v:\"a\"":{}}}}`, true},
		"keys with a default":    {ports, `{"f:spec":{"f:ports":{"k:{\"port\":80,\"protocol\":\"TCP\"}":{".":{},"f:name":{},"f:port":{}},"k:{\"port\":81,\"protocol\":\"TCP\"}":{".":{},"f:port":{}}}}}`, false},
		"an item lost a field":   {ports, `{"f:spec":{"f:ports":{"k:{\"port\":80}":{".":{},"f:port":{}},"k:{\"port\":81}":{".":{},"f:port":{}}}}}`, true},
		"a keyed list lost item": {ports, `{"f:spec":{"f:ports":{"k:{\"port\":81}":{".":{},"f:port":{}}}}}`, true},
	} {
		if got := drifted(c.manifest, c.owned); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
