# Runs PostgreSQL for each Database. The password is generated once, and each
# schema version is migrated once, after the server is ready.

CRD = k8s.obj.crd(
    "examples.kite.test", "v1", "Database", "databases",
    spec = {
        "image": {"type": "string", "default": "postgres:17"},
        "storage": {"type": "string", "default": "1Gi", "x-kubernetes-validations": [{"rule": "self == oldSelf"}]},
        "schemaVersion": {"type": "integer", "required": True, "minimum": 1},
        "migration": {"type": "string", "required": True, "description": "SQL that leads to schemaVersion"},
    },
)

def password_in(variable, name):
    return k8s.obj.env_var(name = variable, value_from = {"secretKeyRef": {"name": name, "key": "password"}})

def server(name, spec):
    return k8s.obj.stateful_set(
        name = name,
        service_name = name,
        replicas = 1,
        containers = [k8s.obj.container(
            name = "postgres",
            image = spec.image,
            env = [password_in("POSTGRES_PASSWORD", name)],
            readiness_probe = k8s.obj.probe(exec = {"command": ["pg_isready", "-h", "127.0.0.1"]}),
            volume_mounts = [k8s.obj.volume_mount(name = "data", mount_path = "/var/lib/postgresql/data", sub_path = "data")],
        )],
        volume_claim_templates = [
            k8s.obj.persistent_volume_claim(name = "data", storage = spec.storage, access_modes = ["ReadWriteOnce"]),
        ],
    )

def migration(name, spec):
    return k8s.obj.job(
        name = "%s-migrate-%d" % (name, spec.schemaVersion),
        containers = [k8s.obj.container(
            name = "psql",
            image = spec.image,
            # Kubernetes expands $(NAME) in a command, and reads $$ as one $.
            command = ["psql", "-h", name, "-U", "postgres", "-c", spec.migration.replace("$", "$$")],
            env = [password_in("PGPASSWORD", name)],
        )],
    )

def reconcile(db):
    name = db.metadata.name
    serving = any([k8s.ready(observed) for observed in k8s.children(db, "statefulsets")])
    return [
        # The volume outlives the Database, so its password does too.
        k8s.child(k8s.obj.secret(name = name, string_data = {"password": random.token(32)}), update = "never", keep = True),
        k8s.obj.service(name = name, ports = [k8s.obj.service_port(port = 5432)]),
        server(name, db.spec),
        k8s.child(migration(name, db.spec), update = "never", when = serving),
    ]

def main():
    k8s.apply(CRD)
    k8s.control("databases.examples.kite.test", reconcile = reconcile)
