package control_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"kite/internal/testing/testenv"
)

// The writes in the life of a site. Pruning is in the second phase, finalize in the third.
var phases = []struct {
	act    func(m *model, name string)
	writes []string
}{
	{
		func(m *model, name string) { m.create(name, "Secret/a") },
		[]string{"patch sites", "patch configmaps", "patch sites", "patch secrets", "patch sites/status"},
	},
	{
		func(m *model, name string) { m.change(name, "ConfigMap/b") },
		[]string{"patch sites", "patch configmaps", "delete secrets", "patch sites", "patch sites/status"},
	},
	{
		(*model).remove,
		[]string{"delete configmaps", "patch sites"},
	},
}

// meanwhile is what can happen to a site while kite is dead.
var meanwhile = map[string]func(m *model, name string){
	"same":    func(*model, string) {},
	"emptied": func(m *model, name string) { m.change(name) },
	"deleted": (*model).remove,
	"released": func(m *model, name string) {
		m.sites[name].ignored = true
		m.save(name)
	},
}

// One site is held before each write of a life, so one SIGKILL falls between each two steps.
func TestKillBetweenAnyTwoSteps(t *testing.T) {
	t.Parallel()
	m := newModel(t, testenv.New(t))
	var steps []string
	for _, phase := range phases {
		steps = append(steps, phase.writes...)
	}
	cuts := map[string]int{} // how many writes each site gets
	for fate := range meanwhile {
		for cut := range len(steps) + 1 {
			cuts[fmt.Sprint(fate, cut)] = cut
		}
	}
	var mu sync.Mutex
	writes := map[string][]string{}
	m.proxy.SetHook(func(x *testenv.Exchange) {
		if !x.IsWrite() {
			return
		}
		name, _, _ := strings.Cut(x.Name, "-")
		mu.Lock()
		if len(writes[name]) <= cuts[name] {
			writes[name] = append(writes[name], strings.TrimSuffix(x.Verb+" "+x.Resource+"/"+x.Subresource, "/"))
		}
		held := len(writes[name]) > cuts[name]
		mu.Unlock()
		if held {
			x.Stall()
		}
	})
	m.start(fmt.Sprint("--var=workers=", len(cuts)))

	done := 0
	for _, phase := range phases {
		for name, cut := range cuts {
			if cut >= done {
				phase.act(m, name)
			}
		}
		done += len(phase.writes)
		for name, cut := range cuts {
			testenv.Eventually(t, func() error {
				mu.Lock()
				defer mu.Unlock()
				return testenv.Equal("the writes for "+name, writes[name], steps[:min(cut+1, done)])
			})
			if s := m.sites[name]; cut >= done && !s.deleted {
				m.await(name, "status.script.rev", s.rev)
			}
		}
	}
	m.kite.Kill()

	for name := range cuts {
		if !m.sites[name].deleted {
			meanwhile[strings.TrimRight(name, "0123456789")](m, name)
		}
	}
	m.proxy.SetHook(nil)
	m.start("--var=workers=8")
	m.converge()
}
