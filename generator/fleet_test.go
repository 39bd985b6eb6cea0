package generator_test

import (
	"encoding/base64"
	"fmt"
	"os"
	"strings"
	"testing"

	"kite/internal/testing/testenv"
)

// fleetJob is the hub of examples/fleet-config, with two more clusters of which one is stopped and started.
var fleetJob = job{args: []string{"--allow-net"}, do: func(t *testing.T, hub *testenv.Env, _ pod) {
	const kind = "fleetconfigs.examples.kite.test"
	const reason, message = `status.conditions.#(type=="Ready").reason`, `status.conditions.#(type=="Ready").message`
	spokes := map[string]*testenv.Private{}
	for _, name := range []string{"east", "west"} {
		spokes[name] = testenv.NewPrivate(t, testenv.APIServerOnly)
		spokes[name].Apply("{apiVersion: v1, kind: Namespace, metadata: {name: shop}}")
		kubeconfig, err := os.ReadFile(spokes[name].NewIdentity().Kubeconfig)
		if err != nil {
			t.Fatal(err)
		}
		hub.Apply(fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: %s}, data: {kubeconfig: %s}}", name, base64.StdEncoding.EncodeToString(kubeconfig)))
	}
	east, west := spokes["east"].In("shop"), spokes["west"].In("shop")
	put := func(name, clusters, value string) {
		hub.Apply(fmt.Sprintf("{apiVersion: examples.kite.test/v1, kind: FleetConfig, metadata: {name: %s}, spec: {namespace: shop, clusters: [%s], data: {v: %s}}}",
			name, clusters, value))
	}
	put("both", "west, east", "one")
	put("eastern", "east", "one")
	put("western", "west", "one")
	for _, name := range []string{"both", "eastern", "western"} {
		hub.WaitFor(kind, name, ready, "True")
	}
	west.Patch("cm", "both", "data: {v: edited}")
	west.WaitFor("cm", "both", "data.v", "one")

	spokes["west"].StopAPIServer()
	said := hub.WaitFor(kind, "both", reason, "ClusterUnreachable").Str(message)
	if !strings.Contains(said, "cannot reach the cluster at "+west.Config.Host) {
		t.Errorf("Ready says %q", said)
	}
	waitEvent(t, hub, "ClusterUnreachable")
	put("both", "west, east", "two")
	put("eastern", "east", "two")
	hub.Delete(kind, "western")
	east.WaitFor("cm", "both", "data.v", "two")
	hub.WaitFor(kind, "eastern", "status.observedGeneration", 2)
	if got := hub.Get(kind, "eastern").Str(ready); got != "True" || !hub.Exists(kind, "western") {
		t.Errorf("beside a lost cluster, another's parent has Ready=%s, or the lost one's has gone", got)
	}

	spokes["west"].StartAPIServer()
	west.WaitFor("cm", "both", "data.v", "two")
	hub.WaitFor(kind, "both", ready, "True")
	hub.WaitGone(kind, "western")
	west.WaitGone("cm", "western")
	put("both", "east", "two")
	west.WaitGone("cm", "both")
	if hub.Exists("cm", "both") {
		t.Error("the hub has a copy")
	}
	// A failure that comes back counts its event up.
	for range 2 {
		put("eastern", "absent", "two")
		hub.WaitFor(kind, "eastern", ready, "False")
		put("eastern", "east", "two")
		hub.WaitFor(kind, "eastern", ready, "True")
	}
}}
