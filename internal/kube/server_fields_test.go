package kube

import "testing"

func TestWithoutServerFields(t *testing.T) {
	const plain = `{"metadata":{"name":"a","labels":{"uid":"x"}},"spec":{"status":1}}`
	const stored = `{"metadata":{"uid":"u","name":"a","resourceVersion":"1","generation":2,"creationTimestamp":null,"selfLink":"/a",` +
		`"labels":{"uid":"x"},"deletionTimestamp":"t","deletionGracePeriodSeconds":0,"managedFields":[{}]},"spec":{"status":1},"status":{}}`
	for _, text := range []string{plain, stored} {
		if got := WithoutServerFields(text); got != plain {
			t.Errorf("%s\nbecame %s", text, got)
		}
	}
	if allocations := testing.AllocsPerRun(10, func() { WithoutServerFields(plain) }); allocations > 0 {
		t.Errorf("an object with no such fields took %v allocations", allocations)
	}
}
