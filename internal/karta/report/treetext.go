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
			c.row("Total:", podCount(t.Totals.Pods)+", "+amounts(t.Totals.Requests))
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
		b.facts = append(b.facts, podCount(i.Pods))
	case podBearing:
		b.facts = append(b.facts, "no template")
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

func podCount(n int64) string {
	if n == 1 {
		return "1 pod"
	}
	return fmt.Sprint(n, " pods")
}

func amounts(requests map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(requests)) {
		pairs = append(pairs, name+"="+requests[name])
	}
	return cmp.Or(strings.Join(pairs, " "), "no requests")
}
