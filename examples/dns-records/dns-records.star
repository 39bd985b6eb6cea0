# Keeps each DNSRecord's values at a DNS provider, which calls /changed when someone edits them there.
# It needs --allow-net=HOST for the provider, and the Secret that sample.yaml describes.

KIND = "dnsrecords.examples.kite.test"
HOME = k8s.namespace_name()
CRD = k8s.obj.crd("examples.kite.test", "v1", "DNSRecord", "dnsrecords", spec = {
    "name": {"type": "string", "required": True},
    "type": {"type": "string", "default": "A"},
    "values": {"type": "array", "items": {"type": "string"}, "default": []},
})

def connect():
    secret = k8s.get("secret", "dns-provider", namespace = HOME)
    url, client_id, client_secret = [k8s.secret_text(secret, key) for key in ["url", "client-id", "client-secret"]]
    login = {"token_url": url + "/oauth/token", "client_id": client_id, "client_secret": client_secret}
    return http.client(url + "/v1", ca = k8s.secret_text(secret, "ca.crt", None), oauth2 = login)

def records_of(api, owner):
    records, cursor = [], None
    while True:
        page = api.get("/records", params = {"owner": owner, "cursor": cursor}).raise_for_status().json()
        records, cursor = records + page["records"], page.get("next")
        if not cursor:
            return records

def sync(obj, values):
    api, owner = connect(), obj.metadata.namespace + "/" + obj.metadata.name
    wanted = [(obj.spec.name, obj.spec.type, value) for value in set(values)]
    found = {r["id"]: (r["name"], r["type"], r["value"]) for r in records_of(api, owner)}
    for name, kind, value in [record for record in wanted if record not in found.values()]:
        api.post("/records", {"owner": owner, "name": name, "type": kind, "value": value}).raise_for_status()
    for id in [id for id in found if found[id] not in wanted]:  # last, so that the name keeps resolving
        api.delete("/records/" + http.escape(id)).raise_for_status()
    return len(wanted)

def reconcile(obj):
    return {"status": {"records": sync(obj, obj.spec["values"])}}

def finalize(obj):
    sync(obj, [])

def changed(request):
    namespace, name = request.json()["owner"].split("/")
    return {"woken": k8s.wake(KIND, name, namespace = namespace, missing_ok = True)}

def main():
    k8s.apply(CRD)
    k8s.receiver("/changed", changed, hmac_key = {"secret": "dns-provider", "key": "callback-key"}, block = False)
    k8s.control(KIND, reconcile = reconcile, finalize = finalize, poll = "1h", leader_election = True)
