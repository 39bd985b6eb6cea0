package input

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
	kubeyaml "sigs.k8s.io/yaml"
)

func load(data string) ([]Object, error) {
	text, err := Read("f", strings.NewReader(data))
	if err != nil {
		return nil, err
	}
	return Objects("f", text)
}

func TestSavedFormsReadLikeTheCleanFile(t *testing.T) {
	const want = `{"apiVersion":"v1","kind":"Pod","spec":{"a":"é/😀","b":"x\ny\n"}}`
	const clean = "apiVersion: v1\nkind: Pod\nspec:\n  a: é/😀\n  b: |\n    x\n    y\n"
	const tabbed = "{\n\t\"apiVersion\": \"v1\",\n\t\"kind\": \"Pod\",\n\t\"spec\": {\"a\": \"\\u00e9\\/\\ud83d\\ude00\", \"b\": \"x\\ny\\n\"}\n}\n"
	forms := map[string]string{
		"clean":            clean,
		"empty documents":  "---\n# nothing\n---\n" + clean + "...\n---\nnull\n---",
		"directive":        "%YAML 1.1\n---\n" + clean,
		"JSON":             tabbed,
		"JSON in a stream": "# head\n--- # one\n" + tabbed + "---\n",
		"List":             `{"kind":"List","items":[` + want + `]}`,
		"typed list":       "apiVersion: v1\nkind: PodList\nitems:\n- spec: {a: é/😀, b: \"x\\ny\\n\"}\n",
		"merge keys":       "kind: List\nx: &x {a: é/😀, b: old}\nitems:\n- apiVersion: v1\n  kind: Pod\n  spec: {<<: [*x, {a: later}], b: \"x\\ny\\n\"}\n",
	}
	for name, form := range forms {
		for _, text := range []string{form, strings.ReplaceAll(form, "\n", "\r\n")} {
			wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
			for _, data := range []string{text, "\ufeff" + text, wide} {
				if got, err := load(data); err != nil || len(got) != 1 || got[0].JSON != want {
					t.Errorf("%s (%q): got %v, %v", name, data, got, err)
				}
			}
		}
	}
}

func TestObjectsKeepOrderAndLines(t *testing.T) {
	got, err := load("a: 1\n---\n{\"b\": 2}\n{\"c\": 3}\n---\n\nkind: AllowList\n---\nkind: List\n")
	for i := range got {
		got[i].node = nil
	}
	want := []Object{{`{"a":1}`, 1, nil}, {`{"b":2}`, 3, nil}, {`{"c":3}`, 4, nil}, {`{"kind":"AllowList"}`, 7, nil}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestScalarsMeanWhatTheyMeanToKubectl(t *testing.T) {
	scalars := strings.Fields(`yes No on OFF y n "no" true ~ 0644 0o17 0x1f 1_000 1.10 1.0 1e3 1:30 100m
		9007199254740993 -9223372036854775808 2001-01-01 2001-01-01T00:00:00Z`)
	for _, scalar := range append(scalars, "!!str no", "!!binary aGk=") {
		want, _ := kubeyaml.YAMLToJSON([]byte("v: " + scalar))
		if got, err := load("v: " + scalar); err != nil || got[0].JSON != string(want) {
			t.Errorf("%s: got %v, %v; want %s", scalar, got, err, want)
		}
	}
}

func TestSpellingIsKept(t *testing.T) {
	nodes, err := Nodes("f", "on: 1.10")
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := JSON(nodes[0]); nodes[0].Content[1].Value != "1.10" || got != `{"on":1.1}` {
		t.Errorf("got %q and %s", nodes[0].Content[1].Value, got)
	}
}

func TestRefusals(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := range 40 {
		bomb += fmt.Sprintf("a%d: &a%d [*a%d, *a%d]\n", i+1, i+1, i, i)
	}
	for _, c := range [][2]string{
		{"a: 1\nb: 2\n'a': 3", `f:3: duplicate key "a", first set on line 1`},
		{"{\"a\": 1,\n\"a\": 2}", `f:2: duplicate key "a"`},
		{"a: &a [*a]", "f:1: alias *a contains itself"},
		{bomb, "aliases expand past the limit"},
		{"a: &a " + strings.Repeat("x", 1<<17) + "\nb: [" + strings.Repeat("*a,", 200) + "]", "f:2: aliases expand"},
		{strings.Repeat("[", 300) + strings.Repeat("]", 300), "f:1: nested deeper"},
		{"a: " + strings.Repeat("[", 300) + strings.Repeat("]", 300), "f:1: nested deeper"},
		{"a:\n\tb: 1", "f:2: found character that cannot start any token (indent with spaces"},
		{"a: " + strings.Repeat("[", 1<<20), "nested deeper than the limit of 200"},
		{"a:\n\u00a0\u00a0b: 1", "f:2: indented with a non-breaking space"},
		{"a:\u00a01\nb: 2", "(line 1 has a non-breaking space"},
		{"{\"a\": 1, // why\n\"b\": 2}", "(line 1 has a // comment"},
		{"a: {{ x }}", "f:1: a key must be text"},
		{"<<: 1", "f:1: << merges mappings"},
		{"a: 1\n---\n- b", "f:3: expected a Kubernetes object"},
		{"kind: List\nitems: 3", "f:2: items must be a list"},
		{"a: .inf", "f:1: .inf is not a valid JSON float"},
		{"a: 1\nb: caf\xe9", "f:2: not UTF-8"},
		{strings.Repeat("#", MaxFileSize+1), "f: larger than the limit of 16 MiB"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		if _, err := load(c[0]); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%.40q: got %v, want %s", c[0], err, c[1])
		}
		runtime.ReadMemStats(&after)
		if spent := (after.TotalAlloc - before.TotalAlloc) >> 20; spent > 128 {
			t.Errorf("%.40q: the refusal allocated %d MiB", c[0], spent)
		}
	}
}

func TestReadFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	if _, err := ReadFile(path); !os.IsNotExist(err) {
		t.Errorf("missing file: got %v", err)
	}
	for data, want := range map[string]string{"": "", "a": "a", "\ufeff": "", "\ufeffa\r\n": "a\r\n"} {
		if err := os.WriteFile(path, []byte(data), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := ReadFile(path); got != want || err != nil {
			t.Errorf("%q: got %q, %v", data, got, err)
		}
	}
}

func TestYAMLLayout(t *testing.T) {
	got, err := YAML(`{"z":["no","0644","1:30","100m",1e21,null],"<<":{},"on":"a\nb\n","big":9007199254740993}`)
	want := "z:\n- \"no\"\n- \"0644\"\n- \"1:30\"\n- 100m\n- 1.0e+21\n- null\n\"<<\": {}\n\"on\": |\n  a\n  b\nbig: 9007199254740993\n"
	if got != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
	for _, bad := range []string{"", `{"a":`, "1 2"} {
		if _, err := YAML(bad); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func TestYAMLKeepsEveryString(t *testing.T) {
	piece := rapid.OneOf(rapid.StringN(0, 2, -1), rapid.SampledFrom([]string{
		"\n", "\r\n", "\t", " ", "---", "...", "no", "0", "1", ":", "<<", "#", "-", "~", "null", "\u0085", "\u2028", "\ufeff", "'", "{}", "_", ".",
	}))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(piece, 0, 6).Draw(t, "pieces"), "")
		want := map[string][]string{text: {text}}
		data, _ := json.Marshal(want)
		document, err := YAML(string(data))
		if err != nil {
			t.Fatal(err)
		}
		theirs, err := kubeyaml.YAMLToJSON([]byte(document))
		ours, ourErr := load(document)
		if err != nil || ourErr != nil {
			t.Fatalf("%q: %v, %v", document, err, ourErr)
		}
		for _, back := range []string{string(theirs), ours[0].JSON} {
			var got map[string][]string
			if err := json.Unmarshal([]byte(back), &got); err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("%q reads back as %s", document, back)
			}
		}
	})
}
