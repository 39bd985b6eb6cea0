# Runs each Backup as a CronJob. In this release the API moves from v1alpha1 to v1, where spec.cron is
# called spec.schedule. before/ has the release with only v1alpha1, and after/ the one with only v1.

def upgrade(backup):
    backup.spec["schedule"] = backup.spec.pop("cron", None)
    return backup

def downgrade(backup):
    backup.spec["cron"] = backup.spec.pop("schedule", None)
    return backup

REQUIRED_TEXT = {"type": "string", "required": True}

CRD = k8s.obj.crd(
    "examples.kite.test", "v1", "Backup", "backups",
    spec = {"schedule": REQUIRED_TEXT, "target": REQUIRED_TEXT},
    status = {"cronJob": "string"},
    versions = {"v1alpha1": {
        "spec": {"cron": REQUIRED_TEXT, "target": REQUIRED_TEXT},
        "upgrade": upgrade,
        "downgrade": downgrade,
        "deprecated": "use examples.kite.test/v1, where spec.cron is spec.schedule",
        "served": var_bool("serve_v1alpha1", True),
    }},
)

def reconcile(backup):
    name = backup.metadata.name
    container = k8s.obj.container(name = "backup", image = "restic/restic", args = ["backup", backup.spec.target])
    job = k8s.obj.cron_job(name = name, schedule = backup.spec.schedule, containers = [container])
    return {"children": [job], "status": {"cronJob": name}}

def main():
    k8s.apply(CRD)
    k8s.conversion(CRD, block = False)
    k8s.control("examples.kite.test/v1/Backup", reconcile = reconcile, leader_election = True)
