# A later release of notes.star, whose v2 calls the text a body.

def upgrade(note):
    note.spec["body"] = note.spec.pop("text")
    return note

def downgrade(note):
    note.spec["text"] = note.spec.pop("body")
    return note

CRD = k8s.obj.crd(
    "shipping-test.test", "v2", "Note", "notes", spec = {"body": "string"},
    versions = {"v1": {"spec": {"text": "string"}, "upgrade": upgrade, "downgrade": downgrade}},
)

def main():
    k8s.apply(CRD)
    k8s.conversion(CRD)
