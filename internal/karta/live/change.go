package live

import (
	"context"
	"fmt"

	"kite/internal/karta"
	"kite/internal/kube"
	"kite/internal/kube/diff"
)

// A Change is an edit of one workload in the client's namespace.
type Change struct {
	Kind    Kind
	Name    string
	Options karta.Options
	// DryRun has the server check the edit, and store nothing.
	DryRun bool
	// Edit must change nothing when it is given its own result.
	Edit func(context.Context, *karta.Workload) error
}

// An Outcome is what came of a change.
type Outcome struct {
	// Warnings name its controller and its gaps, and so the autoscalers: any of these may undo the change.
	Warnings []string

	subject string
	// diff is "" if the workload was as asked already.
	diff   string
	dryRun bool
}

// Words returns the lines that tell of the outcome. done is the change's verb, such as "scaled".
func (o Outcome) Words(done string) string {
	switch {
	case o.diff == "":
		return o.subject + " needs no change\n"
	case o.dryRun:
		return o.subject + " would be " + done + "\n" + o.diff
	}
	return o.subject + " " + done + "\n"
}

// Apply reads the workload, edits it and saves it.
func (c Change) Apply(ctx context.Context, client *kube.Client) (Outcome, error) {
	key := c.Kind.Resource.Key(client.Namespace, c.Name)
	outcome := Outcome{subject: c.Kind.Resource.Describe(key), dryRun: c.DryRun}
	object, err := client.Get(ctx, c.Kind.Resource, key)
	if err != nil {
		return outcome, err
	}
	workload, err := karta.NewWorkload(c.Kind.Definition, object.JSON)
	if err != nil {
		return outcome, err
	}
	workload.SetOptions(c.Options)
	if outcome.diff, err = c.write(ctx, client, workload, key); err != nil {
		return outcome, fmt.Errorf("%s: %w", outcome.subject, err)
	}
	if owner := object.Controller(); owner.Exists() {
		outcome.Warnings = append(outcome.Warnings, fmt.Sprintf("%s %s controls it, and may undo this", owner.Get("kind").Str, owner.Get("name").Str))
	}
	gaps, _ := workload.Gaps(ctx) // the change is made, whatever else cannot be read
	outcome.Warnings = append(outcome.Warnings, gaps...)
	return outcome, nil
}

func (c Change) write(ctx context.Context, client *kube.Client, workload *karta.Workload, key kube.Key) (string, error) {
	before := workload.Object()
	if err := c.Edit(ctx, workload); err != nil {
		return "", err
	}
	if wrote, err := save(ctx, client, workload, kube.Write{Resource: c.Kind.Resource, Key: key, DryRun: c.DryRun}); !wrote || err != nil {
		return "", err
	}
	// The server drops a field that the CRD lacks, and a webhook may reset one. Neither is a refusal.
	stored := *workload
	if err := c.Edit(ctx, &stored); err == nil && stored.Patch() != "[]" {
		return "", fmt.Errorf("the server accepted the edit but did not keep it, so the kind's CRD or a webhook does not allow %s", stored.Patch())
	}
	return diff.Objects(kube.WithoutServerFields(before), kube.WithoutServerFields(workload.Object()))
}
