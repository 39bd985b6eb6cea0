package jq

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/itchyny/gojq"

	"kite/internal/base/jsontree"
)

var sample, _ = jsontree.Decode(`{"n":3,"k":"x","s":"a,b","big":9007199254740993,"m":{"b":{"x":2},"a":{"x":1}},"l":[{"x":1},{"x":2},{}]}`)

func compile(t *testing.T, source string) *Expression {
	t.Helper()
	expression, errs := Compile(source)
	if errs != nil {
		t.Fatalf("%s: %v", source, errs)
	}
	return expression
}

func TestMeteringKeepsTheMeaning(t *testing.T) {
	for _, source := range []string{
		`(1,2) * (10,20)`, `(1,2) - (10,20)`, `(1,2) + (10,20)`, `.n - 1 - 1`, `-.n * 2`, `.big + 1`, `.s * 2`, `.s / ","`,
		`.l[][.k]`, `.l[1:][].x`, `.n[]?`, `.s.x?`, `.m[].x`, `.m | to_entries[] | .key`, `[.l[].x // 7]`, `{a: .n, "k\(.n)": 1}.k3`,
		`"\(.n) and \(.k)"`, `@base64 "v\(.s)"`, `.s | split(",") | join("-")`, `.s | gsub("(?<c>[ab])"; .c + .c)`,
		`def twice(f): f | f; def inc($by): . + $by; .n | twice(inc(2))`, `reduce .l[] as {$x} (0; . + $x)`,
		`. as $all | .l | map(.x * $all.n)?`, `try error("e") catch .`, `first(.l[] | select(.x > 1))`, `[limit(2; .l[])]`,
		`.l | any(.x == 2) and all(has("x"))`, `.k | IN("x", "y")`, `[1,2,3] - [2] | contains([3])`, `.n | until(. > 50; . * 2)`,
		`label $out | .l[] | ., break $out`, `if .none then 1 elif .n then empty, 2 else 3 end`,
	} {
		query, _ := gojq.Parse(source)
		var want []any
		for iterator := query.Run(sample); ; {
			result, more := iterator.Next()
			if !more {
				break
			}
			want = append(want, result)
		}
		if got, err := compile(t, source).Values(t.Context(), sample); err != nil || !jsontree.Equal(got, want) {
			t.Errorf("%s: got %v, %v; want %v", source, got, err, want)
		}
	}
}

func TestOnlyNullIteratesAsEmpty(t *testing.T) {
	if got, err := compile(t, ".none[].x").Values(t.Context(), sample); len(got) != 0 || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := compile(t, ".s[]").Values(t.Context(), sample); err == nil {
		t.Error("a string was iterated")
	}
}

func TestPaths(t *testing.T) {
	for source, want := range map[string]string{
		`.`: "[]", `.none // 1`: "[none]", `(.none // {}).x`: "[none.x]", `.none // .n`: "[n]", `.none // .other // 1`: "[none]",
		`.l[].x // 1`: "[l[0].x l[1].x l[2].x]", `.l[] | select((.x // 5) == 5)`: "[l[2]]", `.l[-1]`: "[l[2]]", `.l[1]`: "[l[1]]",
		`first(.m[] | objects).x`: "[m.a.x]", `if .n * 2 > 1 then .k else .s end`: "[k]",
		`{x: .n}`: "computed", `.n + 1`: "computed", `.l[1:]`: "computed",
	} {
		paths, err := compile(t, source).Paths(t.Context(), sample)
		got := fmt.Sprint(paths)
		if errors.Is(err, ErrComputed) {
			got = "computed"
		}
		if got != want {
			t.Errorf("%s: got %s, %v; want %s", source, got, err, want)
		}
	}
}

func TestCollection(t *testing.T) {
	for source, want := range map[string]string{
		`.a.b[].c`: "a.b", `.a | .["b"] | to_entries[] | .key`: "a.b", `(.a // [])[].c // 1`: "a", `.a | keys[]`: "a", `.a.b`: "", `1`: "",
	} {
		if got := compile(t, source).Collection.String(); got != want {
			t.Errorf("%s: got %q", source, got)
		}
	}
}

func TestRefusedAtCompileTime(t *testing.T) {
	for source, want := range map[string]string{
		`.a = 1`: `"="`, `[{a: (.b |= 1)}]`: `"|="`, `"\(..)"`: `".."`, `def f: del(.a); range(3)`: `"del" is forbidden in a definition "range"`,
		`setpath([5e8]; 1)`: "setpath", `_range(0; 9; 1)`: "_range", `def _built: .; 1`: "_built", `{$_meter}`: "not defined",
		`nosuch(1)`: "function not defined: nosuch/1", `.a[`: "invalid jq", `input`: "invalid jq", `import "a" as a; .`: "invalid jq",
		strings.Repeat(" ", MaxLength+1): "longer than",
	} {
		if _, errs := Compile(source); !strings.Contains(fmt.Sprint(errs), want) {
			t.Errorf("%.30s: got %v, want %s", source, errs, want)
		}
	}
}

func TestRunawaysAreStoppedCheaply(t *testing.T) {
	for _, source := range []string{
		`def f: f; f`, `def f: 1 + f; f`, `until(false; .)`, `while(true; .)`, `[while(true; .)]`, `def f: try f catch f; f`,
		`"x" | until(false; . + .)`, `"x" | until(false; "\(.)\(.)")`, `"x" | until(false; {"\(.)\(.)": 1} | keys[0])`,
		`until(false; [., .])`, `until(false; {a: ., b: .})`, `"x" * 2e9`, `2e9 * "x"`, `try ("x" * 2e9) catch 1`, `3 | until(false; . * .)`,
		`until(false; tojson)`, `("x" * 1e5) as $s | $s / "" | join($s)`, `"x" * 1e6 | [match(""; "g")]`,
		`("a" * 4e5 | explode) - ("b" * 4e5 | explode)`, `[0, 1] | [combinations(40)]`, `[0, 1] | combinations(1e9)`,
		`("x" * 1e6) as $s | add(while(true; .) | $s)`,
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := compile(t, source).Values(t.Context(), sample)
		runtime.ReadMemStats(&after)
		if mib := (after.TotalAlloc - before.TotalAlloc) >> 20; err == nil || mib > 256 {
			t.Errorf("%s: allocated %d MiB, error %v", source, mib, err)
		}
	}
}

func TestContextStopsARun(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := compile(t, "1").Values(ctx, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	endless, err := compile(t, "until(false; .)").values()
	if err != nil {
		t.Fatal(err)
	}
	for name, m := range map[string]*meter{"canceled": {Context: ctx, started: time.Now()}, "10s": {Context: t.Context()}} {
		result, _ := endless.RunWithContext(m, nil, m).Next()
		if !strings.Contains(fmt.Sprint(result), name) {
			t.Errorf("got %v, want %s", result, name)
		}
	}
}
