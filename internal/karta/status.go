package karta

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/itchyny/gojq"

	"kite/internal/base/jsontree"
	"kite/internal/karta/jq"
)

// Phase is a status that means the same for every kind of workload.
type Phase string

// The phases. Undefined stands for no match.
const (
	Failed       Phase = "Failed"
	Completed    Phase = "Completed"
	Suspending   Phase = "Suspending"
	Resuming     Phase = "Resuming"
	Suspended    Phase = "Suspended"
	Degraded     Phase = "Degraded"
	Running      Phase = "Running"
	Progressing  Phase = "Progressing"
	Initializing Phase = "Initializing"
	Pending      Phase = "Pending"
	Undefined    Phase = "Undefined"
)

var (
	formatOrder   = []Phase{Resuming, Suspending, Suspended, Running, Failed, Completed, Initializing, Degraded, Pending, Progressing}
	priorityOrder = []Phase{Failed, Completed, Suspending, Resuming, Suspended, Degraded, Running, Progressing, Initializing, Pending}
)

// Status is what a workload's status says.
type Status struct {
	// Canonical is the first of Matched in the order of the Phase constants.
	Canonical Phase
	// Matched lists every matching phase in the format's order, or just Undefined.
	Matched []Phase
	// RawPhase is the workload's own word for its state. It is nil if the
	// definition reads none, and "" if the field is unset.
	RawPhase   *string
	Conditions []Condition
}

// Condition is one status condition. Fields that are no strings read as "".
type Condition struct {
	Type    string `json:"type"`
	Status  string `json:"status"`
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
}

type statusRules struct {
	phase, conditions *expression
	fieldNames        Condition // the key that holds each field
	matchers          map[Phase][]matcher
}

type matcher struct {
	phase      string
	conditions []Condition
	expression *expression
	expected   string
}

func readStatus(s *section) statusRules {
	phase := s.child("phaseDefinition").require("path")
	conditions := s.child("conditionsDefinition").require("path")
	fieldName := func(name string) string { return cmp.Or(conditions.text(name+"FieldName"), name) }
	rules := statusRules{
		phase:      phase.expression("path"),
		conditions: conditions.expression("path"),
		fieldNames: Condition{fieldName("type"), fieldName("status"), fieldName("reason"), fieldName("message")},
		matchers:   map[Phase][]matcher{},
	}
	mappings := s.require("statusMappings").child("statusMappings")
	for _, name := range formatOrder {
		for _, entry := range mappings.children(strings.ToLower(string(name))) {
			m := readMatcher(entry)
			if m.phase != "" && !phase.present() {
				entry.faultAt("byPhase", "can never match without a phaseDefinition")
			}
			if len(m.conditions) > 0 && !conditions.present() {
				entry.faultAt("byConditions", "can never match without a conditionsDefinition")
			}
			rules.matchers[name] = append(rules.matchers[name], m)
		}
	}
	return rules
}

func readMatcher(s *section) matcher {
	by := s.child("byExpression").require("expression")
	if by.present() && by.fields["expectedResult"] == nil {
		by.faultAt("expectedResult", "is required")
	}
	m := matcher{phase: s.text("byPhase"), expression: by.expression("expression"), expected: by.text("expectedResult")}
	for _, c := range s.children("byConditions") {
		m.conditions = append(m.conditions, Condition{Type: c.require("type").text("type"), Status: c.text("status"), Reason: c.text("reason")})
	}
	return m
}

// Status reads the status of the object, edits included.
func (w *Workload) Status(ctx context.Context) (Status, error) {
	rules := w.definition.status
	var (
		status Status
		err    error
	)
	if status.RawPhase, err = rules.readPhase(ctx, w.object); err != nil {
		return Status{}, err
	}
	if status.Conditions, err = rules.readConditions(ctx, w.object); err != nil {
		return Status{}, err
	}
	for _, phase := range formatOrder {
		for _, m := range rules.matchers[phase] {
			if holds, err := m.holds(ctx, w.object, status); err != nil {
				return Status{}, err
			} else if holds {
				status.Matched = append(status.Matched, phase)
				break
			}
		}
	}
	if phase, err := w.phaseAtZero(ctx); err != nil {
		return Status{}, err
	} else if phase != "" {
		status.Matched = []Phase{phase}
	}
	if len(status.Matched) == 0 {
		status.Matched = []Phase{Undefined}
	}
	status.Canonical = slices.MinFunc(status.Matched, func(a, b Phase) int {
		return slices.Index(priorityOrder, a) - slices.Index(priorityOrder, b)
	})
	return status, nil
}

func (r statusRules) readPhase(ctx context.Context, object jsontree.Value) (*string, error) {
	if r.phase == nil {
		return nil, nil
	}
	results, err := r.phase.values(ctx, object)
	if len(results) == 0 {
		return nil, err
	}
	phase, ok := results[0].(string)
	if !ok && results[0] != nil {
		return nil, r.phase.errorf("expected a string, found %s", gojq.Preview(results[0]))
	}
	return &phase, nil
}

func (r statusRules) readConditions(ctx context.Context, object jsontree.Value) (conditions []Condition, err error) {
	if r.conditions == nil {
		return nil, nil
	}
	results, err := r.conditions.values(ctx, object)
	for _, result := range results {
		list, ok := result.(jsontree.List)
		if !ok && result != nil {
			return nil, r.conditions.errorf("expected a list of conditions, found %s", gojq.Preview(result))
		}
		for _, entry := range list {
			if _, ok := entry.(jsontree.Map); !ok {
				return nil, r.conditions.errorf("expected a condition, found %s", gojq.Preview(entry))
			}
			conditions = append(conditions, Condition{
				jsontree.Text(entry, r.fieldNames.Type), jsontree.Text(entry, r.fieldNames.Status),
				jsontree.Text(entry, r.fieldNames.Reason), jsontree.Text(entry, r.fieldNames.Message),
			})
		}
	}
	return conditions, err
}

func (m matcher) holds(ctx context.Context, object jsontree.Value, status Status) (bool, error) {
	if m.phase != "" && (status.RawPhase == nil || *status.RawPhase != m.phase) {
		return false, nil
	}
	for _, want := range m.conditions {
		if !want.foundIn(status.Conditions) {
			return false, nil
		}
	}
	if m.expression == nil {
		return true, nil
	}
	results, err := m.expression.values(ctx, object)
	return len(results) > 0 && jq.String(results[0]) == m.expected, err
}

// foundIn compares the fields that are set with the last condition of the type.
func (c Condition) foundIn(conditions []Condition) bool {
	for _, found := range slices.Backward(conditions) {
		if found.Type == c.Type {
			return (c.Status == "" || c.Status == found.Status) && (c.Reason == "" || c.Reason == found.Reason)
		}
	}
	return false
}
