package reading_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// sample is an object with the shapes that trimming could confuse: empty and nested containers, None, and keys that are methods' names.
const sample = `{"apiVersion":"v1","kind":"Thing","metadata":{"name":"one","labels":{"a":"1"},"annotations":{"b":"2","c":"3"}},` +
	`"spec":{"a":{"a":{"a":1,"b":[1,2]},"b":{},"c":"text"},"b":[{"a":{"b":1,"c":2},"b":"x","c":[]},{"a":{"b":3},"c":[{"a":1,"b":2}]}],` +
	`"c":{"a":null,"b":[[{"a":1,"c":2}],[]],"index":{"a":4,"b":5},"items":{"a":6,"b":7}}},` +
	`"status":{"a":[{"a":"p","b":"q"},{"a":"p","b":"r"}],"b":{"a":{"b":8,"c":9},"b":{"b":8,"c":10}},"c":false}}`

// helpers never fail, so that a pattern gets far whatever it meets.
const helpers = `
kept, shared = [], shared_dict()
def is_map(x): return type(x) in ("AttrDict", "dict")
def m(x): return x if is_map(x) else {}
def l(x): return x if type(x) == "list" else []
def first(xs): return xs[0] if xs else None
def same(x, *rest, **named): return x
def second(*args): return args[1]
def named(**fields): return fields.get("v")
def closure(x): return lambda: x
def deepest(x):
    while is_map(x) and is_map(x.get("a")):
        x = x["a"]
    return x
def remember(x):
    kept.append(x)
    return kept[-1]
def share(x):
    shared["v"] = x
    return shared["v"]
def unpack(x):
    a, b = x, 1
    return a
def edit(x):
    y = m(x)
    y["new"] = 1
    return y
def grow(x):
    all = []
    all += l(x)
    return all
def holder(x):
    d = {}
    d.update(v = x)
    d.setdefault("w", x)
    return d
`

// steps lead from a value, X, to another. Y is any value, and K any key.
var steps = strings.Split(strings.TrimSpace(`
m(X).get("K")
m(X).get("K", Y)
m(X).get("K")
(X.K if type(X) == "AttrDict" else None)
(X.K if type(X) == "AttrDict" else None)
(m(X)["K"] if "K" in m(X) else None)
m(X).get(key("K"))
getattr(m(X), "K", None)
getattr(m(X), key("K"), None)
dig(m(X), "K")
dig(m(X), ["K"])
dig(m(X), key("K"), Y)
first(l(X))
first(l(X)[1:])
first(reversed(l(X)))
first(m(X).values())
first([v for k, v in m(X).items()])
first([m(X)[k] for k in m(X)])
first([v for i, v in enumerate(l(X))])
first([a for a, b in zip(l(X), l(Y))])
first(sorted(l(X), key = lambda v: type(v)))
first(sorted(l(X), key = str))
first(sorted(l(X), key = lambda v: str(m(v).get("K"))))
max([X, Y], key = lambda v: len(m(v)))
first(l(X) + l(Y))
first(l(X) * 2)
first(sum([l(X), l(Y)], []))
first(list(tuple(l(X))))
(X or Y)
(X and Y)
(Y if X else X)
same(X, Y, v = Y)
same(*[X, Y])
second(*(Y, X))
named(v = X)
named(**{"v": X})
same(X, **m(Y))
closure(X)()
(lambda v = X: v)()
deepest(X)
remember(X)
share(X)
unpack(X)
edit(X)
grow(X)
holder(X)["w"]
holder(X).popitem()[1]
struct(v = X).v
dict(m(X))
dict(v = X)
(m(X) | m(Y))
{"v": X}.get("v")
{k: v for k, v in m(X).items() if k != "K"}
[X, Y].pop()
list(l(X))[:1]
(X.to_dict() if type(X) == "AttrDict" else X)
(X.pop("K", None) if type(X) == "AttrDict" else None)
(X.pop() if type(X) == "list" and X else None)
Result(ok = True, value = X).value
same(m(X).get)("K")
first([f("K") for f in [m(X).get]])
json.decode(json.encode(X))
retry.do(lambda: X).value
`), "\n")

// ends turn a value into one that can be printed.
var ends = strings.Split(strings.TrimSpace(`
type(X)
type(X)
bool(X)
not X
X == None
X != "x"
X == Y
X in [Y]
X in l(Y)
"p" in l(X)
"K" in m(X)
key("K") in m(X)
"K" not in m(X)
hasattr(X, "K")
hasattr(X, key("K"))
len(m(X))
len(l(X))
any(l(X))
all(m(X))
sorted(m(X))
m(X).keys()
dir(m(X))
[Y, X].index(X)
X
str(X)
repr([X])
"%s" % (X,)
"%(v)s" % {"v": X}
"{}".format(X)
json.encode(X)
yaml.encode({"v": X})
`), "\n")

// pattern returns a handler that reads its object in odd ways.
func pattern(random *rand.Rand) string {
	values := []string{"obj.spec", "obj.status", "obj.metadata", "obj"}[:2+random.IntN(3)]
	keys := []string{"a", "a", "a", "b", "b", "b", "c", "c", "absent", "spec", "labels", "annotations"}
	fill := func(forms []string) string {
		latest := values[max(0, len(values)-1-random.IntN(2))]
		return strings.NewReplacer("X", latest, "Y", values[random.IntN(len(values))], "K", keys[random.IntN(len(keys))]).
			Replace(forms[random.IntN(len(forms))])
	}
	var text strings.Builder
	text.WriteString(helpers + "def key(name): return (name + str(len(kept)))[:len(name)]\ndef reconcile(obj):\n")
	for i := range 1 + random.IntN(5) {
		fmt.Fprintf(&text, "    v%d = %s\n", i, fill(steps))
		values = append(values, fmt.Sprint("v", i))
	}
	for range 1 + random.IntN(2) {
		fmt.Fprintf(&text, "    print(%s)\n", fill(ends))
	}
	return text.String()
}
