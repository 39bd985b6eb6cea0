package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"kite/internal/localcluster"
)

// budgetExample is relative to the repository, where `make bench` runs.
const budgetExample = "examples/gpu-budget/gpu-budget.star"

func jobName(i int) string { return fmt.Sprintf("train-%06d", i) }

// budget measures what an edit that changes no verdict costs the gpu-budget example. Half of the Jobs fit.
func (b *bench) budget(ctx context.Context) error {
	script, err := os.ReadFile(budgetExample)
	if err != nil {
		return fmt.Errorf("%w; run the benchmark at the top of the repository", err)
	}
	for _, st := range b.stages(1000) {
		err := b.withCluster(ctx, func(c *cluster) error {
			label := fmt.Appendf(nil, `{"metadata":{"labels":{"example.com/gpu-budget":"%d"}}}`, st.size/2)
			_, err := c.CoreV1().Namespaces().Patch(ctx, namespace, types.MergePatchType, label, metav1.PatchOptions{})
			if err := errors.Join(err, c.createJobs(ctx, st.size), os.WriteFile(filepath.Join(c.Dir, "gpu-budget.star"), script, 0o600)); err != nil {
				return err
			}
			return b.compare("edit-"+st.name, kiteAlone, func(side) (sample, error) { return b.editJob(ctx, c, st.size) })
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *cluster) createJobs(ctx context.Context, count int) error {
	return inParallel(ctx, 0, count, func(ctx context.Context, i int) error {
		job := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Name: jobName(i)}}
		job.Spec.Template.Spec = corev1.PodSpec{RestartPolicy: corev1.RestartPolicyNever, Containers: []corev1.Container{{
			Name: "train", Image: "example.com/train:1",
			Resources: corev1.ResourceRequirements{Limits: corev1.ResourceList{"nvidia.com/gpu": resource.MustParse("1")}},
		}}}
		_, err := c.BatchV1().Jobs(namespace).Create(ctx, job, metav1.CreateOptions{})
		return err
	})
}

// editJob annotates one Job several times, and waits each time for the pass that follows.
func (b *bench) editJob(ctx context.Context, c *cluster, count int) (sample, error) {
	const edits = 10
	port, err := localcluster.FreePort()
	if err != nil {
		return nil, err
	}
	address := fmt.Sprint("127.0.0.1:", port)
	return b.measure(ctx, c, kite, "budget", func(ctx context.Context, p *process) (sample, error) {
		// The check of the script's fields begins a second after the start, and is no cost of the edit.
		if err := errors.Join(awaitPass(ctx, address, 0, 0), c.settle(ctx), c.settle(ctx), c.checkVerdicts(ctx, count)); err != nil {
			return nil, err
		}
		var times []float64
		for range edits {
			before, err := passes(ctx, address)
			if err != nil {
				return nil, err
			}
			// Asking for the metrics costs CPU time too, so the pass gets time to end first.
			cpu, err := p.cpuFor(func() error {
				note := fmt.Appendf(nil, `{"metadata":{"annotations":{"example.com/note":"%d"}}}`, time.Now().UnixNano())
				_, err := c.BatchV1().Jobs(namespace).Patch(ctx, jobName(0), types.MergePatchType, note, metav1.PatchOptions{})
				return errors.Join(err, awaitPass(ctx, address, before, 500*time.Millisecond))
			})
			if err != nil {
				return nil, err
			}
			times = append(times, cpu)
		}
		return sample{"size": float64(count), "change": quantile(times, 0.5)}, c.checkVerdicts(ctx, count)
	}, "--health-address="+address)
}

func (c *cluster) checkVerdicts(ctx context.Context, count int) error {
	jobs, err := c.BatchV1().Jobs(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	granted, held := 0, 0
	for _, job := range jobs.Items {
		switch verdict, suspended := job.Annotations["example.com/gpu-verdict"], job.Spec.Suspend != nil && *job.Spec.Suspend; {
		case verdict == "granted" && !suspended:
			granted++
		case verdict == "held" && suspended:
			held++
		}
	}
	if granted != count/2 || held != count-count/2 {
		return fmt.Errorf("of %d Jobs, %d are granted and %d held; want half of them granted, and the rest held", count, granted, held)
	}
	return nil
}

// awaitPass waits until more passes than before have succeeded, and first for pause. kite may not listen yet.
func awaitPass(ctx context.Context, address string, before float64, pause time.Duration) error {
	time.Sleep(pause)
	var failure error
	err := wait.PollUntilContextCancel(ctx, 500*time.Millisecond, true, func(context.Context) (bool, error) {
		var now float64
		now, failure = passes(ctx, address)
		return now > before, nil
	})
	return errors.Join(err, failure)
}

// passes counts those that have succeeded.
func fetch(ctx context.Context, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(response.Body)
	return text, errors.Join(err, response.Body.Close())
}

// passes counts those that have succeeded.
func passes(ctx context.Context, address string) (total float64, _ error) {
	text, err := fetch(ctx, "http://"+address+"/metrics")
	if err != nil {
		return 0, err
	}
	families, err := parseMetrics(text)
	for _, counter := range families["controller_runtime_reconcile_total"].GetMetric() {
		for _, label := range counter.GetLabel() {
			if label.GetName() == "result" && label.GetValue() != "error" {
				total += counter.GetCounter().GetValue()
			}
		}
	}
	return total, err
}
