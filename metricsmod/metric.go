package metricsmod

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"go.starlark.net/starlark"

	"kite/runtime"
)

// These limits keep a label such as an object's UID from filling the memory.
const (
	maxMetrics = 1000
	maxSeries  = 10_000
)

// A metric is a counter or a gauge, as a script value and as a Prometheus collector.
type metric struct {
	class  *runtime.Class
	name   string
	labels []string
	desc   *prometheus.Desc

	mu sync.Mutex
	// series holds the values by their labels, joined with separator.
	series map[string]float64
	full   bool
}

// separator is in no valid UTF-8.
const separator = "\xff"

const amount = "value"

var (
	one         = starlark.MakeInt(1)
	nonNegative = &runtime.Type{Name: "number", Check: func(v starlark.Value) error {
		if n, _ := starlark.AsFloat(v); n < 0 || math.IsNaN(n) || math.IsInf(n, 0) {
			return fmt.Errorf("a counter cannot grow by %s; use a gauge", v)
		}
		return runtime.Number.Check(v)
	}}

	get = stateful(method("get", "Returns the value, which is 0 for labels not seen yet.", func(_ *runtime.Call, m *metric, key string) starlark.Value {
		return starlark.Float(m.series[key])
	}))
	remove = method("remove", "Drops the value with these labels, as when its object is gone.", func(_ *runtime.Call, m *metric, key string) starlark.Value {
		delete(m.series, key)
		return nil
	})

	counterClass = &runtime.Class{Name: "metrics.counter", Doc: "A counter. Each method takes all its labels as keywords.", Methods: []*runtime.Builtin{
		method("inc", "Adds to the value.", add, nonNegative.Default(amount, one)), get, remove,
	}}
	gaugeClass = &runtime.Class{Name: "metrics.gauge", Doc: "A gauge. Each method takes all its labels as keywords.", Methods: []*runtime.Builtin{
		method("set", "Replaces the value.", set, runtime.Number.Arg(amount)),
		method("inc", "Adds to the value; a negative number subtracts.", add, runtime.Number.Default(amount, one)), get, remove,
	}}
)

// stateful marks the one method by which a script can tell in what order the others were called.
func stateful(b *runtime.Builtin) *runtime.Builtin {
	b.Stateful = true
	return b
}

// method declares a call on the series that its keywords name. run holds the metric's lock.
func method(name, doc string, run func(c *runtime.Call, m *metric, key string) starlark.Value, params ...runtime.Param) *runtime.Builtin {
	return &runtime.Builtin{
		Name: name, Doc: doc, Params: params, RestKeywords: "labels", NoTry: true,
		Effect: runtime.Local,
		Run: func(c *runtime.Call) (starlark.Value, error) {
			m := c.Receiver.(*metric)
			key, err := m.key(c.RestKeywords)
			if err != nil {
				return nil, err
			}
			m.mu.Lock()
			defer m.mu.Unlock()
			return run(c, m, key), nil
		},
	}
}

func set(c *runtime.Call, m *metric, key string) starlark.Value {
	m.store(c, key, c.Float(amount))
	return nil
}

func add(c *runtime.Call, m *metric, key string) starlark.Value {
	m.store(c, key, m.series[key]+c.Float(amount))
	return nil
}

// store drops a series beyond the limit, since a metric is no reason for a handler to fail.
func (m *metric) store(c *runtime.Call, key string, value float64) {
	if _, known := m.series[key]; known || len(m.series) < maxSeries {
		m.series[key] = value
	} else if !m.full {
		m.full = true
		c.Host().Log().Warn("a metric has too many label values, so new ones are dropped; remove() those that are gone", "metric", m.name, "limit", maxSeries)
	}
}

func (m *metric) key(keywords []starlark.Tuple) (string, error) {
	values := make([]string, len(m.labels))
	for _, keyword := range keywords {
		label := string(keyword[0].(starlark.String))
		i := slices.Index(m.labels, label)
		if i < 0 {
			return "", fmt.Errorf("%s has no label %s; it was declared with %q", m.name, label, m.labels)
		}
		switch value := keyword[1].(type) {
		case starlark.NoneType:
		case starlark.String, starlark.Int, starlark.Bool:
			// The copy lets go of the object that the text is a part of.
			values[i] = strings.Clone(strings.ToValidUTF8(runtime.Display(value), "?"))
		default:
			return "", fmt.Errorf("%s: %w", label, runtime.WrongType(value, "string"))
		}
	}
	if len(keywords) < len(m.labels) {
		return "", fmt.Errorf("%s needs a keyword for each of its labels %q", m.name, m.labels)
	}
	return strings.Join(values, separator), nil
}

// Describe implements prometheus.Collector.
func (m *metric) Describe(out chan<- *prometheus.Desc) { out <- m.desc }

// Collect implements prometheus.Collector.
func (m *metric) Collect(out chan<- prometheus.Metric) {
	kind := prometheus.GaugeValue
	if m.class == counterClass {
		kind = prometheus.CounterValue
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for key, value := range m.series {
		out <- prometheus.MustNewConstMetric(m.desc, kind, value, strings.Split(key, separator)[:len(m.labels)]...)
	}
}

func (m *metric) String() string        { return "<" + m.Type() + " " + m.name + ">" }
func (m *metric) Type() string          { return m.class.Name }
func (m *metric) Freeze()               {}
func (m *metric) Truth() starlark.Bool  { return true }
func (m *metric) Hash() (uint32, error) { return 0, errors.New("unhashable type: " + m.Type()) }
func (m *metric) AttrNames() []string   { return m.class.MethodNames() }

func (m *metric) Attr(name string) (starlark.Value, error) { return m.class.Method(m, name), nil }
