package draft

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestMend(t *testing.T) {
	for broken, want := range map[string]string{
		"x = 1":                              "x = 1",
		"x = f(a, [b":                        "x = f(a, [b])\n",
		"x = 'é":                             "x = 'é'\n",
		"x = {'a': {'b'":                     "x = {'a': {'b': None}}\n",
		"x = a if b":                         "x = a if b else None\n",
		"x = [a for a":                       "x = [a for a in None]\n",
		"x = a.  # why\ny = 1":               "x = a. None\ny = 1\n",
		"if a\n  b\nelse":                    "if a:\n  b\nelse: pass\n",
		"def f(a,\n  return a":               "def f(a,):\n  return a\n",
		"if f(a\n  b\nc":                     "if f(a):\n  b\nc\n",
		"f(\n  1\n  2,\n)\ny = 1":            "f(\n  1)\n\n\ny = 1\n",
		"try:\n  a = 1\nexcept:\n  b = 2":    "if 1:\n  a = 1\nif 1:\n  b = 2\n",
		"a\nelse:\n  b":                      "a\nif 1:\n  b\n",
		"a\n    b\nc":                        "a\npass\nc\n",
		"= 1\ns = '''a\nb'''\nt = 1 + \\\n2": "pass\ns = '''a\nb'''\nt = 1 + \\\n2\n",
	} {
		if got := Mend(broken, nil); got != want {
			t.Errorf("%q: got %q, want %q", broken, got, want)
		}
	}
}

// Each dot of the example scripts is typed anew, with the rest of its line still to come.
func TestWhatPrecedesADotStaysInPlace(t *testing.T) {
	paths, _ := filepath.Glob("../../../examples/*/*.star")
	more, _ := filepath.Glob("../../../examples/*.star")
	dots := 0
	for _, path := range append(paths, more...) {
		script, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, token := range scan(string(script)) {
			if !token.is(".") || strings.HasSuffix(path, "_test.star") {
				continue
			}
			dots++
			_, rest, _ := strings.Cut(string(script[token.End():]), "\n")
			text, cursor := Typing(string(script[:token.End()])+"\n"+rest, token.End())
			owner := cursor.Owner()
			if len(owner) == 0 {
				t.Fatalf("%s: nothing precedes the dot at %d", path, token.Start)
			}
			mended, before := Mend(text, owner), text[:owner.last().Start]
			lines := strings.Split(mended, "\n")
			column := len([]rune(before[strings.LastIndex(before, "\n")+1:]))
			line := []rune(lines[strings.Count(before, "\n")])
			if err := parse(mended); err != nil || !strings.HasPrefix(string(line[min(column, len(line)):]), owner.last().Text) {
				t.Errorf("%s:%d: %s became %q (%v)", path, strings.Count(before, "\n")+1, owner, string(line), err)
			}
		}
	}
	if dots < 100 {
		t.Fatalf("only %d dots were found", dots)
	}
}

func FuzzDraft(f *testing.F) {
	for _, seed := range []string{"def f(a):\n  if a.b(['é', {", "load('a', b", "load(,x", "'''\\", "\\\n x", ").(].", "else\n\telif"} {
		f.Add(seed, uint(len(seed)))
	}
	f.Fuzz(func(t *testing.T, text string, offset uint) {
		if strings.Contains(text, "\r") {
			t.Skip("lines end with \\n")
		}
		text, cursor := Typing(text, int(offset%uint(len(text)+1)))
		cursor.Brackets()
		cursor.Loaded()
		cursor.Content()
		if mended := Mend(text, cursor.Owner()); strings.Count(mended, "\n") > strings.Count(text, "\n")+1 {
			t.Errorf("%q gained lines: %q", text, mended)
		}
	})
}
