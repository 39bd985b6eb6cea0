# Annotates workloads of any kind with their status and size, and labels their pod
# templates. "kite karta control" runs this script; docs/karta.md describes it.

KINDS = var_list("watch_gvk")
SELECTOR = var_str("selector")
EXPERIMENTAL = var_bool("experimental")

LABEL, MANAGER = "app.kubernetes.io/managed-by", "karta"

# Holds the state in which the label was refused. It is tried again in the next state.
REFUSED = "kite/label-refused"
REFUSALS = ["Invalid", "Forbidden", "BadRequest", "NotWritable"]

def group_and_kind(gvk):
    parts = gvk.split("/")
    return (parts[0] if len(parts) == 3 else "", parts[-1])

def part_of_watched(obj):
    """Whether obj's controller is of a watched kind, or of one that such a workload creates."""
    owners = [ref.apiVersion + "/" + ref.kind for ref in obj.metadata.ownerReferences or [] if ref.controller]
    if not owners:
        return False
    kinds = [group_and_kind(kind) for kind in KINDS]
    for d in karta.definitions(experimental = EXPERIMENTAL):
        if d.kind in KINDS:
            kinds += [group_and_kind(kind) for kind in d.child_kinds]
    return group_and_kind(owners[0]) in kinds

def annotated(obj):
    w = karta.workload(obj, experimental = EXPERIMENTAL)
    requests = w.requests
    summary = {
        "karta/replicas": str(w.replicas),
        "karta/cpu-request": requests.get("cpu", "0"),
        "karta/memory-request": requests.get("memory", "0"),
        "karta/gpu-request": requests.get("nvidia.com/gpu", "0"),
    }
    if w.status != "Undefined":
        summary["karta/status"] = w.status
    w.object.metadata.annotations.update(summary)
    return w

def save_labelled(obj, w):
    """Saves w with the label or, if that is refused, without. Returns the saved workload, or None."""
    state = w.status + ("/suspend" if w.suspended else "")
    unlabelled = [t for t in w.templates if not t.metadata or t.metadata.labels.get(LABEL) != MANAGER]
    if unlabelled and (obj.metadata.annotations.get(REFUSED) == state or part_of_watched(obj)):
        return w if w.save() else None

    w.object.metadata.annotations.pop(REFUSED, None)
    for template in unlabelled:
        template.setdefault("metadata", {}).setdefault("labels", {})[LABEL] = MANAGER
    saved = w.try_save()
    if saved.ok:
        if saved.value and unlabelled:
            k8s.event(obj, "PodTemplateLabeled", "Injected pod-template label %s=%s via Karta" % (LABEL, MANAGER))
        return w if saved.value else None
    if not unlabelled or saved.reason not in REFUSALS:
        fail(saved.error)

    w = annotated(obj)
    w.object.metadata.annotations[REFUSED] = state
    if not w.save():
        return None
    if REFUSED not in obj.metadata.annotations:
        k8s.event(obj, "PodTemplateNotLabeled", "Could not inject pod-template label: " + saved.error, type = "Warning")
    return w

def reconcile(obj):
    if k8s.is_deleting(obj):
        return
    before = obj.metadata.annotations.get("karta/status")
    saved = save_labelled(obj, annotated(obj))
    notes = saved.object.metadata.annotations if saved else {}
    if before and notes.get("karta/status", before) != before:
        figures = [notes["karta/" + key] for key in ["status", "replicas", "cpu-request", "memory-request", "gpu-request"]]
        k8s.event(obj, "StatusChanged", "Workload status changed: %s -> %s (replicas=%s cpu=%s memory=%s gpu=%s)" % tuple([before] + figures))

def main():
    if not KINDS:
        fail('no kinds to watch; pass --var watch_gvk=\'["apps/v1/Deployment"]\'')
    log.warn("labelling a pod template restarts its pods; narrow the scope with -n or --selector")
    for kind in KINDS:
        k8s.control(kind, reconcile = reconcile, labels = SELECTOR, generation_changed = False, block = False,
                    leader_election = var_bool("leader_election"))
