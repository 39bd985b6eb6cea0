# Gives each annotated Service a certificate, in the Secret that the annotation names, and renews it
# when a third of its time is left. The CA is the Secret service-ca in kite's namespace: yours, or a new one.
#
#   kubectl annotate service web examples.kite.test/tls-secret=web-tls

WANTS = "examples.kite.test/tls-secret"
LIFETIME = time.duration(var_str("lifetime", "90d"))
HOME = k8s.namespace_name()

def tls_secret(name, data):
    return k8s.obj.secret(name = name, type = "kubernetes.io/tls", string_data = data)

def pair(secret):
    return [k8s.secret_text(secret, key, "") if secret else "" for key in ["tls.crt", "tls.key"]]

def authority():
    secret = k8s.get("secret", "service-ca", namespace = HOME, missing_ok = True, watch = True)
    if not secret:
        key = x509.key()
        secret = k8s.create(tls_secret("service-ca", {"tls.crt": x509.ca(key, "service-ca"), "tls.key": key}), namespace = HOME)
    return pair(secret)

def until_renewal(cert):
    return time.until(cert.not_after) - LIFETIME / 3

def is_good(pem, key, ca, names):
    cert = x509.try_parse(pem).value
    return cert and cert.signed_by(ca) and cert.try_matches(key).value and cert.dns_names == names and until_renewal(cert).seconds > 0

def reconcile(service):
    name = service.metadata.annotations.get(WANTS)
    if not name:
        return []
    host = "%s.%s.svc" % (service.metadata.name, service.metadata.namespace)
    names = [host, host + ".cluster.local"]
    ca, ca_key = authority()
    pem, key = pair(k8s.get("secret", name, namespace = service.metadata.namespace, missing_ok = True))
    if not is_good(pem, key, ca, names):
        key = x509.key()
        pem = x509.sign(key, ca, ca_key, dns_names = names, valid_for = LIFETIME)
    secret = tls_secret(name, {"tls.crt": pem, "tls.key": key, "ca.crt": ca})
    return {"children": [secret], "requeue": max(until_renewal(x509.parse(pem)), time.duration("1s"))}

def main():
    k8s.control("services", reconcile = reconcile, labels = var_str("selector", ""), watch_fields = ["metadata.annotations." + WANTS])
