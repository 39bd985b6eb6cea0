package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

const resultsFile = "test/bench/results.json"

// results holds the latest result of each job.
type results map[string]result

type result struct {
	// Setting names the machine and the versions.
	Setting string
	Date    string
	Minutes float64
	// Samples holds one figure for each round, under "stage/side/figure".
	Samples map[string][]float64
}

func (b *bench) result(ctx context.Context, began time.Time) (result, error) {
	version, err := exec.CommandContext(ctx, b.kite, "version").Output()
	if err != nil {
		return result{}, fmt.Errorf("kite version: %w", err)
	}
	// Not every architecture names its processor there.
	processor, _ := procField("/proc/cpuinfo", "model name")
	firstLine, _, _ := strings.Cut(string(version), "\n")
	return result{
		Setting: fmt.Sprintf("%s; Kubernetes %s; %d cores, %s", firstLine, b.server, runtime.NumCPU(), strings.TrimSpace(runtime.GOARCH+" "+processor)),
		Date:    began.UTC().Format(time.DateOnly), Minutes: math.Round(time.Since(began).Minutes()*10) / 10, Samples: b.samples,
	}, nil
}

// loadResults returns what is stored in a repository; root may be "" for none.
func loadResults(root string) (results, error) {
	all := results{}
	if root == "" {
		return all, nil
	}
	text, err := os.ReadFile(filepath.Join(root, resultsFile))
	if errors.Is(err, fs.ErrNotExist) {
		return all, nil
	} else if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(text, &all); err != nil {
		return nil, fmt.Errorf("%s: %w", resultsFile, err)
	}
	return all, nil
}

// samples returns the rounds of "job/stage/side/figure".
func (r results) samples(path string) []float64 {
	job, rest, _ := strings.Cut(path, "/")
	return r[job].Samples[rest]
}

// median is NaN for a figure that was not measured, and so is all that is derived from it.
func (r results) median(path string) float64 { return quantile(r.samples(path), 0.5) }

// quantile interpolates between the two nearest values.
func quantile(values []float64, q float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	sorted := slices.Sorted(slices.Values(values))
	whole, part := math.Modf(q * float64(len(sorted)-1))
	low, high := sorted[int(whole)], sorted[min(int(whole)+1, len(sorted)-1)]
	return low + part*(high-low)
}

const (
	performancePage = "docs/performance.md"
	chartFile       = "docs/performance.svg"
)

// files returns what the results, and the figures drawn from them, make of a repository's files.
func (r results) files(root string) (map[string]string, error) {
	stored, err := json.MarshalIndent(r, "", " ")
	if err != nil {
		return nil, err
	}
	files := map[string]string{resultsFile: string(stored) + "\n", chartFile: r.chart()}
	for name, figures := range map[string]string{performancePage: r.tables(), "README.md": r.headline()} {
		const begin, end = "<!-- make bench: begin -->\n", "<!-- make bench: end -->\n"
		text, err := os.ReadFile(filepath.Join(root, name))
		if err != nil {
			return nil, err
		}
		before, rest, _ := strings.Cut(string(text), begin)
		_, after, found := strings.Cut(rest, end)
		if !found {
			return nil, fmt.Errorf("%s has no lines %q and %q to put the figures between", name, begin, end)
		}
		files[name] = before + begin + figures + end + after
	}
	return files, nil
}

func (r results) publish(root string) error {
	if root == "" {
		return nil
	}
	files, err := r.files(root)
	for name, text := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(root, name), []byte(text), 0o644))
	}
	return err
}
