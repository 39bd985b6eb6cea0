# Deletes objects once they are older than the duration in their annotation:
#
#   kubectl annotate job report examples.kite.test/ttl=7d
#   kite run ttl-reaper.star --var kinds='["jobs", "namespaces"]'

KINDS = var_list("kinds", ["configmaps", "jobs"])
TTL = "examples.kite.test/ttl"

def reconcile(obj):
    text = obj.metadata.annotations.get(TTL)
    if text == None or k8s.is_deleting(obj):
        return None
    ttl = time.try_duration(text)
    if not ttl or ttl.value.seconds <= 0:
        k8s.event(obj, "InvalidTTL", "%s is %r, want a duration such as 90m or 7d" % (TTL, text), type = "Warning")
        return None
    left = time.until(time.parse(obj.metadata.creationTimestamp) + ttl.value)
    if left.seconds > 0:
        return left  # runs again then

    # Given the object, delete spares another that has taken its name.
    if k8s.delete(obj, missing_ok = True):
        print("deleted %s %s after %s" % (obj.kind, obj.metadata.name, text))
    return None

def main():
    for kind in KINDS:
        k8s.control(kind, reconcile = reconcile, watch_fields = ["metadata.annotations." + TTL], block = False)
