o = k8s.obj
web = o.container(
    name = "web",
    image = "nginx",
    ports = [o.container_port(name = "http", container_port = 80)],
    env = [o.env_var(name = "NODE", value_from = {"fieldRef": {"fieldPath": "spec.nodeName"}})],
    env_from = [o.env_from(config_map_ref = "settings")],
    resources = o.resource_requirements(requests = {"cpu": 0.5}, limits = {"memory": k8s.quantity("1Gi") / 2}),
    readiness_probe = o.probe(http_get = {"path": "/", "port": "http"}),
    security_context = o.security_context(read_only_root = True),
    volume_mounts = [o.volume_mount(name = "scratch", mount_path = "/tmp")],
)
claim = o.persistent_volume_claim(name = "data", storage = "1Gi", access_modes = ["ReadWriteOnce"])
pod = dict(
    name = "a",
    labels = {"tier": "front"},
    containers = [web],
    volumes = [o.volume(name = "scratch", empty_dir = True), o.volume(name = "cache", ephemeral = claim)],
    tolerations = [o.toleration(key = "k", value = "v", effect = "NoSchedule")],
    security_context = o.security_context(fs_group = 1),
    affinity = o.affinity(),
    service_account = "default",
)
backend = {"service": {"name": "a", "port": {"number": 80}}}
rules = [o.policy_rule(api_groups = [""], resources = ["pods"], verbs = ["get"])]
subjects = [o.subject(kind = "ServiceAccount", name = "a", namespace = "a")]
devices = o.resource_claim(name = "a", device_class = "gpu", count = 2)
pods = {"resourceRules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}]}
webhooks = [{"name": "a.example.com", "clientConfig": {"service": {"name": "a", "namespace": "a"}}, "sideEffects": "None", "admissionReviewVersions": ["v1"]}]

[emit(resource) for resource in [
    o.pod(**pod),
    o.deployment(**pod),
    o.stateful_set(service_name = "a", volume_claim_templates = [claim], **pod),
    o.daemon_set(**pod),
    o.job(**pod),
    o.cron_job(schedule = "@daily", **pod),
    o.service(name = "a", ports = [o.service_port(port = 80, target_port = "http")]),
    o.ingress(name = "a", rules = [o.ingress_rule(host = "a.example.com", paths = [o.ingress_path(path = "/", backend = backend)])]),
    o.network_policy(name = "a", pod_selector = {}, ingress = [{"from": [{"podSelector": {}}]}]),
    o.config_map(name = "a", data = {"k": "v"}, binary_data = {"b": "AAE="}),
    o.secret(name = "a", string_data = {"k": "v"}),
    o.namespace(name = "a"),
    o.service_account(name = "a", automount_service_account_token = False),
    claim,
    o.persistent_volume(name = "a", storage = "1Gi", access_modes = ["ReadWriteOnce"], host_path = "/data"),
    o.storage_class(name = "a", provisioner = "example.com/p"),
    o.horizontal_pod_autoscaler(name = "a", scale_target_ref = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "a"}, max_replicas = 3),
    o.role(name = "a", rules = rules),
    o.cluster_role(name = "a", rules = rules),
    o.role_binding(name = "a", role_ref = o.role_ref(name = "a"), subjects = subjects),
    o.cluster_role_binding(name = "a", role_ref = o.role_ref(name = "a", kind = "ClusterRole"), subjects = subjects),
    o.pdb(name = "a", min_available = "50%", selector = {"matchLabels": {"app": "a"}}),
    o.quota(name = "a", hard = {"pods": 3}),
    o.limit_range(name = "a", limits = [o.limit_range_item(type = "Container", max = {"cpu": "2"})]),
    o.pc(name = "a", value = 10),
    o.device_class(name = "a", selectors = [{"cel": {"expression": "true"}}]),
    devices,
    o.resource_claim_template(name = "a", spec = devices),
    o.resource_slice(name = "a", node_name = "n", driver = "example.com", pool = {"name": "p", "generation": 1, "resourceSliceCount": 1}),
    o.vap(name = "a", match_constraints = pods, validations = [{"expression": "true"}]),
    o.map(name = "a", match_constraints = pods, mutations = [{"patchType": "JSONPatch", "jsonPatch": {"expression": "[JSONPatch{op: 'remove', path: '/spec/hostname'}]"}}]),
    o.vap_binding(name = "a", policy_name = "a"),
    o.map_binding(name = "a", policy_name = "a"),
    o.validating_webhook_config(name = "a", webhooks = webhooks),
    o.mutating_webhook_config(name = "a", webhooks = webhooks),
    o.crd("example.com", "v1", "Bare", "bares"),
]]
