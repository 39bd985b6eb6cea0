package main

import (
	"fmt"
	"math"
)

// A finding is a figure of kite alone. Its goal, if it has one, is met if value is at most limit.
type finding struct {
	title, measured, goal string
	value, limit          float64
}

func (r results) findings() []finding {
	of := func(stage, figure string) float64 { return r.median(stage + "/kite/" + figure) }
	// growth compares the cost of an object at two sizes, without the cost of starting.
	growth := func(what, small, large, figure, unit string, factor float64) finding {
		each := func(stage string) float64 {
			return (of(stage, figure) - of("pods/one", figure)) / of(stage, "size") * factor
		}
		ratio := each(large) / each(small)
		// At sizes so small that noise hides the cost, there is nothing to compare.
		if each(small) <= 0 || each(large) <= 0 {
			ratio = math.NaN()
		}
		return finding{
			english.Sprintf("%s, from %.0f to %.0f", what, of(small, "size"), of(large, "size")),
			english.Sprintf("%.3g to %.3g %s: %.2f times", each(small), each(large), unit, ratio),
			"at most 1.3 times", ratio, 1.3,
		}
	}
	churn := func(what, figure, format string, limit float64) finding {
		early, late := of("churn/full", "early-"+figure), of("churn/full", "late-"+figure)
		return finding{
			english.Sprintf("%s while %.0f parents come and go in %.0f s", what, of("churn/full", "size"), of("churn/full", "wall")),
			fmt.Sprintf(format, early, late), fmt.Sprintf("at most %g times", limit), late / early, limit,
		}
	}
	peak := func(title, stage string, limit float64) finding {
		rss := of(stage, "rss")
		return finding{english.Sprintf(title, of(stage, "size")), fmt.Sprintf("%.1f MiB", rss), fmt.Sprintf("under %g MiB", limit), rss, limit}
	}
	// square compares the CPU time for the same change at two sizes, of which one is ten times the other.
	square := func(what, job string) finding {
		small, large := of(job+"-tenth", "change"), of(job+"-full", "change")
		return finding{
			english.Sprintf("%s, from %.0f to %.0f", what, of(job+"-tenth", "size"), of(job+"-full", "size")),
			english.Sprintf("%.0f to %.0f ms of CPU: %.1f times", small*1000, large*1000, large/small), "at most 13 times", large / small, 13,
		}
	}
	// traffic gives the least and the most that one of three replicas receives.
	traffic := func(what string, children int) finding {
		in := func(layout, figure string) float64 { return of(fmt.Sprintf("traffic/%s-%d", layout, children), figure) }
		return finding{
			title: english.Sprintf("What each of three replicas receives when %.0f %s change", in("gate", "size"), what),
			measured: fmt.Sprintf("%.1f to %.1f MiB with `ShardedListAndWatch`, %.1f to %.1f MiB without; one replica with no shards %.1f MiB",
				in("gate", "least"), in("gate", "most"), in("no-gate", "least"), in("no-gate", "most"), in("alone", "most")),
			value: in("gate", "most"),
		}
	}
	secretRSS := of("secret/crowded", "rss") - of("secret/alone", "rss")
	speedUp := of("workers/1", "wall") / of("workers/2", "wall")
	ofThree := func(figure string) float64 { return of("shards/3", figure) / of("shards/1", figure) }
	return []finding{
		peak("Peak RSS with one watched Secret among %.0f of 500 KB", "bulky/one", 50),
		peak("Peak RSS with the names of %.0f Secrets of 500 KB", "bulky/names", 50),
		peak("Peak RSS with %.0f Pods", "limit/full", 256),
		square("Each child of one parent becomes ready in turn", "squares/children"),
		square("One edit, under as many parents as objects that each lists", "squares/listers"),
		square("One unrelated edit among the Jobs under gpu-budget", "budget/edit"),
		{english.Sprintf("RSS that %.0f unrelated Secrets add to owning one", of("secret/crowded", "size")), fmt.Sprintf("%+.1f MiB", secretRSS), "under 5 MiB", secretRSS, 5},
		growth("CPU per Pod", "pods/tenth", "pods/full", "cpu", "ms", 1000),
		growth("CPU per Pod", "pods/full", "limit/full", "cpu", "ms", 1000),
		growth("Memory per Pod", "pods/tenth", "pods/full", "rss", "KiB", 1024),
		growth("Memory per Pod", "pods/full", "limit/full", "rss", "KiB", 1024),
		growth("CPU per patch", "patch/tenth", "patch/full", "cpu", "ms", 1000),
		growth("CPU per parent", "operator/tenth", "operator/full", "cpu", "ms", 1000),
		{"A handler that only computes, with `workers=2`", fmt.Sprintf("%.2f times as fast as with 1", speedUp), "at least 1.6 times", 1 / speedUp, 1 / 1.6},
		{
			english.Sprintf("The largest cache of three replicas that share %.0f parents", of("shards/3", "size")),
			fmt.Sprintf("%.0f%% of one replica's", 100*ofThree("cached")), "at most 45%", ofThree("cached"), 0.45,
		},
		{
			"Passes of three replicas whose handler waits",
			english.Sprintf("%.0f a second, %.2f times one replica's", of("shards/3", rate), ofThree(rate)), "at least 2.5 times", 1 / ofThree(rate), 1 / 2.5,
		},
		traffic("objects", 0),
		traffic("parents and their children", 1),
		churn("Heap", "heap", "%.1f to %.1f MiB", 1.1),
		churn("Goroutines", "goroutines", "%.0f to %.0f", 1.1),
	}
}
