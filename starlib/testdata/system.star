--- files
assert.eq([read_text("files/hello.txt"), fs.read_text(path("files") / "hello.txt"), path("files/hello.txt").read_text()], ["hello\n"] * 3)
assert.eq([read_bytes("files/hello.txt"), path("files").join("hello.txt").read_bytes()], [b"hello\n"] * 2)
for name, want in {"files": [True, False, True], "files/hello.txt": [True, True, False], "absent": [False] * 3, "files/hello.txt/x": [False] * 3}.items():
    assert.eq([exists(name), fs.is_file(name), fs.is_dir(name)], want)
    assert.eq([path(name).exists(), path(name).is_file(), path(name).is_dir()], want)
assert.eq([glob("files/*.[jy]*"), glob("*/*/hi.b64"), glob("absent/*")], [["files/one.json", "files/two.yaml"], ["files/sub/hi.b64"], []])
assert.eq([path("files/sub").listdir(), path("files").glob("*/*")], [[path("files/sub/hi.b64")]] * 2)
assert.fails(lambda: read_text("absent"), "fs.read_text: .*absent: no such file")
assert.fails(lambda: read_bytes("files"), "is a directory")
assert.fails(path("files/hello.txt").listdir, "not a directory")
assert.fails(lambda: glob("["), "syntax error in pattern")
assert.fails(lambda: glob("**/x"), "is not supported")
assert.fails(lambda: path(1), "got int, want string or path")

--- paths
p = path("/a//b/c.tar.gz")
assert.eq([p.name, p.stem, p.suffix, p.string, p.parts, p.parent], ["c.tar.gz", "c.tar", ".gz", "/a/b/c.tar.gz", ["/", "a", "b", "c.tar.gz"], path("/a/b")])
assert.eq([path(".env").stem, path(".env").suffix, path("/").parts, str(path(""))], [".env", "", ["/"], "."])

--- os
assert.eq([env("KITE_TEST_UNSET"), env("KITE_TEST_UNSET", None)], ["", None])
setenv("KITE_TEST_EMPTY", "")
os.setenv("KITE_TEST_SET", "1")
assert.eq([os.env("KITE_TEST_EMPTY", "default"), env("KITE_TEST_SET")], ["", "1"])
assert.true(pid() > 0 and hostname())
assert.eq([path(cwd()).name, os.try_home().value or ""], ["starlib", env("HOME")])
assert.fails(lambda: setenv("A=B", "x"), "invalid argument")

--- http
for method in ["get", "delete", "post", "put", "patch"]:
    for response in [getattr(http, method)(server), getattr(http.url(server), method)(), getattr(http.client(server), method)()]:
        assert.eq(response.json(), {"method": method.upper(), "body": "", "type": "", "token": ""})
response = http.post(server, {"a": 1}, headers = {"x-token": "t"})
assert.eq(response.json(), {"method": "POST", "body": '{"a":1}', "type": "application/json", "token": "t"})
assert.eq([response.status_code, response.status, response.headers["X-Twice"]], [200, "200 OK", "a, b"])
assert.eq([response.get_bytes(), bytes(response.get_text())], [response.body] * 2)
assert.eq(http.put(server, b"raw").json()["body"], "raw")
assert.eq(http.get(server + "/status?503").status_code, 503)
assert.eq(http.get(server + "/" + http.escape("moved")).raise_for_status().status_code, 200)
http.config(headers = {"X-Token": "default"})
assert.eq([http.get(server).json()["token"], http.get(server, headers = {"X-Token": "own"}).json()["token"]], ["default", "own"])

--- http failures
assert.eq(len(http.get(server + "/size?%d" % (16 << 20)).body), 16 << 20)
assert.fails(lambda: http.get(server + "/size?%d" % ((16 << 20) + 1)), "larger than the limit of 16 MiB")
assert.fails(lambda: http.get(server + "/slow-body", timeout = "50ms"), "no full answer within 50ms")
assert.fails(http.get(server + "/status?200").json, "invalid JSON")
assert.fails(lambda: http.url("files/hello.txt"), "starts with http://")
assert.fails(lambda: http.post(server, {"f": len}), "body: f: cannot convert")
assert.fails(lambda: http.get(server, headers = {"A": 1}), r'headers\["A"\]: got int')
for result in [http.try_get(server + "/cut?s3cret"), http.try_get(server, headers = {"A": "s3cret\r\nB: 1"})]:
    assert.true(not result and server in result.error and "s3cret" not in result.error)
http.config(timeout = "50ms")
assert.fails(lambda: http.get(server + "/slow"), "no full answer within 50ms")

--- refusals name the flag
# permissions: deny-all
def refused(flag, functions, *args):
    for fn in functions:
        assert.fails(lambda: fn(*args), "permission denied: .* needs " + flag)

p = path("files")
refused("--allow-env", [pid, hostname, cwd, home, lambda: env("HOME"), lambda: setenv("A", "1")])
refused("--allow-net", [http.get, http.post, http.put, http.patch, http.delete, http.url], server)
refused("--allow-fs", [read_text, read_bytes, exists, glob, fs.is_file, fs.is_dir, p.glob], "files")
refused("--allow-fs", [json.file, yaml.file, hash.file, base64.file, template.file], "files")
refused("--allow-fs", [p.read_text, p.read_bytes, p.exists, p.is_file, p.is_dir, p.listdir])
assert.eq([http.try_get(server).reason, http.client(server).try_get().reason], ["PermissionDenied"] * 2)

--- the end of a script
assert.fails(lambda: exit(256), "got 256, want 0 to 255")
assert.fails(lambda: defer(lambda x: x), "wrong parameters")
assert.fails(lambda: on_signal("SIGKILL", print), 'want "SIGINT"')
on_signal("SIGINT", lambda: fail("no signal came"))
defer(lambda: assert.eq(assert.printed(), "body\n"))
print("body")
exit(3)  ### exit\(3\)
