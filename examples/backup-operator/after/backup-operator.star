# The release after ../backup-operator.star: v1alpha1 is retired, so there is nothing to convert.

REQUIRED_TEXT = {"type": "string", "required": True}

CRD = k8s.obj.crd(
    "examples.kite.test", "v1", "Backup", "backups",
    spec = {"schedule": REQUIRED_TEXT, "target": REQUIRED_TEXT},
    status = {"cronJob": "string"},
)

def reconcile(backup):
    name = backup.metadata.name
    container = k8s.obj.container(name = "backup", image = "restic/restic", args = ["backup", backup.spec.target])
    job = k8s.obj.cron_job(name = name, schedule = backup.spec.schedule, containers = [container])
    return {"children": [job], "status": {"cronJob": name}}

def main():
    k8s.apply(CRD)
    k8s.control("examples.kite.test/v1/Backup", reconcile = reconcile, leader_election = True)
