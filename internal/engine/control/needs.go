package control

import "kite/internal/kube"

// This file states every request that the engine sends for a controller. The generated
// RBAC rules come from it, and in tests a request that it leaves out ends the process.

// A Need is a right that the engine uses, and the reason for it.
type Need struct {
	kube.Right
	// Why follows a script's line in the explanation of a rule.
	Why string
}

// Needs returns what a controller needs whatever its handlers return. primary is the resource of its Kind.
func (s Spec) Needs(primary *kube.Resource) []Need {
	// The engine reads an object again before it deletes a child, and after a conflict.
	needs := []Need{s.needOnPrimary("k8s.control", "", "get", "list", "watch")}
	watch := []string{"list", "watch"}
	for _, kind := range s.Owned {
		needs = append(needs, Need{kube.Right{Kind: kind, Verbs: watch, Namespaces: s.OwnedNamespaces(primary)}, "watch_owned"})
	}
	for _, related := range s.Related {
		needs = append(needs, Need{kube.Right{Kind: related.Kind, Verbs: watch, Namespaces: related.Namespaces}, "watch_related"})
	}
	if s.NamespaceLabels != "" {
		needs = append(needs, Need{kube.Right{Kind: namespaceKind, Verbs: watch}, "namespace_labels"})
	}
	if s.Sharded {
		needs = append(needs, needsToShare(*s.Lease)...)
	} else if s.Lease != nil {
		needs = append(needs, NeedToLead(*s.Lease))
	}
	if primary.Custom() {
		needs = append(needs, s.needToReportFailures(primary))
	}
	if s.Finalize != nil {
		needs = append(needs, s.NeedsToFinalize(primary)...)
	}
	if s.ChildrenAnywhere {
		// The finalizer has to come off again, even if the script has stopped returning children.
		needs = append(needs, s.needOnPrimary("children_anywhere", "", "patch"), s.needToReportFailures(primary))
	}
	if len(s.Replaces) > 0 {
		needs = append(needs, s.needOnPrimary("replaces", "", "patch"))
	}
	return needs
}

// NeedToLead returns what an election takes.
func NeedToLead(lease Lease) Need { return needOnLease(lease, lease.OfLeader(), "leader_election") }

func needOnLease(lease Lease, name, why string) Need {
	return Need{kube.Right{
		Kind: "leases.coordination.k8s.io", Verbs: []string{"get", "create", "update"}, Namespaces: []string{lease.Namespace}, Name: name,
	}, why}
}

func needsToShare(lease Lease) []Need {
	group := needOnLease(lease, lease.Name, "shards")
	group.Verbs = append(group.Verbs, "patch")
	needs := []Need{group}
	for index := range lease.Shards {
		needs = append(needs, needOnLease(lease, lease.OfRange(index), "shards"))
	}
	return needs
}

// NeedsToFinalize is the part of [Spec.Needs] that [Handlers.Finalize] adds.
func (s Spec) NeedsToFinalize(primary *kube.Resource) []Need {
	return []Need{s.needOnPrimary("finalize", "", "patch"), s.needToReportFailures(primary)}
}

// NeedsForStatus returns what it takes to write a [Result.Status].
func (s Spec) NeedsForStatus(primary *kube.Resource) []Need {
	subresource := ""
	if primary.HasStatus {
		subresource = "status"
	}
	return []Need{s.needOnPrimary("returns a status", subresource, "patch")}
}

// NeedsAsParent returns what [Result.Children] takes even if it is empty.
func (s Spec) NeedsAsParent(primary *kube.Resource) []Need {
	needs := []Need{s.needOnPrimary("a parent records its children's kinds", "", "patch"), s.needToReportFailures(primary)}
	if primary.Custom() && primary.HasStatus {
		needs = append(needs, s.needOnPrimary("a parent gets a Ready condition", "status", "patch"))
	}
	return needs
}

// NeedsForChild returns what it takes to apply, watch and prune the children of one kind.
func (s Spec) NeedsForChild(primary *kube.Resource, kind string) Need {
	need := s.NeedsForLastingChild(primary, kind)
	need.Verbs = append(need.Verbs, "delete")
	return need
}

// NeedsForLastingChild is [Spec.NeedsForChild] for children that are kept and never recreated, so that nothing deletes them.
func (s Spec) NeedsForLastingChild(primary *kube.Resource, kind string) Need {
	verbs := []string{"get", "list", "watch", "create", "patch"}
	return Need{kube.Right{Kind: kind, Verbs: verbs, Namespaces: s.ChildNamespaces(primary)}, "returns it as a child"}
}

// NeedsAsOwner returns what a child adds unless it is kept. No request names this
// right: the server's admission asks for it when it sees the owner reference.
func (s Spec) NeedsAsOwner() Need {
	return s.needOnPrimary("children block their owner's deletion", "finalizers", "update")
}

// ChildNamespaces returns where children can be, or nil for anywhere.
func (s Spec) ChildNamespaces(primary *kube.Resource) []string {
	if s.ChildrenAnywhere {
		return nil
	}
	return s.OwnedNamespaces(primary)
}

// OwnedNamespaces returns where the objects that the primary kind owns can be, or nil for anywhere.
func (s Spec) OwnedNamespaces(primary *kube.Resource) []string {
	if primary.Namespaced {
		return s.Namespaces
	}
	return nil
}

func (s Spec) needOnPrimary(why, subresource string, verbs ...string) Need {
	return Need{kube.Right{Kind: s.Kind, Subresource: subresource, Verbs: verbs, Namespaces: s.Namespaces}, why}
}

// needToReportFailures has patch, since an event that repeats is counted up.
func (s Spec) needToReportFailures(primary *kube.Resource) Need {
	namespaces := s.Namespaces
	if !primary.Namespaced {
		namespaces = []string{"default"}
	}
	return Need{kube.Right{Kind: "events", Verbs: []string{"create", "patch"}, Namespaces: namespaces}, "a failure gives a Warning event"}
}
