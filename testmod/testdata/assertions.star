--- assertions that hold
test.assert(1)
test.assert_equal(test.object({"a": [{"b": 1}]}), {"a": [{"b": 1}]})
test.assert_not_equal([1], (1,))
test.assert_contains([test.object({"a": 1})], {"a": 1})
test.assert_contains("haystack", "st")
test.assert_true("x")
test.assert_false([])

--- assertions that fail
assert.fails(lambda: test.assert(0), "^test.assert: got 0, want a true value$")
assert.fails(lambda: test.assert(0, "%s has %3d", "web", 5), "web has   5: got 0")
assert.fails(lambda: test.assert_true(None, "100% sure"), "100% sure: got None")
assert.fails(lambda: test.assert_false([1]), r"got \[1\], want a false value")
assert.fails(lambda: test.assert_equal(1, "1"), 'got 1, want "1"$')
assert.fails(lambda: test.assert_not_equal({}, {}), "got {}, want anything else")
assert.fails(lambda: test.assert_contains({"a": 1}, "b"), '{"a": 1} does not contain "b"')
assert.fails(lambda: test.assert_contains(1, 1), "unknown binary op")
test.fail("on purpose")  ### on purpose$

--- long values give a diff, whatever their key order
got = test.object({"spec": {"replicas": 2, "paused": False}, "kind": "Deployment"})
want = {"kind": "Deployment", "spec": {"paused": False, "replicas": 3}}
assert.eq(test.fails(lambda: test.assert_equal(got, want)), """test.assert_equal: the values differ
--\
- want
+++ got
@@ -2,6 +2,6 @@
   "kind": "Deployment",
   "spec": {
     "paused": False,
-    "replicas": 3,
+    "replicas": 2,
   },
 }""")
assert.fails(lambda: test.assert_equal("a\nb\n", "a\nc\n"), r"\n a\n-c\n\+b$")

--- the values of a Secret are never shown, but a change in them is
def secret(password):
    return {
        "kind": "Secret", "data": {"user": "YWRtaW4=", "password": password}, "stringData": {"token": "hunter2"},
        "metadata": {"annotations": {"kubectl.kubernetes.io/last-applied-configuration": "hunter2"}},
    }

old, new = secret("b2xk"), test.object(secret("bmV3"))
assert.fails(lambda: test.assert_equal([new], [old]), r'\n- +"password": <secret 2>,\n\+ +"password": <secret 4>,\n +"user": <secret 1>')
for fn in [
    lambda: test.assert_equal({"children": (new,)}, None),
    lambda: test.assert_not_equal(old, old),
    lambda: test.assert_false(Result(True, new)),
    lambda: test.assert_contains([old], new),
    lambda: test.fails(lambda: new),
]:
    assert.eq([value for value in ["YWRtaW4", "b2xk", "bmV3", "hunter2"] if value in test.fails(fn, "<secret")], [])

--- a value that contains itself
loop = {"kind": "Secret"}
loop["metadata"] = loop
assert.fails(lambda: test.assert_false(loop), r'"metadata": \.\.\.')

--- fails
assert.eq(test.fails(lambda: fail("no luck"), "luck"), "no luck")
assert.fails(lambda: test.fails(lambda: 1), "the function returned 1, want an error")
assert.fails(lambda: test.fails(lambda: fail("this"), "that"), 'got the error "this", want one that contains "that"')
test.fails(lambda: test.skip("later"))  ### skipped: later

--- eventually retries errors, false values and failed assertions
attempts = [lambda: 1 // 0, lambda: False, lambda: None, lambda: test.assert_true(0), lambda: "done"]
assert.eq(test.eventually(lambda: attempts.pop(0)(), interval = "1ms"), "done")
assert.eq(test.eventually(lambda: test.assert_true(1)), None)

--- eventually takes a bare None for a failure
test.assert_true(1)
test.eventually(lambda: None, timeout = "1ms")  ### gave up after 1ms: the function returned None

--- eventually shows where the last attempt failed
def check():
    test.assert_equal(1, 2)

test.eventually(check, timeout = "1ms")  ### gave up after 1ms: testdata/assertions.star:\d+:22: test.assert_equal: got 1, want 2

--- object
pod = test.object({"metadata": {"name": "web"}})
assert.eq((pod.metadata.name, pod.metadata.labels, pod.status), ("web", {}, None))
test.object({"f": len})  ### f: cannot convert
