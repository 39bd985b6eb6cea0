--- json
assert.eq(json.encode({"b": [1, 2.5, None, True], "a": ("<é>",)}), '{"a":["<é>"],"b":[1,2.5,null,true]}')
assert.eq(json.encode({"a": 1}, indent = "  "), '{\n  "a": 1\n}')
assert.eq(json.encode(struct(at = time.from_unix(0), ttl = time.duration("90s"), file = path("a/b"))), '{"at":"1970-01-01T00:00:00Z","file":"a/b","ttl":"1m30s"}')
assert.eq(json.source([1]).encode(indent = " ", prefix = ">"), "[\n> 1\n>]")
assert.eq(json.encode(json.decode("9007199254740993")), "9007199254740993")
assert.eq([type(v) for v in json.decode(b'[1, 1.0, {}, "x"]')], ["int", "float", "dict", "string"])
assert.eq(json.file("files/one.json").decode(), {"a": [1, 2.5]})

--- json refusals
loop = []
loop.append(loop)
assert.fails(lambda: json.decode('{\n"é": x}'), "json.decode: invalid JSON at line 2, column 6")
assert.fails(lambda: json.decode(""), "invalid JSON at line 1, column 1")
assert.fails(lambda: json.decode("1 2"), "invalid JSON")
assert.fails(lambda: json.decode(b'"\xff"'), "not UTF-8")
assert.fails(lambda: json.decode("[" * 1000000), "nested deeper than the limit of 200")
assert.fails(lambda: json.decode(None), "data: got NoneType, want string or bytes")
assert.fails(lambda: json.encode({"a": [len]}), r"a\[0\]: cannot convert builtin_function_or_method")
assert.fails(lambda: json.encode(loop), "contains itself")
assert.fails(lambda: json.source({1: 2}), "keys must be strings")
assert.fails(lambda: json.file("files/two.yaml").decode(), "files/two.yaml: invalid JSON at line 1")
assert.contains(json.file("absent").try_decode().error, "no such file")

--- yaml
assert.eq(yaml.encode({"b": ["no", "1.10"], "a": {"c": 1}}), 'a:\n    c: 1\nb:\n    - "no"\n    - "1.10"\n')
assert.eq(yaml.encode({"a": [1]}, indent = 2), "a:\n- 1\n")
assert.eq(yaml.encode_all([{"a": 1}, {"b": 2}]), "a: 1\n---\nb: 2\n")
assert.eq(yaml.decode("\ufeffa: &a {x: yes}\r\nb: {<<: *a, z: 0644}\r\n"), {"a": {"x": True}, "b": {"x": True, "z": 420}})
assert.eq(yaml.decode("# nothing"), None)
assert.eq(yaml.decode_all("---\n1\n---\n---\n[2]"), [1, [2]])
assert.eq(yaml.file("files/two.yaml").decode_all(), [{"a": 1}, {"b": 2}])
assert.eq(yaml.file("files/one.json").decode(), {"a": [1, 2.5]})
hostile = {"name": "x\nkind: Secret\n---\n", "#": ": "}
assert.eq(yaml.decode(yaml.encode(hostile)), hostile)

--- yaml refusals
assert.fails(lambda: yaml.file("files/two.yaml").decode(), "files/two.yaml has 2 documents; use decode_all")
assert.fails(lambda: yaml.decode("a: 1\na: 2"), 'text:2: duplicate key "a"')
assert.fails(lambda: yaml.decode_all("a: &a [*a]"), "contains itself")
assert.fails(lambda: yaml.encode(float("nan")), "JSON has no nan")
assert.fails(lambda: yaml.encode_all({"a": 1}), "got dict, want list")
assert.fails(lambda: yaml.encode_all([1, b"x"]), "item 1: JSON has no bytes")

--- yaml.merge
base = {"a": {"x": 1, "y": 2}, "list": [{"name": "p", "v": 1}]}
patch = {"a": {"y": None, "z": 3}, "list": [{"name": "p", "w": 2}, {"name": "q"}]}
assert.eq(yaml.merge(base, patch, {"b": 1}), {"a": {"x": 1, "z": 3}, "list": patch["list"], "b": 1})
assert.eq(yaml.merge(base, patch, list_mode = "append")["list"], base["list"] + patch["list"])
assert.eq(yaml.merge(base, patch, list_mode = "by_key", list_key = "name")["list"], [{"name": "p", "v": 1, "w": 2}, {"name": "q"}])
assert.eq(base, {"a": {"x": 1, "y": 2}, "list": [{"name": "p", "v": 1}]})
assert.fails(lambda: yaml.merge(base, list_mode = "by_key"), "go together")
assert.fails(lambda: yaml.merge(base, []), "patch 1: got list, want dict")

--- base64
assert.eq([base64.encode("hi"), base64.text("hi").encode(), base64.file("files/hello.txt").encode()], ["aGk=", "aGk=", "aGVsbG8K"])
assert.eq([base64.encode(b"\xfb\xff"), base64.encode_url(b"\xfb\xff"), base64.bytes(b"\xfb\xff").encode_url()], ["+/8=", "-_8=", "-_8="])
assert.eq([base64.decode("aGk="), base64.decode("aG\nk"), base64.file("files/sub/hi.b64").decode()], [b"hi"] * 3)
assert.eq([base64.decode_url("-_8"), base64.text("-_8=").decode_url()], [b"\xfb\xff"] * 2)
assert.eq(str(base64.decode(base64.encode("é"))), "é")
assert.fails(lambda: base64.decode("aG!k"), "base64.decode: illegal base64 data at input byte 2")
assert.fails(lambda: base64.decode_url("+/8="), "illegal base64")
assert.fails(lambda: base64.encode(1), "got int, want string or bytes")
assert.contains(base64.file("absent").try_encode().error, "no such file")

--- hash
starts = {"md5": "900150983cd24fb0", "sha1": "a9993e364706816a", "sha256": "ba7816bf8f01cfea", "sha512": "ddaf35a193617aba"}
for name, start in starts.items():
    digest = getattr(hash, name)("abc")
    assert.eq(digest[:16], start)
    assert.eq([getattr(source, name)() for source in [hash.text("abc"), hash.bytes(b"abc")]], [digest] * 2)
    assert.fails(lambda: getattr(hash, name)({}), "got dict, want string or bytes")
assert.eq(hash.file("files/hello.txt").sha256(), hash.sha256("hello\n"))
assert.fails(hash.file("absent").md5, "no such file")

--- random values
assert.matches(uuid.v4(), "^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$")
assert.ne(uuid.v4(), uuid.v4())
assert.matches(random.token(), "^[A-Za-z0-9]{32}$")
assert.eq(len(set(random.token(10000).elems())), 62)
assert.fails(lambda: random.token(0), "got 0, want 1 to")
assert.fails(lambda: uuid.v4(1), "want at most 0")
