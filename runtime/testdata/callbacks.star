--- one worker can change globals
seen = []
serve(lambda: seen.append(len(seen)), calls = 3)
seen.append("main")
assert.eq([seen, errors()], [[0, 1, 2, "main"], []])

--- workers run at the same time
serve(lambda: meet(4), workers = 4)
assert.eq(errors(), [])

--- handlers run while the main script waits
serve(lambda: meet(2), block = False)
meet(2)

--- parallel handlers read everything and write nothing
load("./load/lib.star", "lib")

state = {"list": [1], "set": set([1]), "struct": struct(list = [1])}

def make(captured):
    def handler(default = [1]):
        for shared in [state["list"], state["struct"].list, captured, default, lib.seen]:
            [item for item in shared]
            assert.fails(lambda: shared.append(1), "frozen")
        assert.fails(state["set"].clear, "frozen")
        state["x"] = 1

    return handler

serve(make([1]), workers = 4, calls = 20)
[message] = set(errors())
assert.matches(message, r"callbacks.star:26:\d+: cannot insert into frozen hash table; .*shared_dict\(\)")

--- two services of one worker each are parallel, and later values are frozen too
early = []
serve(lambda: early.append(1))
late = []
serve(lambda: late.append(1))
assert.eq([early, late, len(errors())], [[1], [], 1])

--- modify loses no update
counts = shared_dict()

def count():
    counts.modify("n", lambda n: n + 1, 0)
    counts["last"] = [key for key in counts]
    counts.modify("seen", lambda seen: seen + [len(seen)], [])

serve(count, workers = 4, calls = 50)
assert.eq([counts["n"], counts["seen"], errors()], [200, list(range(200)), []])

--- modify starts again after a plain write
d = shared_dict()

def overtaken(n):
    d.setdefault("n", 10)
    return n + 1

assert.eq(d.modify("n", overtaken, 0), 11)

--- a nested function that calls itself can be shared
def make():
    def down(n):
        return down(n - 1) if n else 0

    return down

down = make()
serve(lambda: down(3), workers = 2)
assert.eq(errors(), [])
stored = [down]
serve(lambda: 0)  ### the nested function down calls itself and is stored in a list

--- a deadline ends one call, and try_ does not catch it
def spin():
    while True:
        pass

handlers = [spin, lambda: [try_meet(2), print("went on")]]
serve(lambda: handlers.pop(0)(), calls = 2, timeout = "200ms")
assert.eq(["cut off at its deadline of 200ms" in message for message in errors()], [True, True])
assert.eq(assert.printed(), "")

--- a handler cannot start a service
serve(lambda: serve(print))
assert.contains(errors()[0], "serve: cannot be called from a handler")
