# Keeps the Deployments that are labelled capped=true at or below a number of replicas.

LIMIT = var_int("limit", 3)

def reconcile(deployment):
    asked = deployment.spec.replicas
    if asked > LIMIT:
        k8s.patch(deployment, {"spec": {"replicas": LIMIT}})
        k8s.event(deployment, "DriftCorrected", "Lowered replicas from %d to %d" % (asked, LIMIT))
        print("%s: %d replicas lowered to %d" % (deployment.metadata.name, asked, LIMIT))

def main():
    k8s.control("deployments", reconcile = reconcile, labels = "capped=true")
