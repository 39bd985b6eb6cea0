package analysis

import (
	"kite/internal/analysis/flow"
	"kite/internal/engine/control"
	"kite/k8smod"
	"kite/runtime"
)

// A task is a recorded call of k8s.schedule or k8s.receiver. Its function belongs to no object.
type task struct {
	recorded
	Controller
	// needs are the engine's own.
	needs []control.Need
}

func (in *inference) newTask(r recorded, started *service, unsure bool) task {
	if started.schedule != nil {
		return task{r, started.describe(unsure), started.schedule.Needs()}
	}
	return task{r, started.describe(unsure), k8smod.ReceiverNeeds(r.call, in.options.defaultNamespace())}
}

// task grants what a schedule or a receiver needs, and follows its function.
func (s *survey) task(c *flow.Call) flow.Set {
	reached := false
	for _, t := range s.tasks {
		if t.pos.String() == c.Pos.String() {
			reached = true
			s.grantNeeds(t.pos, t.needs...)
		}
	}
	if !reached {
		s.found.problem(c.Pos, "cannot tell whether %s starts here, since that depends on the cluster, "+
			"the network or the time; decide it with a --var", c.Name)
	}

	defer func(outer scope) { s.scope = outer }(s.scope)
	s.scope = scope{namespaces: flow.String(s.options.defaultNamespace()), inHandler: true}
	call := s.newShaper(c, nil)
	call.FollowFunctions()
	return call.Value(c.Builtin.Returns, "result")
}

// addTasks counts a schedule among the controllers, since it too must not run on two replicas.
func (r *Result) addTasks(tasks []task) {
	for _, t := range tasks {
		if t.call.Builtin.Effect == runtime.StartsSchedule {
			r.Controllers = append(r.Controllers, t.Controller)
		} else {
			r.Receivers = append(r.Receivers, Server{t.name, t.Place, t.call})
		}
	}
}
