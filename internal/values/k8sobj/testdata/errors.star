--- a misspelt keyword
k8s.obj.deployment(name = "a", replica = 2)  ### k8s.obj.deployment: unknown keyword replica \(did you mean replicas\?\)

--- a keyword in camelCase
k8s.obj.container(name = "a", image = "i", workingDir = "/")  ### did you mean working_dir\?

--- a key in snake_case
k8s.obj.pod(name = "a", containers = [{"name": "a", "ports": [{"container_port": 80}]}])  ### containers\[0\].ports\[0\]: unknown field container_port \(did you mean containerPort\?\)

--- the line is that of the inner call
k8s.obj.deployment(
    name = "a",
    containers = [
        k8s.obj.container(name = "a", image = "i", env = [{"name": "PORT", "value": 80}]),  ### env\[0\].value: got int, want string
    ],
)

--- each sort of wrong value
o = k8s.obj
loop = []
loop.append(loop)
[assert.fails(call, pattern) for call, pattern in [
    (lambda: o.deployment(name = "a", replicas = "2"), "replicas: got string, want int"),
    (lambda: o.deployment(name = "a", replicas = 1.5), "replicas: got float, want int"),
    (lambda: o.deployment(name = "a", replicas = True), "replicas: got bool, want int"),
    (lambda: o.deployment(name = "a", replicas = 1 << 31), "does not fit in 32 bits"),
    (lambda: o.deployment(name = "a", replicas = float("inf")), "replicas: "),
    (lambda: o.deployment(name = "a", selector = {"app": "a"}), r"unknown field app \(want one of matchLabels, matchExpressions\)"),
    (lambda: o.deployment(name = "a", containers = o.container(name = "a", image = "i")), "got k8s.obj.container, want list"),
    (lambda: o.deployment(name = "a", containers = [], template = {}), "give template or containers, not both"),
    (lambda: o.deployment(name = "a", revision_history = 1, revision_history_limit = 2), "not both"),
    (lambda: o.service(name = "a", ports = [o.container_port(container_port = 80)]), r"ports\[0\]: unknown field containerPort"),
    (lambda: o.container(name = "a", image = "i", command = "ls -l"), "command: got string, want list"),
    (lambda: o.container(name = "a", image = "i", args = loop), r"args\[0\]: got list, want string"),
    (lambda: o.resource_requirements(limits = {"memory": "1GB"}), 'limits.memory: "1GB" is not a quantity'),
    (lambda: o.resource_requirements(limits = {"memory": "Gi"}), "is not a quantity"),
    (lambda: o.resource_requirements(limits = {"memory": "9Ei"}), "out of range"),
    (lambda: o.resource_requirements(limits = {"memory": "10E"}), "out of range"),
    (lambda: o.resource_requirements(limits = {"cpu": float("nan")}), "not a finite number"),
    (lambda: o.config_map(name = "a", data = {1: "a"}), "keys must be strings"),
    (lambda: o.config_map(name = "a", data = {"k": "é"[:1]}), "data.k: string is not valid UTF-8"),
    (lambda: o.config_map(name = "a", labels = {"on": True}), "labels.on: got bool, want string"),
    (lambda: o.secret(name = "a", data = {"k": "hunter2"}), r"^k8s.obj.secret: data.k: string is not base64; use base64.encode\(\)$"),
    (lambda: o.namespace(name = "a", namespace = "b"), "unknown keyword namespace"),
    (lambda: o.config_map(), "missing argument name"),
    (lambda: o.config_map(name = ""), "missing argument name"),
    (lambda: o.container(name = "a"), "missing argument image"),
    (lambda: o.cron_job(name = "a"), "missing argument schedule"),
    (lambda: o.config_map("settings"), "to give a name, write name="),
]]
assert.eq(o.deployment(name = "a", replicas = 6 / 2).replicas, 3)
