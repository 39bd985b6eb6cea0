# Restarts the workloads labelled reload=true when a ConfigMap that their Pods use changes.
#
# Each workload carries the checksums that it last ran with, so a change made
# while this script is down still counts, and starting it restarts nothing.

SEEN = "examples.kite.test/config-checksums"

def config_maps(pod):
    """The names of the ConfigMaps that a pod spec mounts or reads variables from."""
    references = []
    for volume in pod.volumes or []:
        sources = volume.projected.sources or [] if volume.projected else [volume]
        references += [source.configMap for source in sources]
    for container in pod.containers + (pod.initContainers or []):
        references += [source.configMapRef for source in container.envFrom or []]
        references += [variable.valueFrom.configMapKeyRef for variable in container.env or [] if variable.valueFrom]
    return set([reference.name for reference in references if reference])

def checksum(name):
    # watch=True runs the handler again when this ConfigMap changes.
    config = k8s.get("configmap", name, watch = True, missing_ok = True)
    return config and hash.sha256(json.encode([config.data, config.binaryData]))[:16]

def reconcile(workload):
    seen = json.decode(workload.metadata.annotations.get(SEEN, "{}"))

    # While a ConfigMap is absent, new Pods could not start, so it counts as unchanged.
    now = {name: checksum(name) or seen.get(name) for name in config_maps(workload.spec.template.spec)}
    if now == seen:
        return
    changed = sorted([name for name in now if name in seen and seen[name] != now[name]])
    record = {"metadata": {"annotations": {SEEN: json.encode(now)}}}

    # One patch both records and restarts, so neither can happen without the other.
    k8s.patch(workload, record | {"spec": {"template": record}} if changed else record)
    if changed:
        k8s.event(workload, "ConfigChanged", "Restarting for a change in " + ", ".join(changed))

def main():
    for kind in ["deployments", "statefulsets", "daemonsets"]:
        k8s.control(kind, reconcile = reconcile, labels = "reload=true", block = False)
