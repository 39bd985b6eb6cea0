# Serves the page in each Site: a ConfigMap, a Deployment, a Service and, given a host, an Ingress.

CRD = k8s.obj.crd(
    "examples.kite.test", "v1", "Site", "sites",
    spec = {
        "html": {"type": "string", "required": True},
        "replicas": {"type": "integer", "minimum": 0},
        "host": "string",
    },
    status = {"url": "string"},
    printer_columns = [{"name": "URL", "jsonPath": ".status.url"}],
)

def reconcile(site):
    name, host = site.metadata.name, site.spec.host
    page = k8s.obj.config_map(name = name, data = {"index.html": site.spec.html})
    children = [
        page,
        k8s.obj.deployment(
            name = name,
            replicas = site.spec.replicas,  # None leaves the number to an autoscaler
            volumes = [k8s.obj.volume(name = "page", config_map = page)],
            containers = [k8s.obj.container(
                name = "web",
                image = "nginx:alpine",
                volume_mounts = [k8s.obj.volume_mount(name = "page", mount_path = "/usr/share/nginx/html")],
            )],
        ),
        k8s.obj.service(name = name, ports = [k8s.obj.service_port(port = 80)]),
    ]
    if host:
        backend = {"service": {"name": name, "port": {"number": 80}}}
        path = k8s.obj.ingress_path(path = "/", path_type = "Prefix", backend = backend)
        children.append(k8s.obj.ingress(name = name, rules = [k8s.obj.ingress_rule(host = host, paths = [path])]))
    return {"children": children, "status": {"url": "http://" + (host or "%s.%s.svc" % (name, site.metadata.namespace))}}

def main():
    k8s.apply(CRD)
    k8s.control("sites.examples.kite.test", reconcile = reconcile, leader_election = True)
