package k8smod

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"go.starlark.net/starlark"

	"kite/internal/base/calendar"
	"kite/internal/engine/control"
	"kite/internal/engine/periodic"
	"kite/internal/kube"
	"kite/internal/values/object"
	"kite/runtime"
	"kite/starlib"
)

var (
	scheduleClass = handleClass("schedule")

	catchUpType = &runtime.Type{Name: "bool | duration", Check: func(v starlark.Value) error {
		if _, isBool := v.(starlark.Bool); isBool {
			return nil
		}
		return runtime.Duration.Check(v)
	}}
)

func (k *K8s) scheduleBuiltin() *runtime.Builtin {
	return &runtime.Builtin{
		Name: "schedule",
		Doc: "Calls a function at the times of a cron line, or `\"@every 30s\"`, on the leader, until kite is stopped. " +
			"With block=False it returns a schedule at once.",
		Params: []runtime.Param{starlib.CronType.Arg("spec"), runtime.Func("fn() or fn(due)", 0, 1).Arg("fn")},
		Keywords: slices.Concat([]runtime.Param{
			starlib.CronZoneType.Default("timezone", starlark.String("UTC")), catchUpType.Opt("catch_up"),
			positiveDuration.Default("timeout", starlark.String("60s")), positiveDuration.Default("backoff", starlark.String("5s")),
			runtime.IntRange(0, 1<<30).Opt("max_retries"),
			runtime.Text("string", control.CheckName).Opt("name"), runtime.Bool.Default("block", starlark.True), runtime.IntRange(0, 65535).Opt("health_port"),
			runtime.Bool.Default("leader_election", starlark.True),
		}, leaseKeywords),
		Needs:  runtime.Cluster,
		Effect: runtime.StartsSchedule, Returns: runtime.Shape{Form: runtime.InstanceOf, Class: scheduleClass},
		Passes: map[string][]runtime.Shape{"fn": {runtime.Plain}},
		Run:    k.schedule,
	}
}

// ReadSchedule reads the arguments of k8s.schedule, for a run and for an analysis alike. It has no effects, and leaves
// out the spec's Cron and Call. running names the script's other schedules. The name is "" if it is not known.
func ReadSchedule(c *runtime.Call, defaults ControlDefaults, running []string) (periodic.Spec, error) {
	spec := periodic.Spec{Name: c.String("name"), Backoff: c.Duration("backoff"), MaxRetries: -1, CatchUp: c.Duration("catch_up")}
	if spec.Name != "" && slices.Contains(running, spec.Name) {
		return spec, fmt.Errorf("another schedule is already named %q; give each its own name=", spec.Name)
	}
	if fn := c.Callable("fn"); spec.Name == "" && fn != nil {
		spec.Name = control.NameFrom(fn.Name())
		for n := 2; slices.Contains(running, spec.Name); n++ {
			spec.Name = control.NameFrom(fmt.Sprint(fn.Name(), "-", n))
		}
	}
	if c.Has("max_retries") {
		spec.MaxRetries = c.Int("max_retries")
	}
	if c.Bool("catch_up") {
		spec.CatchUp = math.MaxInt64
	}
	beside := kube.Key{Namespace: defaults.Namespace, Name: control.NameFrom(defaults.Script)}
	if c.Bool("leader_election") {
		spec.Lease = readLease(c, control.Spec{Name: beside.Name}, defaults)
		beside = spec.Lease.Key
	}
	if spec.Lease != nil || spec.CatchUp > 0 {
		spec.RecordAt = &kube.Key{Namespace: beside.Namespace, Name: beside.Name + "." + spec.Name}
	}
	return spec, nil
}

func (k *K8s) schedule(c *runtime.Call) (starlark.Value, error) {
	if err := c.AddWorkers(1); err != nil {
		return nil, err
	}
	client, err := k.Client(c)
	if err != nil {
		return nil, err
	}
	spec, err := k.bindSchedule(c, client)
	if err != nil {
		return nil, err
	}
	if err := k.serveHealth(c); err != nil {
		return nil, err
	}
	declareNeeds(client, spec.Name, spec.Needs())
	task, err := k.Manager(c).AddTask(client, spec.Name, spec.Lease, periodic.NewRunner(spec, k.runnerOptions(c, client, spec)))
	if err != nil {
		return nil, err
	}
	k.lease = cmp.Or(k.lease, spec.Lease)
	handle := startService(c, spec.Name, task.Run)
	k.schedules = append(k.schedules, handle)
	return handle.result(c)
}

// bindSchedule returns the spec that the engine runs. It must follow a successful AddWorkers.
func (k *K8s) bindSchedule(c *runtime.Call, client *kube.Client) (periodic.Spec, error) {
	defaults, err := k.defaults(c, client)
	if err != nil {
		return periodic.Spec{}, err
	}
	k.schedules = slices.DeleteFunc(k.schedules, (*serviceHandle).ended)
	var running []string
	for _, other := range k.schedules {
		running = append(running, other.name)
	}
	spec, err := ReadSchedule(c, defaults, running)
	if err != nil {
		return spec, err
	}
	zone, _ := calendar.CronZone(c.String("timezone")) // its type has checked it
	spec.Cron, err = calendar.ParseCron(c.String("spec"), zone)
	fn := c.Callback(c.Callable("fn"), c.Duration("timeout"))
	spec.Call = func(ctx context.Context, due time.Time) error {
		if fn.Accepts(0) {
			return invoke(ctx, fn, nil, failureIn)
		}
		return invoke(ctx, fn, starlark.Tuple{starlib.Time(due)}, failureIn)
	}
	return spec, err
}

// failureIn returns the error of a failed Result, as a try_ call or retry.do gives one. To return that is to fail.
func failureIn(returned starlark.Value) error {
	result, isRecord := returned.(*object.Record)
	if !isRecord || result.Type() != "Result" || bool(result.Truth()) {
		return nil
	}
	message, _ := result.Attr("error") // every Result has it
	return fmt.Errorf("returned a failure: %s", runtime.Display(message))
}

// runnerOptions gives a preview no record: what it runs is none of the schedule's runs.
func (k *K8s) runnerOptions(c *runtime.Call, client *kube.Client, spec periodic.Spec) periodic.Options {
	options := periodic.Options{Now: c.Now, Log: c.Host().Log(), Meter: k.options.Metrics.Schedule(spec.Name)}
	switch {
	case k.options.Once != nil:
		options.Once = func(err error) {
			if err != nil {
				k.options.Once(spec.Name, 0, 1)
			} else {
				k.options.Once(spec.Name, 1, 0)
			}
		}
	case spec.RecordAt != nil && client.Options().Preview == nil:
		options.Store = periodic.InCluster(client, *spec.RecordAt)
	}
	return options
}
