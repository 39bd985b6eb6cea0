# Upgrades from the mirror that labelled its copies examples.kite.test/source and held their sources with a finalizer.
#
#   1. Stop the old mirror.
#   2. kite run upgrade.star
#   3. Start secret-mirror.star, which makes the copies again.
#
# The copies are missing between steps 2 and 3: running Pods keep their values, and new ones wait. They are
# not taken over in place, because a key that the old mirror wrote would stay when the source drops it.
# Without step 2, each old copy gives a ChildConflict event, and a deleted source never goes.

SOURCE = "examples.kite.test/source"
FINALIZER = "examples.kite.test/mirror"

def main():
    for secret in k8s.list("secrets", namespace = var_str("sources", "*")):
        if FINALIZER not in (secret.metadata.finalizers or []):
            continue
        for copy in k8s.list("secrets", namespace = "*", labels = SOURCE + "=" + secret.metadata.uid):
            k8s.delete(copy, missing_ok = True)
        k8s.annotate(secret, {"kite/finalizer.secret-mirror": None})
        k8s.finalizer.remove(secret, FINALIZER)
