package operators

import (
	"testing"

	"kite/internal/testing/testenv"
)

func TestTrainingOperator(t *testing.T) {
	cluster := testenv.NewPrivate(t)
	trainingOperator.start(t, cluster)
	for _, job := range []struct {
		file string
		pods int
	}{{"pytorchjob", 4}, {"tfjob", 5}, {"xgboostjob", 3}, {"jaxjob", 3}, {"mpijob", 3}} {
		t.Run(job.file+" succeeds", func(t *testing.T) {
			w := apply(t, cluster, job.file)
			w.runs(job.pods)
			w.suspendsAndResumes(job.pods)
			w.simulate("succeeded")
			w.endsAs("Completed")
		})
		t.Run(job.file+" fails", func(t *testing.T) {
			w := apply(t, cluster, job.file)
			w.runs(job.pods)
			w.simulate("failed")
			w.endsAs("Failed")
		})
	}

	t.Run("a kind with no definition is named", func(t *testing.T) {
		w := apply(t, cluster, "paddlejob")
		w.expect("", 2, "live")
		w.karta(0, "get").WaitOutput("no Karta definition for kubeflow.org/v1/PaddleJob")
	})
}
