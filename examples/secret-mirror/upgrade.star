# Upgrades from the mirror that labelled its copies examples.kite.test/source and held their sources with a finalizer.
#
#   1. Replace the old mirror with secret-mirror.star. It reports each old copy as a ChildConflict, and leaves it alone.
#   2. kite run upgrade.star
#
# The copies become children in place, so none is ever missing. Until step 2 they are not updated, and a
# deleted source does not go. If step 2 is interrupted, run it again.

CONTROLLER = "secret-mirror"
SOURCE = "examples.kite.test/source"
FINALIZER = "examples.kite.test/mirror"

def fields(keys):
    return {"f:" + key: {} for key in keys}

def hand_over(copy, secret):
    labels = {"kite/controller": CONTROLLER, "kite/parent-uid": secret.metadata.uid}
    parent = {"kite/parent": "secrets/%s/%s" % (secret.metadata.namespace, secret.metadata.name)}

    # What the old mirror wrote goes on record as applied. Otherwise a key that the source drops would stay.
    k8s.patch(copy, {"metadata": {"managedFields": [{
        "manager": "starkite",
        "operation": "Apply",
        "apiVersion": "v1",
        "fieldsType": "FieldsV1",
        "fieldsV1": {"f:data": fields(copy.data or {}), "f:metadata": {"f:labels": fields([SOURCE])}},
    }]}})

    # This apply marks it as the source's child. It drops the old label, so a second run passes the copy by.
    name, namespace = copy.metadata.name, copy.metadata.namespace
    k8s.apply(k8s.obj.secret(name = name, namespace = namespace, labels = labels, annotations = parent, type = copy.type, data = copy.data))

def main():
    for secret in k8s.list("secrets", namespace = var_str("sources", "*")):
        if FINALIZER not in (secret.metadata.finalizers or []):
            continue
        mirrored = (secret.metadata.labels or {}).get("mirror") == "true" and not k8s.is_deleting(secret)
        for copy in k8s.list("secrets", namespace = "*", labels = SOURCE + "=" + secret.metadata.uid):
            if mirrored:
                hand_over(copy, secret)
            else:
                k8s.delete(copy, missing_ok = True)
        k8s.annotate(secret, {"kite/finalizer." + CONTROLLER: None})
        k8s.finalizer.remove(secret, FINALIZER)
