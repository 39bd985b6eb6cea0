# Gives each new workload to another scheduler, unless it names one itself.
# Karta finds the pod templates, so nothing here depends on a workload's kind:
#
#   kite kube gen-webhook-artifacts --webhook scheduler-webhook.star --image IMAGE -n scheduling \
#     --rule "group=batch resource=jobs,cronjobs operations=CREATE" \
#     --rule "group=ray.io resource=rayjobs operations=CREATE" --var scheduler=batch-scheduler

SCHEDULER = var_str("scheduler", "batch-scheduler")

def mutate(obj, request):
    # A Job's or a Pod's scheduler cannot change later.
    if request.operation != "CREATE":
        return obj
    workload = karta.try_workload(obj)
    if not workload:
        request.warn("the scheduler was not set: " + workload.error)
        return obj
    for component in workload.value.components:
        for instance in component.instances:
            if instance.template == None:
                continue
            if not instance.writable("spec.schedulerName"):
                request.warn("the scheduler of %s was not set: its definition has no place for one" % component.name)
            elif instance.template.setdefault("spec", {}).get("schedulerName") in [None, "default-scheduler"]:
                instance.template["spec"]["schedulerName"] = SCHEDULER
    return workload.value.object

def main():
    k8s.webhook("/mutate", mutate = mutate, workers = 4, tls_cert = "tls.crt", tls_key = "tls.key")
