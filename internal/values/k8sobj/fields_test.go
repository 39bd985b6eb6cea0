package k8sobj

import (
	"encoding/json"
	"fmt"
	"reflect"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"kite/internal/testing/scripttest"
)

// samples stand in for the types that have their own JSON, and for metadata, which the server fills in part.
var samples = []any{
	resource.MustParse("1Gi"), intstr.FromString("http"), metav1.Unix(1e9, 0), apiruntime.RawExtension{Raw: []byte(`{"a":[1]}`)},
	metav1.TypeMeta{}, metav1.ObjectMeta{Labels: map[string]string{"x": "x"}, Annotations: map[string]string{"x": "x"}},
}

// populate sets every field under v.
func populate(v reflect.Value) {
	for _, sample := range samples {
		if reflect.TypeOf(sample) == v.Type() {
			v.Set(reflect.ValueOf(sample))
			return
		}
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		populate(v.Elem())
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		populate(v.Index(0))
	case reflect.Map:
		key, item := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		populate(key)
		populate(item)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, item)
	case reflect.Struct:
		for _, field := range v.Fields() {
			populate(field)
		}
	case reflect.String:
		v.SetString("x")
	case reflect.Bool:
		v.SetBool(true)
	default:
		v.Set(reflect.ValueOf(1).Convert(v.Type()))
	}
}

// The JSON of a full struct passes as a base, and each of its fields has a keyword that gives it back.
func TestEveryField(t *testing.T) {
	t.Parallel()
	for _, c := range append(resources(), parts()...) {
		full := reflect.New(c.shape.typ)
		populate(full.Elem())
		scripttest.RunText(t, c.names[0]+".star", fmt.Sprintf(`
make = k8s.obj.%s
named = {"name": "x"} if %d else {}
true = True
want = %s
want.pop("status", None)
built = make(want, **named)

def fields(value):
    got = value.to_dict()
    if named:
        got.pop("apiVersion"), got.pop("kind"), got["metadata"].pop("name")
    return got

assert.eq(fields(built), want)

def rebuild():
    given = {}
    for name in dir(built):
        value = getattr(built, name)
        if name != "to_dict" and value != None:
            assert.eq(make(built, **{name: value}), built)
            given[name] = value
    for level in (want, want.get("spec", {})):
        for key, value in level.items():
            if key not in ("metadata", "spec"):
                assert.contains([key for name in given if name.replace("_", "").endswith(key.lower()) and given[name] == value], key)

rebuild()
`, c.names[0], len(c.version.Version), must(json.Marshal(full.Interface()))), with())
	}
}
