package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// Write prints the tree.
func (t *Tree) Write(w io.Writer, format Format) error {
	return write(w, format, t, func(c *columns) {
		c.row("Workload:", t.title())
		c.row("Definition:", t.Definition)
		c.row("Status:", cmp.Or(string(t.Status), unknown))
		if t.Totals == nil {
			c.row("Total:", unknown)
		} else {
			c.row("Total:", t.Totals.words())
			if len(t.Totals.Accelerators) > 0 {
				c.row("Devices:", t.Totals.deviceWords())
			}
		}
		if t.Live != nil {
			c.row("Live:", t.Live.words())
		}
		c.row("Suspend:", t.suspendWords())
		for _, gap := range t.Gaps {
			c.row("Gap:", gap)
		}
		for _, problem := range t.Errors {
			c.row("Error:", problem)
		}
		c.row()
		root := t.Root.branch()
		for _, pod := range t.OtherPods {
			root.children = append(root.children, pod.branch())
		}
		root.draw(c, "", "")
	})
}

func (t *Totals) words() string { return counted(t.Pods, "pod") + ", " + amounts(t.Requests) }

func (t *Totals) deviceWords() string {
	return counted(t.GPUs, "GPU") + " (" + pairs(t.Accelerators) + ")"
}

func (l *Live) words() string {
	if l.Pods == 0 {
		return "no pods"
	}
	words := l.Totals.words()
	if len(l.Accelerators) > 0 {
		words += ", " + l.deviceWords()
	}
	if l.PendingPods > 0 {
		words += fmt.Sprintf(", %d pending", l.PendingPods)
	}
	return words + ", since " + l.since()
}

func (t *Tree) suspendWords() string {
	switch {
	case t.ScalesToZero:
		return "by scaling to zero"
	case t.Suspendable:
		return "by its switch"
	}
	return "not possible: " + t.UnsuspendableReason
}

// branch is one line of the text form and those below it.
type branch struct {
	name     string
	facts    []string
	children []branch
}

func (b branch) draw(c *columns, lead, indent string) {
	line := lead + b.name
	if len(b.facts) > 0 {
		line += ": " + strings.Join(b.facts, ", ")
	}
	c.row(line)
	for i, child := range b.children {
		if i < len(b.children)-1 {
			child.draw(c, indent+"├─ ", indent+"│  ")
		} else {
			child.draw(c, indent+"└─ ", indent+"   ")
		}
	}
}

func (c Component) branch() branch {
	var b branch
	switch {
	case c.Error != "":
		b.facts = []string{"error: " + c.Error}
	case len(c.Instances) == 0:
		b.facts = []string{"no instances"}
	case c.Instances[0].ID == "":
		b = c.Instances[0].branch(c.PodBearing)
	default:
		for _, instance := range c.Instances {
			b.children = append(b.children, instance.branch(c.PodBearing))
		}
	}
	b.name = c.Name
	for _, child := range c.Children {
		b.children = append(b.children, child.branch())
	}
	return b
}

func (i Instance) branch(podBearing bool) branch {
	b := branch{name: i.ID}
	switch {
	case i.HasTemplate || i.Pods > 0:
		b.facts = append(b.facts, counted(i.Pods, "pod"))
	case podBearing:
		b.facts = append(b.facts, "no template")
	case i.Copies != nil && i.Replicas != nil:
		b.facts = append(b.facts, counted(int64(*i.Copies), "group")+" of "+counted(int64(*i.Replicas), "pod"))
	case i.Copies != nil:
		b.facts = append(b.facts, counted(int64(*i.Copies), "group"))
	case i.Replicas != nil:
		b.facts = append(b.facts, fmt.Sprint("replicas ", *i.Replicas))
	}
	if i.MinReplicas != nil {
		b.facts = append(b.facts, fmt.Sprint("min ", *i.MinReplicas))
	}
	if i.MaxReplicas != nil {
		b.facts = append(b.facts, fmt.Sprint("max ", *i.MaxReplicas))
	}
	if i.Error != "" {
		b.facts = append(b.facts, "error: "+i.Error)
	} else if len(i.PodRequests) > 0 {
		b.facts = append(b.facts, "each "+amounts(i.PodRequests))
	}
	if i.Pods > 1 && len(i.TotalRequests) > 0 {
		b.facts = append(b.facts, "together "+amounts(i.TotalRequests))
	}
	for _, pod := range i.LivePods {
		b.children = append(b.children, pod.branch())
	}
	return b
}

func (p Pod) branch() branch {
	b := branch{name: "pod " + p.Name, facts: []string{p.Phase}}
	if p.Ready {
		b.facts = append(b.facts, "ready")
	} else if p.Phase == "Running" {
		b.facts = append(b.facts, "not ready")
	}
	for _, fact := range [][2]string{{"replica ", p.Replica}, {"on ", p.Node}, {"error: ", p.Error}} {
		if fact[1] != "" {
			b.facts = append(b.facts, fact[0]+fact[1])
		}
	}
	return b
}

func counted(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprint(n, " ", noun, "s")
}

func amounts(requests map[string]string) string { return cmp.Or(pairs(requests), "no requests") }

func pairs[Amount string | int64](amounts map[string]Amount) string {
	var all []string
	for _, name := range slices.Sorted(maps.Keys(amounts)) {
		all = append(all, fmt.Sprintf("%s=%v", name, amounts[name]))
	}
	return strings.Join(all, " ")
}
