package metricsmod_test

import (
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"kite/internal/testing/scripttest"
	"kite/metricsmod"
	"kite/runtime"
)

func TestModule(t *testing.T) {
	scripttest.Run(t, "testdata/*.star", scripttest.Config{Modules: func(t *testing.T) []*runtime.Module {
		registry := prometheus.NewPedanticRegistry()
		t.Cleanup(func() {
			if _, err := registry.Gather(); err != nil {
				t.Errorf("the script left metrics that cannot be served: %v", err)
			}
		})
		return []*runtime.Module{metricsmod.Module(registry)}
	}})
}
