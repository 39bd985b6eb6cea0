package diff

import "testing"

func TestObjects(t *testing.T) {
	for name, c := range map[string]struct{ before, after, want string }{
		"bookkeeping and key order are no change": {
			`{"a":1,"metadata":{"resourceVersion":"1","generation":1}}`, `{"metadata":{"resourceVersion":"2","managedFields":[]},"a":1}`, "",
		},
		"nor is a child's digest": {`{"metadata":{"annotations":{"kite/hash":"a"}}}`, `{"metadata":{"annotations":{"kite/hash":"b"}}}`, ""},
		"a creation":              {"", `{"kind":"Thing","n":9007199254740993}`, "+ kind: Thing\n+ \"n\": 9007199254740993\n"},
		"a deletion":              {`{"kind":"Thing"}`, "", "- kind: Thing\n"},
		"a line within a text":    {`{"data":{"f":"a\n\nb\nc\n"}}`, `{"data":{"f":"a\n\nB\nc\n"}}`, "  data:\n    f: |\n-     b\n+     B\n"},
		"a change is shown under its keys and its item's name": {
			`{"a":1,"spec":{"containers":[{"args":["x"],"image":"a","name":"one"},{"env":1,"image":"b","name":"two","tty":true}],"z":1}}`,
			`{"a":1,"spec":{"containers":[{"args":["x"],"image":"a","name":"one"},{"env":1,"image":"c","name":"two","tty":true}],"z":1}}`,
			"  spec:\n    containers:\n    - env: 1\n-     image: b\n+     image: c\n      name: two\n",
		},
		"a Secret shows which keys change": {
			`{"kind":"Secret","data":{"same":"c2FtZQ==","edited":"b2xk","gone":"Z29uZQ=="}}`,
			`{"kind":"Secret","data":{"same":"c2FtZQ==","edited":"bmV3"},"stringData":{"added":"plain"}}`,
			"  data:\n-   edited: (hidden, old)\n-   gone: (hidden)\n+   edited: (hidden, new)\n+ stringData:\n+   added: (hidden)\n",
		},
		"kubectl's copy of a Secret is hidden": {
			`{"kind":"Secret","metadata":{"annotations":{"kubectl.kubernetes.io/last-applied-configuration":"hunter2"}}}`, "",
			"- kind: Secret\n- metadata:\n-   annotations:\n-     kubectl.kubernetes.io/last-applied-configuration: (hidden)\n",
		},
		"a malformed Secret is hidden": {`{"kind":"Secret","data":{}}`, `{"kind":"Secret","data":"hunter2"}`, "- data: {}\n+ data: (hidden)\n"},
	} {
		if got, err := Objects(c.before, c.after); got != c.want || err != nil {
			t.Errorf("%s: got %v and\n%swant\n%s", name, err, got, c.want)
		}
	}
	if _, err := Objects("[", ""); err == nil {
		t.Error("broken JSON was accepted")
	}
}
