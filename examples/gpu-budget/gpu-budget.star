# Keeps a namespace within the GPU budget in its label:
#
#   kubectl label namespace research example.com/gpu-budget=8
#   kite run gpu-budget.star
#
# Workloads that do not fit are suspended until they do. Those that cannot be
# suspended count first, and get a warning if they alone exceed the budget.
# With --var scale_to_zero=true, Deployments and the like wait their turn too.
# Nothing here depends on a workload's kind.
#
# To keep a waiting workload suspended, remove its annotation example.com/gpu-verdict.
# Do not label a namespace whose workloads Kueue admits: the two would undo each other.

SCALE_TO_ZERO = var_bool("scale_to_zero", False)
BUDGET = "example.com/gpu-budget"
UNLIMITED = float("inf")

# Set on a workload: "granted", "held" while this script has it suspended, or "exceeded".
VERDICT = "example.com/gpu-verdict"

# Set beside "granted": how many GPUs the workload asked for then.
GRANT = "example.com/gpus-granted"

def verdict(w):
    return w.object.metadata.annotations.get(VERDICT)

def wants_gpus(w):
    paused_by_user = w.suspended and verdict(w) != "held"
    return w.gpus > 0 and w.status not in ["Completed", "Failed"] and not paused_by_user

def has_grown(w):
    granted = w.object.metadata.annotations.get(GRANT, "")
    return granted.isdigit() and w.gpus > int(granted)

def needs(w, claims):
    """Returns the workload's GPUs, without those of the shared claims that are counted already."""
    return w.gpus - sum([gpus for name, gpus in w.shared_claims.items() if name in claims])

def settle(w, new, reason = None, message = None):
    """Carries out a verdict, and returns the server's refusal, if any."""
    old = verdict(w)
    if new == "held":
        if not w.suspended:
            w.suspend()
    elif old == "held":
        # An earlier run may have scaled it to zero, whatever this one may do.
        w = karta.workload(w.object, scale_to_zero = True)
        w.resume()
    if new:
        w.object.metadata.annotations[VERDICT] = new
    elif old:
        w.object.metadata.annotations.pop(VERDICT)
    if new == "granted":
        w.object.metadata.annotations[GRANT] = str(w.gpus)
    elif GRANT in w.object.metadata.annotations:
        w.object.metadata.annotations.pop(GRANT)
    saved = w.try_save()
    if not saved:
        return saved.error
    if reason and new != old:
        k8s.event(w.object, reason, message, type = "Warning" if new in ["held", "exceeded"] else "Normal")
    return None

def grant(w, budget):
    return settle(w, None if budget == UNLIMITED else "granted", "GPUsGranted", "May use %d GPUs" % w.gpus)

def hold(w, used, budget):
    return settle(w, "held", "WaitingForGPUs", "Suspended: needs %d GPUs, and %d of %d are taken" % (w.gpus, used, budget))

def reconcile(event, namespace):
    # A namespace that loses its label arrives as DELETED, and has no limit any more.
    budget = UNLIMITED if event == "DELETED" else int(namespace.metadata.labels[BUDGET])
    workloads = karta.list(namespace = namespace.metadata.name, watch = True, scale_to_zero = SCALE_TO_ZERO)

    fixed, granted, waiting, refusals = [], [], [], []

    # Pods can hold GPUs that no spec accounts for: the Jobs of a suspended CronJob, a rollout's extra pods.
    surplus = 0
    for w in sorted(workloads, key = lambda w: w.object.metadata.creationTimestamp):
        doubts = [w.error] if w.error else w.gaps + [gap for gap in w.live.gaps if gap not in w.gaps]
        if doubts and budget != UNLIMITED:
            k8s.event(w.object, "GPUCountUncertain", "Some GPUs may not be counted: " + "; ".join(doubts), type = "Warning")
        if w.error:
            surplus += w.live.gpus
        elif not wants_gpus(w):
            surplus += w.live.gpus
            refusals.append(settle(w, None))
        elif w.suspendable and verdict(w) != "granted":
            surplus += w.live.gpus if verdict(w) == "held" else 0
            waiting.append(w)
        else:
            surplus += max(0, w.live.gpus - w.gpus)
            (granted if w.suspendable else fixed).append(w)

    used, claims = 0, {}
    for w in fixed:
        used += needs(w, claims)
        claims.update(w.shared_claims)
    for w in fixed:
        if used > budget:
            refusals.append(settle(w, "exceeded", "OverGPUBudget", "Workloads that cannot be suspended request %d GPUs of %d" % (used, budget)))
        else:
            refusals.append(settle(w, None, "WithinGPUBudget", "No longer over the GPU budget"))

    # A workload that asks for more than it was granted must not push another out.
    for w in sorted(granted, key = has_grown):
        if used + needs(w, claims) <= budget:
            used += needs(w, claims)
            claims.update(w.shared_claims)
            refusals.append(grant(w, budget))
        else:
            refusals.append(hold(w, used, budget))
            surplus += min(w.live.gpus, w.gpus)

    # A surplus keeps others waiting, but takes nothing away that was granted.
    used += surplus
    for w in waiting:
        more = max(0, needs(w, claims) - w.live.gpus) if verdict(w) == "held" else needs(w, claims) + max(0, w.live.gpus - w.gpus)
        if used + more <= budget:
            used += more
            claims.update(w.shared_claims)
            refusals.append(grant(w, budget))
        else:
            refusals.append(hold(w, used, budget))

    # One workload that cannot be written must not let the others run free, so the pass fails last.
    if any(refusals):
        fail("; ".join([refusal for refusal in refusals if refusal]))

k8s.control("namespaces", labels = BUDGET, reconcile = reconcile)
