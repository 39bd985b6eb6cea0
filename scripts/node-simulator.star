# Stands in for the nodes of the local cluster. No container runs: a Pod is just
# reported as running and ready. It gets no node, so deleting it takes no time.
#
# A Job's Pod then succeeds. The annotation kite/simulate, on the Pod or its
# template, asks for another state: pending, running, unready, succeeded or failed.

STATES = ["pending", "running", "unready", "succeeded", "failed"]
EXIT_CODES = {"succeeded": 0, "failed": 1}

def wanted_state(pod):
    state = pod.metadata.annotations.get("kite/simulate")
    if state == None:
        owners = [owner.kind for owner in pod.metadata.get("ownerReferences", [])]
        return "succeeded" if "Job" in owners else "running"
    if state not in STATES:
        fail("kite/simulate is %r, want one of %s" % (state, ", ".join(STATES)), retry = False)
    return state

def container_status(container, state, since):
    if state in EXIT_CODES:
        reason = "Completed" if state == "succeeded" else "Error"
        detail = {"terminated": {"exitCode": EXIT_CODES[state], "reason": reason, "startedAt": since, "finishedAt": since}}
    else:
        detail = {"running": {"startedAt": since}}
    return {
        "name": container.name,
        "image": container.image,
        "imageID": "",
        "ready": state == "running",
        "started": state not in EXIT_CODES,
        "restartCount": 0,
        "resources": container.resources or {},  # the server resizes only a Pod whose node reports them
        "state": detail,
    }

def condition(pod, type, holds, now):
    status = "True" if holds else "False"
    old = k8s.condition.get(pod, type)
    return {"type": type, "status": status, "lastTransitionTime": old.lastTransitionTime if old and old.status == status else now}

def pod_status(pod, state):
    now = time.format(time.now("UTC"))
    since = pod.status.startTime or now
    own = {"PodScheduled": True, "Initialized": True, "ContainersReady": state == "running", "Ready": state == "running"}
    others = [entry for entry in pod.status.get("conditions", []) if entry.type not in own]
    return {
        "phase": state.capitalize() if state in EXIT_CODES else "Running",
        "startTime": since,
        "conditions": others + [condition(pod, type, holds, now) for type, holds in own.items()],
        "containerStatuses": [container_status(container, state, since) for container in pod.spec.containers],
    }

def reconcile(pod):
    if k8s.is_deleting(pod):
        # A Pod that names a node waits for its kubelet to confirm the deletion.
        if pod.metadata.deletionGracePeriodSeconds:
            k8s.delete(pod, grace_period = "0s", missing_ok = True)
        return
    if pod.status.phase in ("Succeeded", "Failed") or pod.spec.schedulingGates:
        return
    state = wanted_state(pod)
    if state != "pending":
        result = k8s.try_status(pod, pod_status(pod, state))
        if not result and result.reason != "NotFound":
            fail(result.error)

k8s.control("pods", reconcile = reconcile, workers = 4, backoff = "200ms")
