# Copies each Secret labelled mirror=true into the namespaces labelled mirror-from=<its namespace>.
#
# An owner reference cannot cross namespaces, so the copies are not children:
# they carry their source's UID, and finalize removes them.

SOURCE = "examples.kite.test/source"

def copies(secret, watch):
    return k8s.list("secrets", namespace = "*", labels = SOURCE + "=" + secret.metadata.uid, watch = watch)

def copy_of(secret, namespace):
    return k8s.obj.secret(
        name = secret.metadata.name,
        namespace = namespace,
        labels = {SOURCE: secret.metadata.uid},
        type = secret.type,
        data = secret.data,
    )

def reconcile(secret):
    home = secret.metadata.namespace
    wanted = [
        namespace.metadata.name
        for namespace in k8s.list("namespaces", labels = "mirror-from=" + home, watch = True)
        if namespace.metadata.name != home and not k8s.is_deleting(namespace)
    ]
    existing = {copy.metadata.namespace: copy for copy in copies(secret, watch = True)}
    for namespace, copy in existing.items():
        if namespace not in wanted:
            k8s.delete(copy, missing_ok = True)
        elif copy.data != secret.data:
            k8s.patch(copy, [{"op": "add", "path": "/data", "value": secret.data or {}}], type = "json")

    # Unlike apply, create never overwrites someone else's Secret of that name.
    results = [k8s.try_create(copy_of(secret, namespace)) for namespace in wanted if namespace not in existing]
    errors = [result.error for result in results if not result]
    if errors:
        fail("; ".join(errors))

def finalize(secret):
    for copy in copies(secret, watch = False):
        k8s.delete(copy, missing_ok = True)

def main():
    k8s.control(
        "secrets",
        reconcile = reconcile,
        labels = "mirror=true",
        finalize = finalize,
        finalizer = "examples.kite.test/mirror",
        finalize_on_release = True,
    )
