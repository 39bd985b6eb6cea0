package scripts_test

import (
	"fmt"
	"testing"

	"kite/internal/testing/testenv"
)

func TestSimulatorFollowsTheAnnotation(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	env.Apply(`{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {nodeName: somewhere, ` + podSpec + `}}`)
	const seen = `[status.phase,status.conditions.#(type=="Ready").status]`
	env.WaitFor("pod", "p", seen, `["Running","True"]`)
	for _, step := range [][2]string{{"unready", `["Running","False"]`}, {"running", `["Running","True"]`}} {
		env.Patch("pod", "p", fmt.Sprintf("metadata: {annotations: {kite/simulate: %s}}", step[0]))
		env.WaitFor("pod", "p", seen, step[1])
	}
	// With a node, only the simulator can finish the deletion.
	env.Delete("pod", "p")
	env.WaitGone("pod", "p")
}

func TestSimulatorCompletesAJob(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	env.Apply(`{apiVersion: batch/v1, kind: Job, metadata: {name: j}, spec: {template: {spec: {restartPolicy: Never, ` + podSpec + `}}}}`)
	env.WaitFor("job", "j", `status.conditions.#(type=="Complete").status`, "True")
}
