def new_namespace(labels):
    name = k8s.create(k8s.obj.namespace(generate_name = "mirror-", labels = labels)).metadata.name
    defer(lambda: k8s.delete("namespace", name))
    return name

def expect_password(namespace, want):
    def check():
        copy = k8s.get("secret", "registry-login", namespace = namespace, missing_ok = True)
        assert_equal(copy and copy.data.password, want and base64.encode(want))

    test.eventually(check)

def test_mirrors_and_cleans_up():
    subscribed = {"mirror-from": k8s.namespace_name()}
    first, late, taken = new_namespace(subscribed), new_namespace({}), new_namespace(subscribed)
    k8s.create(k8s.obj.secret(name = "registry-login", namespace = taken, string_data = {"password": "theirs"}))
    test.start("secret-mirror.star")
    source = k8s.apply(fs.read_text("sample.yaml"))
    expect_password(first, "example")

    k8s.label("namespace", late, subscribed)
    expect_password(late, "example")
    k8s.patch(source, {"stringData": {"password": "rotated"}})
    expect_password(first, "rotated")
    k8s.delete("secret", "registry-login", namespace = first)
    expect_password(first, "rotated")
    k8s.label("namespace", late, {"mirror-from": None})
    expect_password(late, None)

    k8s.label(source, {"mirror": None})
    expect_password(first, None)
    test.eventually(lambda: not k8s.get("secret", "registry-login").metadata.finalizers)
    expect_password(taken, "theirs")
