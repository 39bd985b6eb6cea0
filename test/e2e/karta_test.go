package e2e

import (
	"testing"

	"kite/internal/testenv"
)

const (
	// servingGroup is one leader and one worker.
	servingGroup = `
apiVersion: leaderworkerset.x-k8s.io/v1
kind: LeaderWorkerSet
metadata: {name: serving}
spec:
  replicas: 1
  leaderWorkerTemplate:
    size: 2
    leaderTemplate:
      spec:
        containers: [{name: router, image: "serve:1", resources: {requests: {cpu: 100m, memory: 64Mi}}}]
    workerTemplate:
      spec:
        containers: [{name: shard, image: "serve:1", resources: {requests: {cpu: 100m, memory: 64Mi}}}]`

	// trainingJobs takes a name and whether it is suspended. It has four pods.
	trainingJobs = `
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata: {name: %s}
spec:
  suspend: %t
  replicatedJobs:
  - name: trainers
    replicas: 2
    template:
      spec:
        parallelism: 2
        completions: 2
        template:
          spec:
            restartPolicy: Never
            containers: [{name: train, image: "train:1", resources: {requests: {cpu: 250m}}}]`
)

func TestKartaController(t *testing.T) {
	cluster := testenv.NewPrivate(t)
	leaderWorkerSet.start(t, cluster)
	jobSet.start(t, cluster)
	applyWithWebhook(t, cluster.Env, servingGroup, "spec.rolloutStrategy.type")
	cluster.WaitExists("pod", "serving-0")
}

// applyWithWebhook creates an object once the API server calls its operator's
// mutating webhook, which is known by a field that it fills in.
func applyWithWebhook(t *testing.T, env *testenv.Env, manifest, defaulted string) {
	t.Helper()
	testenv.Eventually(t, func() error {
		value, _, err := env.TryKubectl(manifest, "create", "--dry-run=server", "-f", "-", "-o", "jsonpath={."+defaulted+"}")
		if err != nil {
			return err
		}
		return testenv.Equal(defaulted+" is set", value != "", true)
	})
	env.Apply(manifest)
}
