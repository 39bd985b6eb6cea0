def rename(old, new):
    def convert(obj):
        obj.spec[new] = obj.spec.pop(old, None)
        return obj

    return convert

def define(upgrade = rename("a", "c"), downgrade = rename("c", "a")):
    return k8s.obj.crd("example.com", "v3", "Site", "sites", spec = {"c": "string", "size": "integer", "extra": "string"}, versions = {
        "v1": {"spec": {"a": "string", "size": "integer"}, "upgrade": upgrade, "downgrade": downgrade},
        "v2": {"spec": {"b": "string", "size": "integer", "extra": "string"}, "upgrade": rename("b", "c"), "downgrade": rename("c", "b")},
    })

def site(version, **spec):
    return {"apiVersion": "example.com/" + version, "kind": "Site", "metadata": {"name": "web"}, "spec": spec}

def test_converts_by_way_of_the_main_version():
    big = 9007199254740993
    assert_equal(k8s.convert(define(), site("v1", a = "x", size = big), "v2"), site("v2", b = "x", size = big))
    assert_equal(k8s.convert(define(), site("v3", c = "x"), "example.com/v1"), site("v1", a = "x"))
    assert_equal(k8s.convert(define(), site("v1", a = "x"), "v1"), site("v1", a = "x"))

def test_what_is_absent_stays_absent():
    bare = {"apiVersion": "example.com/v1", "kind": "Site", "metadata": {"name": "web"}}
    assert_equal(k8s.convert(define(), bare, "v3"), bare | {"apiVersion": "example.com/v3"})

def renames_the_object(obj):
    obj.metadata.name = "other"
    return obj

def test_mistakes_of_a_function():
    for upgrade, want in [
        (lambda obj: None, "returned NoneType, want the whole object"),
        (lambda obj: obj.spec, "of another kind or none"),
        (renames_the_object, "renames_the_object: changed metadata.name"),
        (rename("a", "typo"), "v3 has no field spec.typo"),
        (rename("a", "size"), "spec.size of v3 is integer, not string"),
        (lambda obj: k8s.get("configmap", "a"), "cannot use the cluster"),
    ]:
        test.fails(lambda: k8s.convert(define(upgrade), site("v1", a = "x"), "v3"), want)

def test_mistakes_of_a_call():
    test.fails(lambda: k8s.convert(define(), site("v1"), "v9"), 'no version "v9", only example.com/v3')
    test.fails(lambda: k8s.convert(define(), site("v1") | {"kind": "Pod"}, "v3"), 'kind is "Pod", want Site')
    test.fails(lambda: k8s.convert(define().to_dict(), site("v1"), "v3"), "want a result of k8s.obj.crd")
    test.fails(lambda: k8s.conversion(k8s.obj.crd("example.com", "v1", "Site", "sites")), "nothing to serve")

def needs_its_field(obj):
    obj.spec["c"] = obj.spec.pop("a")
    return obj

def shouts(obj):
    obj.spec["c"] = obj.spec.pop("a", "").upper() or None
    return obj

def forgets_extra(obj):
    obj.spec.pop("extra", None)
    return rename("c", "a")(obj)

def test_round_trips():
    test.round_trip(define(), [site("v1", a = "x", size = 1), site("v2", b = "x"), k8s.yaml(site("v3", c = "x"))])
    for crd, samples, want in [
        (define(), site("v3", extra = "x"), "sample 1 (web): to v1: v1 has no field spec.extra"),
        (define(downgrade = forgets_extra), site("v3", extra = "x"), "from v3 to v1 and back, spec.extra is lost"),
        (define(shouts), [site("v1"), site("v1", a = "x")], 'sample 2 (web): from v1 to v3 and back, spec.a changes from "x" to "X"'),
        (define(needs_its_field), site("v1", a = "x"), "to v3 without spec, as the server may ask during an apply"),
        (define(needs_its_field), site("v1", a = "x"), "convert_test.star:"),
        (define(), site("v1", c = "x"), "v1 has no field spec.c"),
        (define(), [], "there are no samples"),
    ]:
        test.fails(lambda: test.round_trip(crd, samples), want)

def keeps_extra(obj):
    extra = obj.spec.pop("extra", None)
    if extra != None:
        obj.metadata.annotations["example.com/extra"] = extra
    return rename("c", "a")(obj)

def restores_extra(obj):
    obj.spec["extra"] = obj.metadata.annotations.pop("example.com/extra", None)
    return rename("a", "c")(obj)

def test_an_annotation_carries_a_field_through():
    test.round_trip(define(restores_extra, keeps_extra), [site("v3", c = "x", extra = "y"), site("v1", a = "x")])
