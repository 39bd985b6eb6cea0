package kube

// A Right is a set of verbs on one resource, in the terms of RBAC.
type Right struct {
	// Kind is any spelling that [Client.Resolve] takes.
	Kind, Subresource string
	Verbs             []string
	// Namespaces is empty for all, and so is Name.
	Namespaces []string
	Name       string
}
