# Keeps a ConfigMap in each cluster that a FleetConfig names. It needs --allow-net.
#
# A cluster is named by a Secret beside the FleetConfig, with a kubeconfig under the key "kubeconfig".

CRD = k8s.obj.crd(
    "examples.kite.test", "v1", "FleetConfig", "fleetconfigs",
    spec = {
        "clusters": {"type": "array", "items": {"type": "string"}, "default": []},
        "namespace": {"type": "string", "default": "default"},
        "data": {"type": "object", "additionalProperties": {"type": "string"}},
    },
)

def connect(name, namespace):
    # The watch runs the handler again when the credentials are rotated.
    secret = k8s.get("secret", name, watch = True)
    return k8s.config(kubeconfig_data = k8s.secret_text(secret, "kubeconfig"), namespace = namespace)

def reconcile(config):
    settings = k8s.obj.config_map(name = config.metadata.name, data = config.spec.data)
    return [k8s.child(settings, cluster = connect(name, config.spec.namespace)) for name in config.spec.clusters]

def main():
    k8s.apply(CRD)
    k8s.control("fleetconfigs.examples.kite.test", reconcile = reconcile, children_anywhere = True, prune_limit = 20)
