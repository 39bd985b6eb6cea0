package object_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"testing"

	"go.starlark.net/starlark"
	"pgregory.net/rapid"

	"kite/internal/testing/scripttest"
	"kite/internal/values/object"
	"kite/runtime"
)

func TestScripts(t *testing.T) {
	module := &runtime.Module{Builtins: []*runtime.Builtin{
		{Name: "parse", Params: []runtime.Param{runtime.String.Arg("text")}, Run: func(c *runtime.Call) (starlark.Value, error) {
			return object.FromJSON(c.String("text")), nil
		}},
		{Name: "to_json", Params: []runtime.Param{runtime.Any.Arg("value")}, Run: func(c *runtime.Call) (starlark.Value, error) {
			text, err := object.ToJSON(c.Value("value"))
			return starlark.String(text), err
		}},
	}}
	scripttest.Run(t, "testdata/*.star", scripttest.Config{Modules: func(*testing.T) []*runtime.Module { return []*runtime.Module{module} }})
}

var texts = rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"", "metadata", "labels", "items", `"`, `\`, `\"}`, "a.b", "\u2028", "\x7f"}))

func values(depth int) *rapid.Generator[starlark.Value] {
	return rapid.Custom(func(t *rapid.T) starlark.Value {
		switch kind := rapid.IntRange(0, 8).Draw(t, "kind"); {
		case depth > 0 && kind < 2:
			dict := new(starlark.Dict)
			for _, key := range rapid.SliceOfN(texts, 0, 5).Draw(t, "keys") {
				_ = dict.SetKey(starlark.String(key), values(depth-1).Draw(t, "member"))
			}
			return dict
		case depth > 0 && kind < 4:
			return starlark.NewList(rapid.SliceOfN(values(depth-1), 0, 4).Draw(t, "items"))
		case kind%4 == 0:
			return starlark.MakeInt64(rapid.Int64().Draw(t, "int"))
		case kind%4 == 1:
			return starlark.Float(rapid.OneOf(rapid.Float64(), rapid.Float64Range(1e15, 1e22)).Draw(t, "float"))
		case kind%4 == 2:
			return starlark.String(texts.Draw(t, "string"))
		}
		return rapid.SampledFrom([]starlark.Value{starlark.None, starlark.True, starlark.False}).Draw(t, "constant")
	})
}

func TestValuesSurviveEveryConversion(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := values(4).Draw(t, "value")
		text, err := object.ToJSON(want)
		if err != nil || !json.Valid([]byte(text)) {
			t.Fatalf("got %s, %v", text, err)
		}
		for name, convert := range map[string]func(starlark.Value) (starlark.Value, error){
			"FromJSON":  func(v starlark.Value) (starlark.Value, error) { return v, nil },
			"Clone":     object.Clone,
			"Freeze":    func(v starlark.Value) (starlark.Value, error) { return v, object.Freeze(v) },
			"ParseJSON": func(starlark.Value) (starlark.Value, error) { return object.ParseJSON(text) },
		} {
			got, err := convert(object.FromJSON(text))
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			plain, _ := object.Plain(got)
			if same, _ := starlark.Equal(plain, want); !same {
				t.Fatalf("%s: got %s", name, plain)
			}
			// Minus zero is equal to zero, and reads back as that.
			if again, err := object.ToJSON(got); err != nil || again != text && !strings.Contains(text, "-0") {
				t.Fatalf("%s: got %s, %v; want %s", name, again, err, text)
			}
		}
	})
}

func TestEqualAgreesWithStarlark(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a := values(3).Draw(t, "a")
		b := rapid.OneOf(rapid.Just(a), values(3)).Draw(t, "b")
		want, _ := starlark.Equal(a, b)
		text, _ := object.ToJSON(b)
		for _, pair := range [][2]starlark.Value{{a, b}, {a, object.FromJSON(text)}, {object.FromJSON(text), a}} {
			if got, err := object.Equal(pair[0], pair[1]); got != want || err != nil {
				t.Fatalf("got %v, %v", got, err)
			}
		}
	})
}

// The sizes lie on both sides of the one at which a Dict starts an index.
func TestMethodsBehaveAsThoseOfADict(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		model := new(starlark.Dict)
		for i := range rapid.IntRange(0, 40).Draw(t, "size") {
			_ = model.SetKey(starlark.String(fmt.Sprint(i)), starlark.MakeInt(i))
		}
		text, _ := object.ToJSON(model)
		dict := object.DictFromJSON(text)
		t.Repeat(map[string]func(*rapid.T){"call": func(t *rapid.T) {
			pair := starlark.Tuple{starlark.String(fmt.Sprint(rapid.IntRange(0, 45).Draw(t, "key"))), values(1).Draw(t, "value")}
			name := rapid.SampledFrom(model.AttrNames()).Draw(t, "method")
			args := pair[:rapid.IntRange(0, 2).Draw(t, "arguments")]
			if name == "update" {
				args = starlark.Tuple{starlark.Tuple{pair}}
			}
			call := func(on starlark.HasAttrs) string {
				method, _ := on.Attr(name)
				result, err := starlark.Call(new(starlark.Thread), method, args, nil)
				return fmt.Sprint(result, err != nil, on)
			}
			if got, want := call(dict), call(model); got != want {
				t.Fatalf("got %s, want %s", got, want)
			}
		}})
	})
}

func TestCloneSharesNothing(t *testing.T) {
	const text = `{"a":{"b":1},"c":{"d":2}}`
	original := object.DictFromJSON(text)
	original.Lookup("a").(*object.Dict).Lookup("b")
	copied, _ := object.Clone(original)
	for _, item := range copied.(*object.Dict).Items() {
		if err := item[1].(*object.Dict).Set("new", starlark.None); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := object.ToJSON(original); got != text {
		t.Errorf("got %s", got)
	}
}

// Under the race detector this also shows that reads write nothing.
func TestFrozenValuesCanBeShared(t *testing.T) {
	const text = `{"metadata":{},"list":[{"a":{"b":1}}]}`
	shared := object.DictFromJSON(text)
	if err := object.Freeze(shared); err != nil {
		t.Fatal(err)
	}
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			labels, _ := shared.Lookup("metadata").(*object.Dict).Attr("labels")
			if labels.(*object.Dict).Set("a", starlark.None) == nil || shared.Set("a", starlark.None) == nil {
				t.Error("a frozen dict took a write")
			}
			shared.Iterate().Done()
			plain, _ := object.Plain(shared)
			if got, _ := object.ToJSON(plain); got != text || object.Freeze(shared) != nil {
				t.Errorf("got %s", got)
			}
		})
	}
	readers.Wait()
}

// FuzzJSON holds the lazy scanner to encoding/json.
func FuzzJSON(f *testing.F) {
	for _, seed := range []string{
		`{"a":[1,-0,2.5e3,true,null,{}],"a":"\"\\"}`, ` [ "\ud83d\ude00" , 9007199254740993 ] `, `{"\u0061":1,"":[[]]}`, `"\ud800\u0041"`, `[1,]`, `{"a"`, "1e999",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		value, err := object.ParseJSON(text)
		var want, got any
		wantErr := json.Unmarshal([]byte(strings.TrimPrefix(text, "\ufeff")), &want)
		if err != nil {
			if wantErr == nil && !strings.Contains(err.Error(), "UTF-8") && !strings.Contains(err.Error(), "nested deeper") {
				t.Fatalf("refused valid JSON: %v", err)
			}
			return
		}
		again, err := object.ToJSON(value)
		if err != nil && (strings.Contains(err.Error(), "64 bits") || strings.HasSuffix(err.Error(), "inf") && wantErr != nil) {
			return
		}
		if err != nil || json.Unmarshal([]byte(again), &got) != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %s, %v; want %v, %v", again, err, want, wantErr)
		}
	})
}
