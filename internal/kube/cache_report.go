package kube

import "strings"

// A CacheReport says what a cache keeps, and what that costs.
type CacheReport struct {
	Kind string `json:"kind"`
	// Selection is the namespace and the selectors, or "" for all objects.
	Selection string `json:"selection,omitempty"`
	Objects   int    `json:"objects"`
	// Bytes is the size of the objects' text.
	Bytes int `json:"bytes"`
	// Whole says that nothing is cut, and Why may name the line that is the cause.
	Whole bool   `json:"whole"`
	Why   string `json:"why,omitempty"`
	// MetadataOnly says that the server sends nothing else.
	MetadataOnly bool `json:"metadataOnly,omitempty"`
	// Fields lists what is kept, besides what kite itself reads of any object.
	Fields []string `json:"fields,omitempty"`
}

// Report takes time in proportion to the number of objects.
func (c *Cache) Report() CacheReport {
	q := c.query
	report := CacheReport{
		Kind: q.Resource.String(), Selection: strings.Join(strings.Fields(q.Namespace+" "+q.Labels+" "+q.Fields+q.Shard.String()), " "),
		Whole: q.Keep.IsWhole(), MetadataOnly: metadataSuffices(q.Keep),
	}
	for _, item := range c.candidates(Scope{}) {
		obj := item.(*Object)
		report.Objects++
		report.Bytes += len(obj.JSON) + len(obj.Applied)
	}
	if !report.Whole {
		report.Fields = c.wanted.Paths()
	} else if q.Keep != nil {
		report.Why = q.Keep.Why
	}
	return report
}
