# Suspends the workloads whose GPUs have all been idle for a while, by the figures
# that NVIDIA's DCGM exporter gives to Prometheus:
#
#   kubectl label namespace research example.com/suspend-idle=true
#   kite run gpu-idle.star --allow-net --var prometheus=http://prometheus.monitoring:9090
#
# "kite karta resume" brings a workload back. Annotate one with example.com/keep-running
# to exempt it. A GPU that Prometheus says nothing about counts as busy.
# Exempt what KEDA scales or Kueue admits, since they would start it again.

load("./prometheus.star", "is_idle", "peaks_by_pod", "query_url")

PROMETHEUS = var_str("prometheus")
WINDOW = time.duration(var_str("window", "30m"))
BUSY_PERCENT = var_int("busy_percent", 5)

# "exported_" if Prometheus scrapes the exporter without honor_labels.
LABEL_PREFIX = var_str("label_prefix", "")

def suspend(w, finding):
    """Returns why the workload could not be suspended, if so."""
    done = w.try_suspend() and w.try_save()
    if not done:
        return "%s: %s" % (w, done.error)
    k8s.event(w.object, "SuspendedWhileIdle", "Suspended: " + finding, type = "Warning")
    return None

def reconcile(event, namespace):
    if event == "DELETED":
        return
    name = namespace.metadata.name
    reply = http.get(query_url(PROMETHEUS, name, WINDOW, LABEL_PREFIX))
    if reply.status_code != 200:
        fail("Prometheus answered %s: %s" % (reply.status, reply.get_text()[:200]))
    peaks = peaks_by_pod(reply.json(), LABEL_PREFIX)

    refusals = []
    for w in karta.list(namespace = name, scale_to_zero = True):
        exempt = "example.com/keep-running" in w.object.metadata.annotations
        if exempt or not is_idle(w.live, peaks, WINDOW, BUSY_PERCENT) or w.suspended:
            continue
        finding = "its %d GPUs stayed below %d%% for %s" % (w.live.gpus, BUSY_PERCENT, WINDOW)
        if w.suspend_frees_pods:
            refusals.append(suspend(w, finding))
        else:
            reason = w.unsuspendable_reason or "suspending it would only stop its later runs"
            k8s.event(w.object, "IdleGPUs", "Left running, though %s: %s" % (finding, reason), type = "Warning")

    # One workload that cannot be written must not shield the others, so the pass fails last.
    if any(refusals):
        fail("; ".join([refusal for refusal in refusals if refusal]))

def main():
    if not PROMETHEUS:
        fail("give the address of Prometheus with --var prometheus=URL")
    k8s.control("namespaces", labels = "example.com/suspend-idle=true", reconcile = reconcile, poll = var_str("every", "1m"))
