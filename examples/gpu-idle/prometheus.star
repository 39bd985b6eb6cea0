# Asks Prometheus how busy each pod's GPUs have been, and judges the answer.

# The second half leaves out a GPU that was not yet measured when the window began.
QUERY = "max by ({pod}, UUID) (max_over_time({series}[{window}s]) and {series} offset {window}s)"

def query_url(server, namespace, window, prefix = ""):
    series = 'DCGM_FI_DEV_GPU_UTIL{%snamespace="%s"}' % (prefix, namespace)
    query = QUERY.format(pod = prefix + "pod", series = series, window = max(1, int(window.seconds)))
    return server.rstrip("/") + "/api/v1/query?query=" + "".join([c if c.isalnum() else "%%%X" % ord(c) for c in query.elems()])

def peaks_by_pod(answer, prefix = ""):
    """Returns, by a pod's name, the highest utilization of each of its GPUs."""
    if answer.get("status") != "success" or answer.get("warnings"):
        fail("Prometheus gave no full answer: %s" % (answer.get("error") or answer.get("warnings")))
    peaks = {}
    for series in answer["data"]["result"]:
        peaks.setdefault(series["metric"].get(prefix + "pod"), []).append(float(series["value"][1]))
    return peaks

def is_idle(live, peaks, window, busy_percent):
    """Whether the pods have run through the window, with each GPU measured and none busy."""
    if not live.gpus or live.gaps or time.since(time.parse(live.since)) < window:
        return False
    measured = [peak for pod in live.pod_names for peak in peaks.get(pod, [])]
    return len(measured) >= live.gpus and all([peak < busy_percent for peak in measured])
