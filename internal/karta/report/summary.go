package report

import (
	"context"
	"maps"
	"slices"
	"time"

	"kite/internal/karta"
	"kite/internal/karta/live"
)

// Summary is what both reports say about a whole workload.
type Summary struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
	// Definition is empty for an owner of pods that has none.
	Definition string `json:"definition"`
	// Status is empty if it could not be read.
	Status   karta.Phase   `json:"status,omitempty"`
	Statuses []karta.Phase `json:"statuses,omitempty"`
	// Totals is what the spec asks for. It is nil if a component could not be read.
	Totals *Totals `json:"totals,omitempty"`
	// Live is nil with no cluster, or if the pods could not be read.
	Live *Live `json:"live,omitempty"`
	// Gaps say why Totals or Live may be incomplete.
	Gaps   []string `json:"gaps,omitempty"`
	Errors []string `json:"errors,omitempty"`
}

// Totals are some pods and what they request together.
type Totals struct {
	Pods         int64             `json:"pods"`
	Requests     map[string]string `json:"requests"`
	GPUs         int64             `json:"gpus"`
	Accelerators map[string]int64  `json:"accelerators"`

	requests karta.Resources
	devices  karta.Devices
}

func newTotals(pods int64, requests karta.Resources, devices karta.Devices) *Totals {
	accelerators := map[string]int64{}
	maps.Copy(accelerators, devices.Accelerators)
	return &Totals{pods, requests.Strings(), devices.GPUs, accelerators, requests, devices}
}

// Live is what a workload's unfinished pods request now.
type Live struct {
	Totals
	PendingPods int `json:"pendingPods"`
	// Since is when the oldest of the pods was created.
	Since time.Time `json:"since,omitzero"`

	usage live.Usage
}

func newLive(usage live.Usage) *Live {
	return &Live{*newTotals(int64(len(usage.Pods)), usage.Requests, usage.Devices), usage.Pending, usage.Since.UTC(), usage}
}

// summarize fails only if ctx has ended.
func summarize(ctx context.Context, workload *karta.Workload) (Summary, error) {
	definition := workload.Definition()
	summary := Summary{
		APIVersion: definition.Kind.GroupVersion().String(), Kind: definition.Kind.Kind,
		Namespace: workload.Namespace(), Name: workload.Name(), Definition: definition.Name,
	}
	if status, err := workload.Status(ctx); err != nil {
		summary.Errors = append(summary.Errors, err.Error())
	} else {
		summary.Status, summary.Statuses = status.Canonical, status.Matched
	}
	if err := summary.addTotals(ctx, workload); err != nil {
		summary.Errors = append(summary.Errors, err.Error())
	}
	return summary, ctx.Err()
}

func (s *Summary) addTotals(ctx context.Context, workload *karta.Workload) error {
	totals, err := workload.Totals(ctx)
	if err != nil {
		return err
	}
	devices, err := workload.Devices(ctx)
	if err != nil {
		return err
	}
	s.Totals = newTotals(totals.Pods, totals.TotalRequests, devices)
	s.Gaps, err = workload.Gaps(ctx)
	return err
}

// addLive takes the results of measuring the pods.
func (s *Summary) addLive(usage live.Usage, err error) {
	if err != nil {
		s.addGaps(err.Error())
		return
	}
	s.Live = newLive(usage)
	s.addGaps(usage.Devices.Gaps...)
}

func (s *Summary) addGaps(gaps ...string) {
	for _, gap := range gaps {
		if !slices.Contains(s.Gaps, gap) {
			s.Gaps = append(s.Gaps, gap)
		}
	}
}

func (s Summary) title() string {
	if s.Namespace == "" {
		return s.Kind + " " + s.Name
	}
	return s.Kind + " " + s.Namespace + "/" + s.Name
}
