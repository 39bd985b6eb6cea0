test.cluster()

load("./dns-records.star", "CRD", "finalize", "reconcile")

URL = "https://dns.example.com"
PAGE = URL + "/v1/records?owner=web/shop"

def start():
    login = k8s.obj.secret(name = "dns-provider", string_data = {"url": URL, "client-id": "kite", "client-secret": "open-sesame"})
    provider = test.http()
    provider.reply("POST", URL + "/oauth/token", {"access_token": "token-1", "expires_in": 3600})
    test.set_time("2030-01-01T00:00:00Z")
    obj = yaml.decode(fs.read_text("sample.yaml"))
    obj["metadata"]["namespace"] = "web"
    return test.cluster([CRD, login]), provider, obj

def record(id, value):
    return {"id": id, "name": "shop.example.com", "type": "A", "value": value}

def writes(provider):
    return [(r.method, r.json["value"] if r.json else r.url) for r in provider.requests() if r.method != "GET" and "/v1/" in r.url]

def test_reads_every_page_and_adds_before_it_removes():
    cluster, provider, obj = start()
    provider.reply("GET", PAGE, {"records": [record("a", "192.0.2.1"), record("b/1", "192.0.2.9")], "next": "c&d"})
    provider.reply("GET", PAGE + "&cursor=c%26d", {"records": [record("c", "192.0.2.2")]})
    provider.reply("POST", URL + "/v1/records", status = 201)
    provider.reply("DELETE", URL + "/v1/records/*", status = 204)
    assert_equal(cluster.reconcile(reconcile, obj).status, {"records": 3})
    assert_equal(writes(provider), [("POST", "192.0.2.3"), ("DELETE", URL + "/v1/records/b%2F1")])
    assert_equal(provider.requests()[-1].headers["authorization"], "Bearer token-1")

def test_waits_out_a_short_limit():
    cluster, provider, obj = start()
    provider.reply("GET", PAGE, status = 429, headers = {"Retry-After": "2"})
    provider.reply("GET", PAGE, {"records": [record("a", "192.0.2.1")]})
    provider.reply("DELETE", URL + "/v1/records/a", status = 204)
    cluster.finalize(finalize, obj)
    assert_equal(writes(provider), [("DELETE", URL + "/v1/records/a")])
    assert_equal(time.now(), time.parse("2030-01-01T00:00:02Z"))

def test_gives_its_worker_back_at_a_long_limit():
    cluster, provider, obj = start()
    provider.reply("GET", PAGE, status = 429, headers = {"Retry-After": "600"})
    test.fails(lambda: cluster.reconcile(reconcile, obj), "https://dns.example.com answered 429")
    assert_equal(time.now(), time.parse("2030-01-01T00:00:00Z"))
