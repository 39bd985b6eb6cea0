# Copies each Secret labelled mirror=true into the namespaces labelled mirror-from=<its namespace>.
#
# kite repairs the copies, deletes them with their source, and never overwrites someone else's Secret.
# If your copies have the label examples.kite.test/source, read upgrade.star first.

def reconcile(secret):
    home = secret.metadata.namespace
    return [
        k8s.obj.secret(name = secret.metadata.name, namespace = target.metadata.name, type = secret.type, data = secret.data)
        for target in k8s.list("namespaces", labels = "mirror-from=" + home, watch = True)
        if target.metadata.name != home and not k8s.is_deleting(target)
    ]

def main():
    k8s.control(
        "secrets",
        reconcile = reconcile,
        labels = "mirror=true",
        children_anywhere = True,
        finalize_on_release = True,  # a source that loses its label loses its copies
    )
