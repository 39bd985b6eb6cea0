# released.yaml is what f29d82f generates for this script, with
# --image kite -n shipping-test --watch-namespace shipping-test.

FIELDS = ["text"]

CRD = k8s.obj.crd("shipping-test.test", "v1", "Note", "notes", spec = {name: "string" for name in FIELDS}, status = {"seen": "string"})

def reconcile(note):
    return {"status": {"seen": " ".join([note.spec.get(name, "") for name in FIELDS])}}

def main():
    k8s.apply(CRD)
    k8s.control("notes.shipping-test.test", reconcile = reconcile, leader_election = True, health_port = 8081)
