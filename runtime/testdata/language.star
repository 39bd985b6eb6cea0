--- the dialect
def factorial(n):
    return n * factorial(n - 1) if n else 1

n = 0
while n != factorial(3):
    n += 1
for item in set([1, 1]):
    if item:
        n = n + item
assert.eq(n, 7)

--- main runs after the top level
def main():
    fail(late)  ### ^\S+ assigned below$

late = "assigned below"

--- main runs once if the top level calls it
calls = []

def main():
    calls.append(1)
    assert.eq(calls, [1])

def start():
    main()

start()

--- comparisons reach any depth
def nest(depth, leaf):
    return [{"k": nest(depth - 1, leaf)}] if depth else leaf

a, b, c = nest(20, 1), nest(20, 1.0), nest(20, 2)
assert.eq([a == b, a != b, a == c, a != c], [True, False, False, True])
assert.eq([a in [c, b], a not in (c,), a in []], [True, True, False])
text, table = "abc", {"abc": 1}
assert.eq([text[0] in text, text in table, len(text) in range(4)], [True] * 3)
assert.eq([x for x in [a, c] if x == c], [c])

--- comparing values that contain themselves
a, b = [], []
a.append(a)
b.append(b)
assert.true(a == a)
a == b  ### contains itself

--- recursion has a limit
def forever(): return forever()  ### nested deeper than the limit of 10000

forever()

--- the limit holds through builtins
def forever(x): return sorted([x], key = forever)  ### nested deeper than the limit of 10000

forever(1)

--- sum and round
assert.eq([sum([]), sum(range(4)), sum([0.5], 1), sum([[1]], start = [0])], [0, 6, 1.5, [0, 1]])
assert.eq(str([round(2.5), round(3.5), round(-0.6), round(7, 2), round(1250, -2), round(1250.0, -2)]), "[2, 4, -1, 7, 1200, 1200.0]")
assert.eq([round(2.675, 2), round(0.125, 2), round(1.115, 2), round(1e300, 20), round(1234567.0, -5)], [2.67, 0.12, 1.11, 1e300, 1200000])
assert.fails(lambda: sum(["a"]), "sum: unknown binary op")
assert.fails(lambda: round(float("nan")), "round: number: cannot convert float NaN")

--- struct and Result
s = struct(b = [1], a = "x")
assert.eq([str(s), dir(s), s + struct(a = 2)], ['struct(a = "x", b = [1])', ["a", "b"], struct(a = 2, b = [1])])
assert.ne(s, {"a": "x", "b": [1]})
assert.fails(lambda: s.c, "struct has no .c")
assert.eq([bool(Result(True)), bool(Result(False)), Result(False, error = "e", reason = "R").reason], [True, False, "R"])
s.a = 1  ### can't assign to .a field of struct

--- fail
assert.fails(fail, r"^fail\(\) was called$")
assert.fails(lambda: fail(msg = "named"), "^named$")
fail("a", 1, [2], sep = "-")  ### : a-1-\[2\]$

--- formatting
assert.eq(sprintf("%-4s|%03d|%.1f|%q|%v|%v|%x|%E", "é", 7, 2, "a\n", [1], True, 1 << 70, 5), r'é   |007|2.0|"a\n"|[1]|true|400000000000000000|5.000000E+00')
assert.eq([fmt.sprintf("100%"), sprintf("%d", "x"), sprintf("%s %s", None)], ["100%", "%!d(string=x)", "None %!s(MISSING)"])
printf("%s,", 1)
println("a", b"b", 2)
print("c")
assert.eq(assert.printed(), "1,a b 2\nc\n")
assert.fails(lambda: printf(1), "fmt.printf: format: got int, want string")

--- shared_dict
original = {"list": [1]}
d = shared_dict({"a": original})
original["list"].append(2)
assert.eq(d["a"], {"list": [1]})
assert.fails(lambda: d["a"]["list"].append(2), "frozen")
assert.eq([d.modify("n", lambda n: n + 1, 0), d.modify("n", lambda n: n + d["n"])], [1, 2])
assert.eq([d.get("x"), d.get("x", 1), d.setdefault("x"), d.setdefault("x", 2), d.pop("a"), d.pop("a", None)], [None, 1, None, None, {"list": [1]}, None])
assert.eq(d.modify("x", lambda stored: [stored], "default"), [None])
assert.eq([d.keys(), d.values(), d.items(), len(d), "n" in d], [["n", "x"], [2, [None]], [("n", 2), ("x", [None])], 2, True])
assert.fails(lambda: d.modify("n", lambda n: fail("no")), "no")
assert.fails(lambda: d.modify("n", lambda n: d.modify("n", str)), "called again from its own function")
assert.fails(lambda: d.pop("absent"), "missing key")
assert.fails(lambda: d.get([]), "unhashable")
assert.eq(d["n"], 2)
for key in d:
    d.clear()
assert.true(not d)

--- shared_dict takes no functions, and leaves globals writable
d, seen = shared_dict(), []
assert.fails(lambda: d.setdefault((lambda: 1,)), "only data can be shared")
assert.fails(lambda: d.setdefault("f", struct(f = [lambda: 1])), "only data can be shared, not the function lambda")
seen.append(1)

--- load
load("./load/lib.star", "double", "lib", "seen")
load("load/../load/lib.star", again = "seen")
load("fmt", "fmt", format = "sprintf")

seen.append(double(2))
assert.eq([again, lib.seen, dir(lib), format("%d", 1), fmt.sprintf("x")], [[4], [4], ["double", "seen"], "1", "x"])
assert.eq(assert.printed(), "lib ran\n")

--- load of a missing name
load("./load/lib.star", "doubel")  ### doubel not found .*did you mean double

--- load of a missing file
load("./absent.star", "x")  ### cannot load ./absent.star: .*no such file

--- load of a failing file
load("./load/broken.star", "value")  ### ^testdata/load/broken.star:2:11: floored division by zero$

--- a misspelt name stops the script before it runs
assert.true(False)
sprinf("x")  ### undefined: sprinf .*did you mean sprintf

--- variables
# var: n= 5
# var: text=a=b
# var: flag=Yes
# var: list=[1, "a"]
# var: dict={"big": 9007199254740993}
assert.eq([var_int("n"), var_float("n"), vars.var_str("n"), var_str("text"), var_bool("flag")], [5, 5.0, "5", "a=b", True])
assert.eq([var_list("list"), var_dict("dict"), var_str("list")], [[1, "a"], {"big": 9007199254740993}, '[1, "a"]'])
assert.eq([read("unset") for read in [var_str, var_int, var_float, var_bool, var_list, var_dict]], ["", 0, 0.0, False, [], {}])
assert.eq([var_int("unset", 3), var_str("unset", default = None), var_names()], [3, None, ["dict", "flag", "list", "n", "text"]])
for read in [var_int, var_float, var_bool, var_list, var_dict]:
    assert.fails(lambda: read("text"), r'variable text: "a=b" \(from --var\) is not')
assert.true(not try_var_list("dict"))

--- a --var that is never read
# var: replica=1
var_int("replicas")
assert.contains(assert.logged(), "never reads --var replica (did you mean replicas?)")
