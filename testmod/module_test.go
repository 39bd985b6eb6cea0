package testmod_test

import (
	"testing"

	"kite/internal/testing/scripttest"
	"kite/runtime"
	"kite/testmod"
)

// Running test files is tested through the command, in cli.
func TestModule(t *testing.T) {
	// The global assert would hide the harness's own.
	module := *testmod.Module()
	module.Globals = nil
	scripttest.Run(t, "testdata/*.star", scripttest.Config{
		Modules: func(*testing.T) []*runtime.Module { return []*runtime.Module{&module} },
	})
}
