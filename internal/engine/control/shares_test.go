package control

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"kite/internal/kube"
	"kite/internal/kube/rawjson"
)

// withConditions returns a parent of the given controllers. Each condition is "type status generation".
func withConditions(controllers, conditions string) *kube.Object {
	text := `{"metadata":{"name":"p"}}`
	for name := range strings.FieldsSeq(controllers) {
		text = rawjson.Set(text, `metadata.annotations.kite/children\.`+name, `"secrets."`)
	}
	var entries []kube.Condition
	for spelled := range strings.SplitSeq(conditions, ",") {
		var c kube.Condition
		if _, err := fmt.Sscan(spelled, &c.Type, &c.Status, &c.ObservedGeneration); err == nil {
			entries = append(entries, c)
		}
	}
	return kube.Parse(rawjson.Set(text, "status.conditions", rawjson.Encode(entries)))
}

func TestStance(t *testing.T) {
	yes, no := &kube.Condition{Status: "True", ObservedGeneration: 2}, &kube.Condition{Status: "False", ObservedGeneration: 2}
	for name, c := range map[string]struct {
		stance                  stance
		controllers, conditions string
		want                    string
	}{
		"alone":                         {stance{verdict: yes}, "me", "Ready False 1", "Ready True 2"},
		"alone, withdrawing":            {stance{}, "me", "Ready True 1", "-Ready"},
		"all agree":                     {stance{verdict: yes}, "me b", "kite/Ready.b True 2", "kite/Ready.b True 2, kite/Ready.me True 2, Ready True 2"},
		"another says no":               {stance{verdict: yes}, "me b", "kite/Ready.b False 2", "kite/Ready.b False 2, kite/Ready.me True 2, Ready False 2"},
		"no goes before unknown":        {stance{verdict: no}, "me b", "kite/Ready.b Unknown 2", "kite/Ready.b Unknown 2, kite/Ready.me False 2, Ready False 2"},
		"another is behind":             {stance{verdict: yes}, "me b", "kite/Ready.b True 1", "kite/Ready.b True 1, kite/Ready.me True 2, Ready Unknown 2"},
		"a newcomer keeps what was":     {stance{verdict: yes, newcomer: true}, "me b", "Ready False 2", "kite/Ready.b False 2, kite/Ready.me True 2, Ready False 2"},
		"a newcomer awaits the silent":  {stance{verdict: yes, newcomer: true}, "me b", "", "kite/Ready.b Unknown 0, kite/Ready.me True 2, Ready Unknown 2"},
		"a resident awaits no old mark": {stance{verdict: yes}, "me b", "Ready True 1", "kite/Ready.me True 2, Ready True 2"},
		"withdrawing leaves the other":  {stance{}, "me b", "kite/Ready.b True 2, kite/Ready.me False 2", "kite/Ready.b True 2, Ready True 2, -kite/Ready.me"},
		"alone again": {
			stance{verdict: yes, retired: []string{"b"}}, "me b", "kite/Ready.b False 1, kite/Ready.me True 1", "Ready True 2, -kite/Ready.b, -kite/Ready.me",
		},
	} {
		c.stance.controller = "me"
		change, _ := c.stance.on(withConditions(c.controllers, c.conditions))
		var got []string
		for _, entry := range change.Conditions {
			condition := kube.ConditionOf(gjson.Parse(entry))
			got = append(got, fmt.Sprint(gjson.Get(entry, "type"), " ", condition.Status, " ", condition.ObservedGeneration))
		}
		for _, dropped := range change.Dropped {
			got = append(got, "-"+dropped)
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %s, want %s", name, strings.Join(got, ", "), c.want)
		}
	}
}
