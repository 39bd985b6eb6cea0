package watches

import (
	"fmt"
	"strings"
	"testing"

	"kite/internal/kube"
)

// The steps: "+a" and "-a" choose and drop a namespace, "a=1" stores a version of its object, and "a=" deletes that.
func TestGate(t *testing.T) {
	for steps, want := range map[string]string{
		"+a a=1 a=2 a=":       ">1 1>2 2>",
		"a=1 a=2 +a":          ">2",
		"a=1 a= +a":           "",
		"+b a=1":              "",
		"+a a=1 +a":           ">1",
		"+a a=1 -a a=2 a= -a": ">1 1>",
		"+a a=1 -a a=2 +a":    ">1 1> >2",
		"+a +b a=1 b=7 -b":    ">1 >7 7>",
	} {
		version := func(obj *kube.Object) string {
			if obj == nil {
				return ""
			}
			return obj.ResourceVersion
		}
		var got []string
		gate, stored := NewGate(), map[string]*kube.Object{}
		notify := gate.Before(func(c kube.Change) { got = append(got, version(c.Old)+">"+version(c.New)) })
		for step := range strings.FieldsSeq(steps) {
			namespace, number, _ := strings.Cut(step, "=")
			switch named := (&kube.Object{Key: kube.Key{Name: step[1:]}}); {
			case step[0] == '+':
				gate.Choose(kube.Change{New: named})
			case step[0] == '-':
				gate.Choose(kube.Change{Old: named})
			case number == "":
				notify(kube.Change{Old: stored[namespace]})
			default:
				obj := kube.Parse(fmt.Sprintf(`{"metadata":{"namespace":%q,"name":"x","resourceVersion":%q}}`, namespace, number))
				notify(kube.Change{Old: stored[namespace], New: obj})
				stored[namespace] = obj
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", steps, got, want)
		}
	}
}
