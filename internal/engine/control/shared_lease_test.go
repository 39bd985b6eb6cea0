package control_test

import (
	"testing"

	"kite/internal/testing/testenv"
)

func TestScriptThatWaitsOnAnothersLeaseSaysSo(t *testing.T) {
	w := newWorld(t)
	const warning = "seems to be another script"
	start := func(identity, arguments string) *testenv.Process {
		return w.run(`k8s.control(`+arguments+`, reconcile = lambda obj: None, leader_election = True, identity = var_str("me"))`, "--var=me="+identity)
	}
	start("first", `"configmaps"`).WaitOutput("leading")
	replica, otherKind, otherLabels := start("replica", `"cm"`), start("second", "KIND"), start("third", `"cm", labels = "team=b"`)
	for _, stranger := range []*testenv.Process{otherKind, otherLabels} {
		stranger.WaitOutput(warning)
		expectInOrder(t, stranger.Stderr(), warning, "name=", "leader=first", "configmaps in "+w.Namespace)
	}
	replica.WaitOutput("standing by")
	expect(t, "warnings of a replica", replica.Count(warning), 0)
}

// The release writes no duty, and keeps the annotation of the leader before it.
func TestLeaderThatNamesNoDutyIsNoStranger(t *testing.T) {
	w := newWorld(t)
	w.Apply(`{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: script, annotations: {kite/leader: earlier controls pods}},
  spec: {holderIdentity: released, leaseDurationSeconds: 600}}`)
	kite := w.run(`k8s.control(KIND, reconcile = lambda obj: None, leader_election = True)`)
	kite.WaitOutput("standing by")
	expect(t, "warnings", kite.Count("another script"), 0)
}
