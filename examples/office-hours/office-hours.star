# Suspends a namespace's workloads of any kind outside office hours, and reports on them each night:
#
#   kubectl label namespace dev example.com/office-hours=true
#   kubectl annotate namespace dev example.com/timezone=Asia/Tokyo example.com/closes="0 21 * * *"

PREFIX = "example.com/"
SELECTOR = var_str("selector", PREFIX + "office-hours=true")
ASLEEP = PREFIX + "asleep"  # on the workloads that this script has suspended
ZONE = var_str("timezone", "Europe/Berlin")

def next_time(namespace, setting, default, now):
    own = namespace.metadata.annotations
    return time.cron(own.get(PREFIX + setting, default), timezone = own.get(PREFIX + "timezone", ZONE)).next(now)

def reconcile(event, namespace):
    now = time.now()
    opens = next_time(namespace, "opens", "0 8 * * MON-FRI", now)
    closes = next_time(namespace, "closes", "0 19 * * MON-FRI", now)
    is_open = closes < opens or event == "DELETED"  # a namespace that loses its label wakes up
    errors = []
    for w in karta.list(namespace = namespace.metadata.name, scale_to_zero = True, watch = True):
        if is_open and w.object.metadata.annotations.pop(ASLEEP, None):
            w.resume()
        elif not is_open and w.suspendable and not w.suspended and w.status not in ["Completed", "Failed"]:
            w.suspend()
            w.object.metadata.annotations[ASLEEP] = "true"
        errors.append(w.try_save().error)  # one that is refused holds up no other
    if any(errors):
        fail("; ".join([error for error in errors if error]))
    return time.until(min(opens, closes))

def report(due):
    data = {}
    for namespace in k8s.list("namespaces", labels = SELECTOR):
        workloads = karta.list(namespace = namespace.metadata.name, scale_to_zero = True)
        asleep = [w for w in workloads if ASLEEP in w.object.metadata.annotations]
        data[namespace.metadata.name] = "%d of %d workloads asleep" % (len(asleep), len(workloads))
    k8s.apply(k8s.obj.config_map(name = "office-hours-" + due.string("date"), data = data))
    print("reported on", due.string("date"))

k8s.control("namespaces", labels = SELECTOR, reconcile = reconcile, leader_election = True, health_port = var_int("health_port", 8081), block = False)
k8s.schedule(var_str("report", "30 2 * * *"), report, timezone = ZONE, catch_up = True)
