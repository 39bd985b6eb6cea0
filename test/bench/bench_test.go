package main

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestDocsShowTheStoredResults(t *testing.T) {
	const root = "../.."
	stored, err := loadResults(root)
	if err != nil {
		t.Fatal(err)
	}
	files, err := stored.files(root)
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range files {
		if got, err := os.ReadFile(filepath.Join(root, name)); err != nil || string(got) != want {
			t.Errorf("%s is out of date (%v); run make bench BENCHFLAGS='-publish . -jobs none'", name, err)
		}
	}
}

func TestReportStatesMisses(t *testing.T) {
	r := results{"pods": {Samples: map[string][]float64{
		"full/kite/size": {10000}, "one/kite/cpu": {0.5}, "tenth/kite/size": {1000}, "tenth/kite/cpu": {0.6},
		"full/kite/wall": {9, 3, 2}, "full/peer/wall": {2, 2, 2},
		"full/kite/cpu": {2.5}, "full/peer/cpu": {5},
	}}}
	for _, want := range []string{
		"| Watch 10,000 Pods | wall time | 3.00 s (2.00–9.00) | 2.00 s | 1.50 (1.00–4.50) | 1, **missed** |",
		"|  | CPU time | 2.50 s | 5.00 s | 0.50 | 0.5, met |",
		"| CPU per Pod, from 1,000 to 10,000 | 0.1 to 0.2 ms: 2.00 times | at most 1.3 times, **missed** |",
	} {
		if !strings.Contains(r.tables(), want) {
			t.Errorf("the tables lack %q:\n%s", want, r.tables())
		}
	}
	if strings.Contains(r.tables(), "NaN") {
		t.Errorf("the tables show what was not measured:\n%s", r.tables())
	}
	if chart := r.chart(); !strings.Contains(chart, ">1.50 missed<") || !strings.Contains(chart, ">0.50<") {
		t.Errorf("the chart lacks a ratio:\n%s", chart)
	}
}

func TestRatiosComeFromPairedRounds(t *testing.T) {
	r := results{"patch": {Samples: map[string][]float64{
		"full/kite/size": {1000},
		"full/kite/rss":  {1, 2, 4}, "full/peer/rss": {2, 4, 8}, // the ranges overlap, but each round agrees
		"full/kite/cpu": {8, 8, 11}, "full/peer/cpu": {10, 10, 10},
		"full/kite/wall": {3, 3, 3}, "full/peer/wall": {2, 2, 2},
	}}}
	if got, want := r.headline(), "| Patch 1,000 drifted Deployments | 0.50 | level | 1.50 |"; !strings.Contains(got, want) {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestQuantile(t *testing.T) {
	for q, want := range map[float64]float64{0: 1, 0.5: 2.5, 0.99: 3.97, 1: 4} {
		if got := quantile([]float64{4, 1, 3, 2}, q); math.Abs(got-want) > 1e-9 {
			t.Errorf("quantile %g is %g, want %g", q, got, want)
		}
	}
}

func TestDoingLessFails(t *testing.T) {
	for want, printed := range map[string][]string{
		"1 lines are missing":     {podLine(0), podLine(0)},
		`printed "shop-000001 x"`: {podLine(0), podName(1) + " x"},
	} {
		ctx, end := context.WithCancel(t.Context())
		p := &process{lines: make(chan string)}
		go func() {
			defer end()
			for _, line := range printed {
				p.lines <- line
			}
		}()
		if err := p.prints(ctx, 2, podLine); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("after %q the error is %v, want %q", printed, err, want)
		}
	}
}
