package trim_test

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"kite/internal/base/trim"
)

var (
	whole   = &trim.Fields{Whole: true}
	asked   = &trim.Fields{Asked: true}
	digest  = regexp.MustCompile(`"CUT":"\w+"`)
	legible = strings.NewReplacer(trim.AbsentKey, "ABSENT", trim.CutKey, "CUT")
)

func TestAppend(t *testing.T) {
	const text = `{"a":{"b":1,"c":[2]},"list":[{"b":1,"c":2},3,[{"c":4}],{}],"x/y":{"z":1}}`
	for _, c := range []struct {
		keep *trim.Fields
		want string
	}{
		{nil, text},
		{new(trim.Fields), `{CUT}`},
		{trim.At(whole, "a"), `{"a":{"b":1,"c":[2]},CUT}`},
		{trim.At(asked, "a", "b"), `{"a":{"b":1,CUT},CUT}`},
		{trim.At(asked, "a", "never"), `{"a":{CUT,"ABSENT":["never"]},CUT}`},
		{trim.At(asked, "list"), `{"list":[{CUT},3,[{CUT}],{}],CUT}`},
		{trim.At(&trim.Fields{Each: trim.At(whole, "b")}, "list"), `{"list":[{"b":1,CUT},3,[{CUT}],{}],CUT}`},
		{&trim.Fields{Prefix: "x/"}, `{"x/y":{"z":1},CUT}`},
		{trim.Union(&trim.Fields{Each: trim.At(whole, "b")}, trim.At(whole, "a", "c")), `{"a":{"b":1,"c":[2]},"list":[{CUT},3,[{CUT}],{}],"x/y":{CUT}}`},
	} {
		if got := digest.ReplaceAllString(legible.Replace(string(c.keep.Append(nil, text))), "CUT"); got != c.want {
			t.Errorf("%v:\n got %s\nwant %s", c.keep.Paths(), got, c.want)
		}
	}
}

func TestTheDigestFollowsWhatIsCutAndNotItsOrder(t *testing.T) {
	cut := func(text string) string { return string(new(trim.Fields).Append(nil, text)) }
	first := cut(`{"a":1,"b":2}`)
	if first != cut(`{"b":2,"a":1}`) || first == cut(`{"a":2,"b":1}`) || first == cut(`{"a":1}`) {
		t.Error("the digests are wrong")
	}
}

func TestCovers(t *testing.T) {
	deep, each := trim.At(asked, "a", "b"), &trim.Fields{Each: whole}
	for i, c := range []struct {
		kept, wanted *trim.Fields
		want         bool
	}{
		{nil, deep, true},
		{deep, nil, false},
		{trim.At(whole, "a"), deep, true},
		{deep, trim.At(whole, "a"), false},
		{each, deep, true},
		{deep, each, false},
		{trim.At(whole, "a"), trim.At(asked, "a"), false}, // it would not record that a is absent
		{trim.Union(deep, each), deep, true},
	} {
		if got := c.kept.Covers(c.wanted); got != c.want {
			t.Errorf("case %d: got %t", i, got)
		}
	}
}

func FuzzTrim(f *testing.F) {
	f.Add(`{"a":{"b":[1,{"c":2}],"d":"\"}"},"e":null}`, "a", "b")
	f.Fuzz(func(t *testing.T, text, outer, inner string) {
		var value map[string]any
		if json.Unmarshal([]byte(text), &value) != nil {
			return
		}
		encoded, _ := json.Marshal(value)
		kept := string(trim.At(&trim.Fields{Whole: true, Asked: true}, outer, inner).Append(nil, string(encoded)))
		if !json.Valid([]byte(kept)) {
			t.Fatalf("not JSON: %s", kept)
		}
		at := func(text string) string { return gjson.Parse(text).Map()[outer].Map()[inner].Raw }
		if isMark := strings.HasPrefix(outer, trim.CutKey) || strings.HasPrefix(inner, trim.CutKey); !isMark && at(kept) != at(string(encoded)) {
			t.Errorf("%s has lost the field of %s", kept, encoded)
		}
	})
}
