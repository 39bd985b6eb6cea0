package report

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"kite/internal/karta"
	"kite/internal/karta/live"
)

// Table lists workloads of any kinds, sorted by namespace, kind and name.
type Table struct {
	// ShowNamespace adds a first column to the text form.
	ShowNamespace bool  `json:"-"`
	Items         []Row `json:"items"`
	Sum           Sum   `json:"sum"`

	// noPods is the gap that all rows share if no pod could be listed.
	noPods string
}

// A Row is a workload, or an owner of pods that has no definition.
type Row struct {
	Summary
	// Owner is the outermost object that controls this one, as Kind/name.
	Owner string `json:"owner,omitempty"`
	// OwnerIsUndefined says that no definition describes the owner, so that this row stands for a part of it.
	OwnerIsUndefined bool `json:"ownerIsUndefined,omitempty"`
	// PartOf names, as Kind/name, another row that includes this one. Such a row is not in the sum.
	PartOf string `json:"partOf,omitempty"`
	// SharedClaims names, as namespace/name, the claims whose devices another row counts too.
	SharedClaims []string `json:"sharedClaims,omitempty"`
}

// A Sum adds up the rows. Each pod counts once, and so does a claim that several share.
type Sum struct {
	Totals *Totals `json:"totals"`
	// Live is nil if the pods could not be listed.
	Live *Live `json:"live,omitempty"`
	// Gaps counts the gaps and errors of all rows, and one more if a kind could not be listed.
	Gaps int `json:"gaps"`
}

// NewTable makes a row for each workload, unless its use shows in another's row and
// withParts is false. It fails only if ctx has ended.
func NewTable(ctx context.Context, inventory *live.Inventory, withParts bool) (*Table, error) {
	t := &Table{Items: []Row{}}
	grouped := map[*live.Found]bool{}
	for _, owner := range inventory.Undefined {
		if withParts {
			break
		}
		t.Items = append(t.Items, undefinedRow(ctx, inventory, owner))
		for _, pod := range owner.Pods {
			grouped[pod] = true
		}
	}
	for _, found := range inventory.Workloads {
		if grouped[found] || found.PartOf != nil && !withParts && inventory.NoPods == nil {
			continue
		}
		row, err := workloadRow(ctx, inventory, found)
		if err != nil {
			return nil, err
		}
		t.Items = append(t.Items, row)
	}
	slices.SortStableFunc(t.Items, func(a, b Row) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	markSharedClaims(t.Items)
	t.Sum = sumOf(t.Items)
	if inventory.NoPods != nil {
		t.Sum.Live, t.noPods = nil, inventory.NoPods.Error()
	}
	if inventory.Missed != nil {
		t.Sum.Gaps++
	}
	return t, ctx.Err()
}

func workloadRow(ctx context.Context, inventory *live.Inventory, found *live.Found) (row Row, err error) {
	row.Summary, err = summarize(ctx, found.Workload)
	row.addLive(inventory.Usage(ctx, found))
	if owner := found.Owner; owner != nil {
		row.Owner, row.OwnerIsUndefined = owner.Kind.Kind+"/"+owner.Name, found.OwnerIsUndefined
	}
	if outer := found.PartOf; outer != nil {
		row.PartOf = outer.Definition().Kind.Kind + "/" + outer.Name()
	}
	return row, err
}

func undefinedRow(ctx context.Context, inventory *live.Inventory, owner *live.Undefined) (row Row) {
	row.Summary = Summary{APIVersion: owner.Kind.GroupVersion().String(), Kind: owner.Kind.Kind, Namespace: owner.Namespace, Name: owner.Name}
	row.addGaps(fmt.Sprintf("%v for %s, so only its pods are counted", karta.ErrNoDefinition, karta.FormatKind(owner.Kind)))
	var sum live.Usage
	for _, pod := range owner.Pods {
		usage, err := inventory.Usage(ctx, pod)
		if err != nil {
			row.addLive(usage, err)
			return row
		}
		sum.Add(usage)
	}
	row.addLive(sum, nil)
	return row
}

// markSharedClaims finds the claims that make the rows add up to more than their sum.
func markSharedClaims(rows []Row) {
	users := map[string][]*Row{}
	for i := range rows {
		if row := &rows[i]; row.PartOf == "" {
			for claim := range row.claims() {
				users[claim] = append(users[claim], row)
			}
		}
	}
	for _, claim := range slices.Sorted(maps.Keys(users)) {
		if len(users[claim]) > 1 {
			for _, row := range users[claim] {
				row.SharedClaims = append(row.SharedClaims, claim)
			}
		}
	}
}

// claims returns those of the spec and of the pods.
func (r Row) claims() map[string]int64 {
	var devices karta.Devices
	if r.Totals != nil {
		devices.Add(r.Totals.devices)
	}
	if r.Live != nil {
		devices.Add(r.Live.devices)
	}
	return devices.SharedClaims()
}

func (r Row) sharingNotes() (notes []string) {
	for _, claim := range r.SharedClaims {
		notes = append(notes, fmt.Sprintf("another row also counts the devices of ResourceClaim %s", claim))
	}
	return notes
}

func sumOf(rows []Row) (sum Sum) {
	var (
		pods     int64
		requests karta.Resources
		devices  karta.Devices
		usage    live.Usage
	)
	for _, row := range rows {
		sum.Gaps += row.doubts()
		if row.PartOf != "" {
			continue
		}
		if row.Totals != nil {
			pods, requests = pods+row.Totals.Pods, live.Sum(requests, row.Totals.requests)
			devices.Add(row.Totals.devices)
		}
		if row.Live != nil {
			usage.Add(row.Live.usage)
		}
	}
	sum.Totals, sum.Live = newTotals(pods, requests, devices), newLive(usage)
	return sum
}

func (r Row) doubts() int { return len(r.Gaps) + len(r.Errors) }

// Write prints the table. Text shows "?" for what could not be read, has the sum as its
// last row and the gaps and errors below that, and is empty for no rows.
func (t *Table) Write(w io.Writer, format Format) error {
	if format == CSV {
		return t.writeCSV(w)
	}
	return write(w, format, t, func(c *columns) {
		if len(t.Items) == 0 {
			return
		}
		lines := [][]string{{
			"NAMESPACE", "KIND", "NAME", "STATUS", "PODS", "CPU", "MEMORY", "GPUS",
			"LIVE-PODS", "LIVE-CPU", "LIVE-MEMORY", "LIVE-GPUS", "SINCE", "GAPS", "ACCELERATORS", "LIVE-ACCELERATORS",
		}}
		for _, row := range t.Items {
			names := []string{row.Namespace, row.Kind, row.Name, cmp.Or(string(row.Status), unknown)}
			lines = append(lines, append(names, figures(row.Totals, row.Live, row.doubts())...))
		}
		lines = append(lines, append([]string{none, "TOTAL", none, none}, figures(t.Sum.Totals, t.Sum.Live, t.Sum.Gaps)...))
		byName := t.Sum.hasMixedDevices()
		for _, cells := range lines {
			if !t.ShowNamespace {
				cells = cells[1:]
			}
			if !byName {
				cells = cells[:len(cells)-2]
			}
			c.row(cells...)
		}
		t.writeNotes(c)
	})
}

// hasMixedDevices reports whether a count of GPUs tells too little: there are several sorts, or other accelerators.
func (s Sum) hasMixedDevices() bool {
	var all karta.Devices
	all.Add(s.Totals.devices)
	if s.Live != nil {
		all.Add(s.Live.devices)
	}
	return len(all.Accelerators) > 1 || len(all.Accelerators) == 1 && all.GPUs == 0
}

func figures(spec *Totals, now *Live, gaps int) []string {
	var inUse *Totals
	since := unknown
	if now != nil {
		inUse, since = &now.Totals, cmp.Or(now.since(), none)
	}
	return slices.Concat(spec.cells(), inUse.cells(), []string{since, fmt.Sprint(gaps), spec.acceleratorCell(), inUse.acceleratorCell()})
}

// none fills a cell that has no value, so that each line has as many words.
const none = "-"

func (t *Totals) cells() []string {
	if t == nil {
		return []string{unknown, unknown, unknown, unknown}
	}
	return []string{fmt.Sprint(t.Pods), cmp.Or(t.Requests["cpu"], "0"), cmp.Or(t.Requests["memory"], "0"), fmt.Sprint(t.GPUs)}
}

func (t *Totals) acceleratorCell() string {
	if t == nil {
		return unknown
	}
	return cmp.Or(strings.ReplaceAll(pairs(t.Accelerators), " ", ","), none)
}

func (l *Live) since() string {
	if l.Since.IsZero() {
		return ""
	}
	return l.Since.Format(time.RFC3339)
}

func (t *Table) writeNotes(c *columns) {
	if t.noPods != "" {
		c.row("gap: the pods cannot be listed: " + t.noPods)
	}
	for _, row := range t.Items {
		if row.PartOf != "" {
			c.row(fmt.Sprintf("note: %s is part of %s, and is not in the total", row.title(), row.PartOf))
		}
		if row.OwnerIsUndefined {
			c.row(fmt.Sprintf("note: %s is controlled by %s, which has no definition", row.title(), row.Owner))
		}
		for _, note := range row.sharingNotes() {
			c.row(fmt.Sprintf("note: %s: %s; the total has them once", row.title(), note))
		}
		for _, gap := range row.Gaps {
			if t.noPods == "" || !strings.HasSuffix(gap, t.noPods) {
				c.row(fmt.Sprintf("gap: %s: %s", row.title(), gap))
			}
		}
		for _, problem := range row.Errors {
			c.row(fmt.Sprintf("error: %s: %s", row.title(), problem))
		}
	}
}
