--- parts are flat, with their defaults written out
o = k8s.obj
backend = {"service": {"name": "web", "port": {"number": 80}}}
path = {"path": "/", "pathType": "Prefix", "backend": backend}
[assert.eq(part.to_dict(), want) for part, want in [
    (o.container(name = "a", image = "i", claims = [{"name": "g"}]), {"name": "a", "image": "i", "resources": {"claims": [{"name": "g"}]}}),
    (o.container_port(container_port = 80), {"containerPort": 80, "protocol": "TCP"}),
    (o.service_port(port = 80, target_port = "http"), {"port": 80, "targetPort": "http", "protocol": "TCP"}),
    (o.env_var(name = "A", value = ""), {"name": "A", "value": ""}),
    (o.env_from(secret_ref = "s", prefix = "P"), {"secretRef": {"name": "s"}, "prefix": "P"}),
    (o.resource_requirements(requests = {"cpu": 0.5, "memory": k8s.quantity("1024Mi")}), {"requests": {"cpu": 0.5, "memory": "1Gi"}}),
    (o.probe(exec = {"command": ["true"]}), {"exec": {"command": ["true"]}, "periodSeconds": 10, "timeoutSeconds": 1, "successThreshold": 1, "failureThreshold": 3}),
    (o.volume_mount(name = "a", mount_path = "/a", read_only = False), {"name": "a", "mountPath": "/a", "readOnly": False}),
    (o.pod_spec(containers = []), {"containers": [], "restartPolicy": "Always"}),
    (o.pod_template(labels = {"a": "b"}, containers = []), {"metadata": {"labels": {"a": "b"}}, "spec": {"containers": []}}),
    (o.ingress_path(path = "/", backend = backend), path),
    (o.ingress_rule(host = "h", paths = [path]), {"host": "h", "http": {"paths": [path]}}),
    (o.ingress_rule(paths = {"paths": [path]}), {"http": {"paths": [path]}}),
    (o.toleration(key = "k", value = "v"), {"key": "k", "value": "v", "operator": "Equal"}),
    (o.affinity(pod_anti_affinity = {}), {"podAntiAffinity": {}}),
    (o.policy_rule(api_groups = [""], resources = ("pods",), verbs = ["get"]), {"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}),
    (o.policy_rule(non_resource_urls = ["/metrics"], verbs = ["get"]), {"nonResourceURLs": ["/metrics"], "verbs": ["get"]}),
    (o.subject(kind = "Group", name = "g"), {"kind": "Group", "name": "g"}),
    (o.security_context(read_only_root = True, apparmor_profile = {"type": "Unconfined"}), {"readOnlyRootFilesystem": True, "appArmorProfile": {"type": "Unconfined"}}),
    (o.role_ref(name = "r"), {"name": "r", "kind": "Role", "apiGroup": "rbac.authorization.k8s.io"}),
    (o.limit_range_item(type = "Container", default_request = {"cpu": 1}), {"type": "Container", "defaultRequest": {"cpu": 1}}),
]]

--- a volume takes names and objects
o = k8s.obj
claim = o.persistent_volume_claim(name = "c", storage = "1Gi")
[assert.eq(o.volume(name = "v", **source).to_dict(), {"name": "v"} | want) for source, want in [
    ({"config_map": "c"}, {"configMap": {"name": "c"}}),
    ({"config_map": o.config_map(name = "c")}, {"configMap": {"name": "c"}}),
    ({"secret": o.secret(name = "s").to_dict()}, {"secret": {"secretName": "s"}}),
    ({"secret": {"secretName": "s", "optional": True}}, {"secret": {"secretName": "s", "optional": True}}),
    ({"pvc": claim}, {"persistentVolumeClaim": {"claimName": "c"}}),
    ({"claim_name": "c"}, {"persistentVolumeClaim": {"claimName": "c"}}),
    ({"empty_dir": True}, {"emptyDir": {}}),
    ({"empty_dir": False}, {}),
    ({"host_path": "/a"}, {"hostPath": {"path": "/a"}}),
    ({"downward_api": {}}, {"downwardAPI": {}}),
    ({"ephemeral": claim}, {"ephemeral": {"volumeClaimTemplate": {"spec": claim.spec}}}),
    ({"ephemeral": claim.spec}, {"ephemeral": {"volumeClaimTemplate": {"spec": claim.spec}}}),
]]

--- a security context is checked where it is put
shared = k8s.obj.security_context(run_as_user = 1, fs_group = 2)
assert.eq(k8s.obj.pod_spec(containers = [], security_context = shared).security_context, {"runAsUser": 1, "fsGroup": 2})
k8s.obj.container(name = "a", image = "i", security_context = shared)  ### security_context: unknown field fsGroup

--- None leaves out a field, a key or an object in a list
built = k8s.obj.container(name = "a", image = "i", command = None, env = [None, {"name": "A", "value": None}])
assert.eq(built.to_dict(), {"name": "a", "image": "i", "env": [{"name": "A"}]})
k8s.obj.container(name = "a", image = "i", args = ["--port", None])  ### args\[1\]: got NoneType, want string
