package cli

import (
	"testing"

	"kite/internal/testing/testenv"
)

func TestTestsOnAThrowawayCluster(t *testing.T) {
	t.Parallel()
	const file = `
def test_pod_becomes_ready():
    k8s.create(k8s.obj.pod(name="web", containers=[k8s.obj.container(name="main", image="none")]))
    test.eventually(lambda: k8s.ready(k8s.get("pod", "web")), timeout="2m")
`
	// The same name in both files shows that they share no namespace.
	kite := testenv.Start(t, testenv.Command{Args: []string{"test", "--local", "-p", "2"}, Files: map[string]string{"a_test.star": file, "b_test.star": file}})
	kite.WaitExit(0)
	kite.WaitOutput("2 passed, 0 failed")
}
