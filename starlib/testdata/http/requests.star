--- params and forms
def uri(url, params):
    return http.get(url, params = params).json()["URI"]

assert.eq(uri(home + "/a?z=%7e", {"q": "a&b=c é", "n": 1, "on": True, "no": None, "id": ["x", 2]}), "/a?z=%7e&id=x&id=2&n=1&on=true&q=a%26b%3Dc+%C3%A9")
assert.eq(uri(home, {"since": time.parse("2030-01-01T00:00:00Z")}), "/?since=2030-01-01T00%3A00%3A00Z")
assert.eq(uri(home, {"a": 1790000000.5, "b": 1e7}), "/?a=1790000000.5&b=10000000")
assert.fails(lambda: uri(home, {"a": {}}), r'params\["a"\]: got dict')
assert.fails(lambda: uri(home, {1: "a"}), "params: a key: got int")
sent = http.post(home, form = {"a": "1&2", "b": [1, 2]}).json()
assert.eq([sent["Body"], sent["Headers"]["Content-Type"]], ["a=1%262&b=1&b=2", ["application/x-www-form-urlencoded"]])
assert.fails(lambda: http.post(home, "text", form = {}), "body or form, not both")

--- escape
assert.eq([http.escape("a/b c+d?e#f&%é"), http.escape(7)], ["a%2Fb%20c%2Bd%3Fe%23f%26%25%C3%A9", "7"])
assert.fails(lambda: http.escape(".."), "a step in the path")
assert.fails(lambda: http.escape(""), "the whole collection")
assert.fails(lambda: http.escape(None), "got NoneType")

--- headers are found in any case, and are still a dict
headers = http.get(home).headers
assert.eq([headers["content-type"], headers.get("CONTENT-TYPE"), dig(headers, ["content-type"])], ["application/json"] * 3)
assert.true("content-type" in headers and "Content-Type" in headers.keys())
assert.true(headers == dict(headers) and dict(**headers) == headers and headers != {})
assert.eq([(headers | {"a": "b"})["a"], ({} | headers)["Content-Type"]], ["b", "application/json"])
assert.eq(json.decode(json.encode(headers)), headers)

--- a client stays on its server
http.config(headers = {"X-Global": "g"})
api = http.client(home + "/v1/?k=1", headers = {"X-A": "client", "X-B": "client"})
for path, uri in {"": "/v1/?k=1", "a": "/v1/a?k=1", "/a%2Fb?c=d": "/v1/a%2Fb?k=1&c=d", "//a": "/v1//a?k=1", home + "/next?p=2": "/next?p=2"}.items():
    assert.eq(api.get(path).json()["URI"], uri)
sent = api.get(headers = {"x-b": "call"}).json()["Headers"]
assert.eq([sent["X-A"], sent["X-B"], sent.get("X-Global")], [["client"], ["call"], None])
assert.fails(lambda: api.get(other + "/next"), "is not the client's server")
for path in ["/a/../b", "/a#b", "/100%"]:
    assert.fails(lambda: api.get(path), "want a valid path")

--- redirects
def arrives(to, status = 302):
    reply = http.post(home, {"a": 1}, params = {"to": to, "status": status}, headers = {"X-Key": "k", "User-Agent": "mine", "Referer": "r"})
    return {name: values[0] for name, values in reply.json()["Headers"].items() if name not in ["Accept-Encoding", "Content-Length"]}

assert.eq(arrives("/here")["X-Key"], "k")
assert.eq(arrives(other), {"User-Agent": "kite"})
assert.eq(arrives(other + "?status=302&to=/further"), {"User-Agent": "kite"})
assert.eq(arrives(other + "?status=302&to=" + home), {"User-Agent": "kite"})
assert.eq(arrives(other, 307), {"User-Agent": "kite", "Content-Type": "application/json"})
assert.true("Referer" not in http.get(home, params = {"to": other, "status": 302}).json()["Headers"])

--- a redirect does not drop a write
api, start = http.client(home), time.now()
for status in [301, 302]:
    for write in [api.post, api.put, api.patch, api.delete, http.url(home).put, http.url(home).delete]:
        assert.fails(lambda: write(params = {"to": "/login", "status": status}), "got a %d redirect .* may not have been carried out" % status)
assert.fails(lambda: http.post(home, params = {"to": "/new", "status": 301}), "the POST got a 301")
assert.fails(lambda: api.put(params = {"to": "/?status=301&to=/new", "status": 307}), "the PUT got a 301")
assert.eq(time.now(), start)  # none was retried
assert.eq(api.put("", "text", params = {"to": "/new", "status": 308}).json()["Body"], "text")
assert.eq(api.post(params = {"to": "/?status=301&to=/made", "status": 303}).json()["URI"], "/made")

--- a header's value may end like a file
assert.eq(http.get(home, headers = {"X-Key": "k\r\n"}).json()["Headers"]["X-Key"], ["k"])
assert.fails(lambda: http.get(home, headers = {"X-Key": "k\nX-Other: o"}), "invalid header field value")

--- TLS
assert.fails(http.client(secure).get, "unknown authority")
assert.fails(http.client(secure, ca = cert).get, "unknown authority")
assert.eq(http.client(secure, ca = "\ufeff" + ca.replace("\n", "\r\n")).get().json()["Peer"], "")
api = http.client(secure, ca = ca, cert = cert, key = key)
assert.matches(api.get().json()["Peer"], "^me@")
for to in [secure_other, secure_other + "?status=302&to=" + secure]:
    assert.eq(api.get(params = {"to": to, "status": 302}).json()["Peer"], "")
assert.fails(lambda: http.client(secure, ca = "ca.crt"), "ca: found no certificate")
assert.fails(lambda: http.client(secure, ca = ""), "ca is empty")
assert.fails(lambda: http.client(home, ca = ca), "ca needs a base_url that starts with https")
assert.fails(lambda: http.client(secure, cert = cert), "both cert and key")
assert.fails(lambda: http.client(secure, cert = ca, key = key), "cert and key: .*does not match")
line = str(key).split("\n")[1]
assert.true(line not in retry.do(lambda: int(line), 1).error)

--- retries
def outcome(method, codes, wait = None, **settings):
    start = time.now()
    result = getattr(http.client(home, **settings), "try_" + method)(params = {"codes": codes, "wait": wait, "id": uuid.v4()})
    return "%s after %s" % (result.value.status_code if result else "error", time.now() - start)

assert.eq(outcome("get", "429,429,200", 2), "200 after 4s")
assert.eq(outcome("get", "429,429,429,200", 2), "429 after 4s")
assert.eq(outcome("get", "429,200", 60), "429 after 0s")
assert.eq(outcome("get", "429,200", 60, max_wait = "1m"), "200 after 1m0s")
assert.eq(outcome("get", "503"), "503 after 1.75s")
assert.eq(outcome("get", "429,200", retries = 0), "429 after 0s")
assert.eq(outcome("put", "502,cut,504,200"), "200 after 1.75s")
assert.eq(outcome("get", "500,200"), "500 after 0s")
assert.eq([outcome("post", codes) for codes in ["429,200", "503,200", "cut,200"]], ["200 after 250ms", "503 after 0s", "error after 0s"])
assert.eq(http.client(home).post(params = {"to": "/?codes=429,200", "status": 303}).status_code, 429)  # the POST was made
assert.eq(http.client(home).post("/again?codes=429,200", "body").json()["Body"], "body")
assert.eq(http.get(home + "/plain?codes=429,200").status_code, 429)

--- raise_for_status
reply = http.get(home + "/a?codes=429&wait=60")
assert.eq([reply.retry_after, http.get(home).raise_for_status().retry_after], [time.duration("1m"), None])
assert.fails(reply.raise_for_status, home + ' answered 429 Too Many Requests: {"URI"')
assert.eq(reply.try_raise_for_status().reason, "TooManyRequests")
assert.eq(retry.do(reply.raise_for_status, 2).elapsed, time.duration("1m"))
assert.eq(retry.do(lambda: fail("busy", retry_after = "1h"), 2).elapsed, time.duration("1h"))
assert.fails(lambda: fail("busy", retry_after = 5), "retry_after: got int")

--- OAuth2
def client(secret = "s3cret+1", query = "", **more):
    return http.client(home, oauth2 = dict(token_url = other + "/token" + query, client_id = "me", client_secret = secret, **more))

def token(api, **params):
    return api.get(params = params).json()["Headers"].get("Authorization", [""])[0]

assert.eq([token(client()), token(client("s3cret+1\n"))], ["Bearer t0ken-1"] * 2)
time.sleep("9m")
assert.eq(token(client()), "Bearer t0ken-1")
time.sleep("45s")
assert.eq(token(client()), "Bearer t0ken-2")
assert.eq(token(client(), accept = "t0ken-3"), "Bearer t0ken-3")
refusal = client().get(params = {"accept": "none"}).try_raise_for_status()
assert.true(refusal.reason == "Unauthorized" and "Bearer ***" in refusal.error)
assert.eq(token(client()), "Bearer t0ken-4")
assert.eq(token(client("in-the-form", scopes = ["a", "b"], params = {"audience": "c"})), "Bearer t0ken-5a bc")
assert.eq(token(client(), to = other, status = 302), "")

start = time.now()
assert.eq([token(client(query = "?codes=429,200&wait=3")), time.now() - start], ["Bearer t0ken-6", time.duration("3s")])
limited = retry.do(client(query = "?codes=429&wait=60").post, 2)
assert.eq([limited.reason, limited.elapsed], ["TooManyRequests", time.duration("1m")])
assert.matches(client("wr0ng+pass").try_get().error, r"cannot get an OAuth2 token: .* answered 401 Unauthorized: refused \*\*\* in Basic \*\*\*$")
assert.fails(client(query = "?status=307&to=" + home + "/token").get, "must not get the client secret")
assert.fails(lambda: client(scope = "a"), r"oauth2: unknown keyword scope .*scopes")
assert.fails(lambda: http.client(home, oauth2 = {}), "oauth2: missing argument token_url")
