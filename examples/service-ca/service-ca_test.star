load("./service-ca.star", "HOME", "reconcile")

def stored(key):
    return k8s.secret_text(k8s.get("secret", "web-tls"), key)

def is_sound():
    cert = x509.parse(stored("tls.crt"))
    ca = k8s.secret_text(k8s.get("secret", "service-ca", namespace = HOME), "tls.crt")
    return cert.signed_by(ca) and cert.matches(stored("tls.key")) and stored("ca.crt") == ca

def test_follows_damage_a_new_ca_and_the_annotation():
    test.start("service-ca.star", rbac = True)
    k8s.apply(fs.read_text("sample.yaml"))
    test.eventually(is_sound)

    k8s.patch("secret", "web-tls", {"stringData": {"tls.key": "damaged"}})
    test.eventually(is_sound)

    k8s.delete("secret", "service-ca")
    test.eventually(is_sound)

    k8s.annotate("service", "web", {"examples.kite.test/tls-secret": None})
    assert_true(k8s.wait_for("secret", "web-tls", condition = "deleted").ready)

def test_keeps_the_key_until_a_third_of_the_time_is_left():
    cluster = test.cluster([fs.read_text("sample.yaml")])
    service = k8s.get("service", "web")

    def pass_at(now):
        test.set_time(now)
        [secret] = cluster.reconcile(reconcile, service).children
        k8s.apply(secret)
        return stored("tls.key")

    first = pass_at("2040-01-01T00:00:00Z")
    assert_equal(x509.parse(stored("tls.crt")).not_after, time.parse("2040-03-31T00:00:00Z"))
    assert_equal(pass_at("2040-02-29T23:59:59Z"), first)
    assert_true(pass_at("2040-03-01T00:00:00Z") != first)
    assert_true(is_sound())
