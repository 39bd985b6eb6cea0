// Package metricsmod is the metrics module of scripts: their own counters and
// gauges, served on /metrics beside kite's.
package metricsmod

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"go.starlark.net/starlark"

	"kite/internal/engine/telemetry"
	"kite/runtime"
)

// Module returns the module for one run, whose metrics join the registry.
func Module(registry prometheus.Registerer) *runtime.Module {
	all := &declarations{registry: registry, byName: map[string]*metric{}}
	declare := func(name, doc string, class *runtime.Class) *runtime.Builtin {
		return &runtime.Builtin{
			Name: name, Doc: doc + " Declaring it again returns the same one.", NoTry: true,
			Effect: runtime.Local, Stateful: true,
			Params: []runtime.Param{
				runtime.Text("string", func(name string) error { return checkName(name, class) }).Arg("name"),
				runtime.Text("string", checkHelp).Arg("help"),
			},
			Keywords: []runtime.Param{labelsType.Opt("labels")},
			Run:      func(c *runtime.Call) (starlark.Value, error) { return all.declare(c, class) },
		}
	}
	return &runtime.Module{
		Name: "metrics", Doc: "A script's own Prometheus metrics, served on `/metrics` of the health port.",
		Builtins: []*runtime.Builtin{
			declare("counter", "Declares a number that only grows. Its name ends in `_total`.", counterClass),
			declare("gauge", "Declares a number that goes up and down.", gaugeClass),
		},
		Classes: []*runtime.Class{counterClass, gaugeClass},
	}
}

var validName = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)

func checkName(name string, class *runtime.Class) error {
	if !validName.MatchString(name) {
		return fmt.Errorf(`%q is not a metric's name; use lower-case letters, digits and underscores, as in "shop_orders_total"`, name)
	}
	for _, prefix := range telemetry.OwnPrefixes {
		if strings.HasPrefix(name, prefix) {
			return fmt.Errorf("names that start with %s are kite's own", prefix)
		}
	}
	switch total := strings.HasSuffix(name, "_total"); {
	case class == counterClass && !total:
		return fmt.Errorf("a counter's name ends in _total, as in %q", name+"_total")
	case class == gaugeClass && total:
		return errors.New("only a counter's name ends in _total")
	}
	return nil
}

func checkHelp(help string) error {
	if strings.TrimSpace(help) == "" {
		return errors.New("is empty; say what the metric measures")
	}
	return nil
}

var labelsType = &runtime.Type{Name: runtime.Strings.Name, Check: func(v starlark.Value) error {
	labels, err := runtime.AsStrings(v)
	for i, label := range labels {
		if !validName.MatchString(label) {
			return fmt.Errorf("%q is not a label's name; use lower-case letters, digits and underscores", label)
		} else if slices.Contains(labels[:i], label) {
			return fmt.Errorf("%q is given twice", label)
		} else if label == amount {
			return fmt.Errorf("%q is taken by the first argument of inc and set", label)
		}
	}
	return err
}}

type declarations struct {
	registry prometheus.Registerer

	mu     sync.Mutex
	byName map[string]*metric
}

func (d *declarations) declare(c *runtime.Call, class *runtime.Class) (starlark.Value, error) {
	name, help, labels := c.String("name"), strings.ToValidUTF8(c.String("help"), "?"), c.Strings("labels")
	d.mu.Lock()
	defer d.mu.Unlock()
	if earlier := d.byName[name]; earlier != nil {
		if !slices.Equal(earlier.labels, labels) {
			return nil, fmt.Errorf("%s is already declared, with the labels %q", name, earlier.labels)
		}
		return earlier, nil
	}
	if len(d.byName) == maxMetrics {
		return nil, fmt.Errorf("a script can have %d metrics; tell objects apart by labels, not by names", maxMetrics)
	}
	m := &metric{class: class, name: name, labels: labels, desc: prometheus.NewDesc(name, help, labels, nil), series: map[string]float64{}}
	if len(labels) == 0 {
		m.series[""] = 0
	}
	if err := d.registry.Register(m); err != nil {
		return nil, err
	}
	d.byName[name] = m
	return m, nil
}
