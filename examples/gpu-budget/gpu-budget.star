# Keeps a namespace within the GPU budget in its label:
#
#   kubectl label namespace research example.com/gpu-budget=8
#   kite run gpu-budget.star --var kinds='["jobs", "jobsets", "rayjobs", "deployments"]'
#
# Workloads that do not fit are suspended until they do. Those that cannot be
# suspended count first, and get a warning if they alone exceed the budget.
# Nothing here depends on a workload's kind.

KINDS = var_list("kinds", ["jobs", "deployments", "statefulsets"])
BUDGET = "example.com/gpu-budget"

# Set on a workload: "held" while this script has it suspended, or "exceeded".
VERDICT = "example.com/gpu-verdict"

def gpus(w):
    return k8s.quantity(w.total_requests.get("nvidia.com/gpu", "0")).value

def verdict(w):
    return w.object.metadata.annotations.get(VERDICT)

def claimants(namespace):
    """The workloads that want GPUs now, without those that are part of another one."""
    objects = [obj for kind in KINDS for obj in k8s.list(kind, namespace = namespace, watch = True)]
    uids = set([obj.metadata.uid for obj in objects])
    found = []
    for obj in objects:
        if any([ref.uid in uids for ref in obj.metadata.ownerReferences or []]):
            continue
        w = karta.workload(obj)
        paused_by_user = w.suspended and verdict(w) != "held"
        if (gpus(w) or verdict(w)) and w.status not in ["Completed", "Failed"] and not paused_by_user:
            found.append(w)
    return found

def settle(w, new, reason, message):
    old = verdict(w)
    if new:
        w.object.metadata.annotations[VERDICT] = new
    else:
        w.object.metadata.annotations.pop(VERDICT, None)
    if w.save() and new != old:
        k8s.event(w.object, reason, message, type = "Warning" if new else "Normal")

def reconcile(event, namespace):
    # A namespace that loses its label arrives as DELETED, and has no limit any more.
    budget = float("inf") if event == "DELETED" else int(namespace.metadata.labels[BUDGET])
    workloads = claimants(namespace.metadata.name)

    fixed = [w for w in workloads if not w.suspendable]
    used = sum([gpus(w) for w in fixed])
    for w in fixed:
        if used > budget and gpus(w):
            settle(w, "exceeded", "OverGPUBudget", "Workloads that cannot be suspended request %d GPUs of %d" % (used, budget))
        else:
            settle(w, None, "WithinGPUBudget", "No longer over the GPU budget")

    # Admitted workloads keep their place; after them the oldest goes first.
    queue = [w for w in workloads if w.suspendable]
    for w in sorted(queue, key = lambda w: (verdict(w) == "held", w.object.metadata.creationTimestamp)):
        if used + gpus(w) <= budget or not gpus(w):
            used += gpus(w)
            w.resume()
            settle(w, None, "GPUsGranted", "Resumed with %d GPUs" % gpus(w))
        else:
            w.suspend()
            settle(w, "held", "WaitingForGPUs", "Suspended: needs %d GPUs, and %d of %d are taken" % (gpus(w), used, budget))

k8s.control("namespaces", labels = BUDGET, reconcile = reconcile)
