package karta

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"kite/internal/base/jsontree"
)

// Gang is a set of pods that must be scheduled together. Pods of one namespace
// with the same Group and Keys are in the same gang.
type Gang struct {
	Group string
	// Keys are the results of groupByKeyPaths, or else the workload's name.
	Keys []string
	// Size is how many pods the gang needs. An instance counts its MinReplicas
	// if that is above 0, else its Pods.
	Size int64
	// Topology comes from gangScheduling.podGroup; it is empty for podGroups.
	Topology Topology
}

// Topology tells the scheduler how close together a gang's pods belong.
type Topology struct {
	Name, PreferredLevel, RequiredLevel string
}

type gangMember struct {
	group         string
	component     *componentRules
	keys, filters []*expression
}

type podGroup struct {
	name      string
	topology  Topology
	subGroups map[*componentRules]Topology
}

func (d *Definition) readGangs(s *section) {
	for _, group := range s.children("podGroups") {
		name := group.require("name", "members").text("name")
		for _, member := range group.children("members") {
			d.gangs = append(d.gangs, gangMember{
				name, d.readReference(member, "componentName"), member.expressions("groupByKeyPaths"), member.expressions("filters"),
			})
		}
	}
	if group := s.child("podGroup").require("name"); group.present() {
		d.podGroup = &podGroup{group.text("name"), readTopology(group), map[*componentRules]Topology{}}
		for _, sub := range group.children("subGroups") {
			d.podGroup.subGroups[d.readReference(sub, "componentName")] = readTopology(sub)
		}
	}
}

func readTopology(owner *section) Topology {
	s := owner.child("topology").require("topologyName")
	return Topology{s.text("topologyName"), s.text("preferredTopologyLevel"), s.text("requiredTopologyLevel")}
}

func (w *Workload) gangOf(ctx context.Context, pod jsontree.Value, instance *Instance) (*Gang, error) {
	for _, component := range instance.Component.rules.lineage() {
		for _, member := range w.definition.gangs {
			if member.component != component {
				continue
			}
			if admitted, err := member.admits(ctx, pod); err != nil {
				return nil, err
			} else if admitted {
				return w.memberGang(ctx, member, pod, instance)
			}
		}
	}
	group := w.definition.podGroup
	if group == nil {
		return nil, nil
	}
	gang := &Gang{Group: group.name, Keys: []string{w.Name()}, Topology: group.topology}
	for _, component := range slices.Backward(instance.Component.rules.lineage()) {
		gang.Topology = cmp.Or(group.subGroups[component], gang.Topology)
	}
	instances, err := w.podInstances(ctx)
	gang.Size = neededPods(instances)
	return gang, err
}

func (m gangMember) admits(ctx context.Context, pod jsontree.Value) (bool, error) {
	for _, filter := range m.filters {
		if result, err := filter.requiredKey(ctx, pod); result != "true" {
			return false, err
		}
	}
	return true, nil
}

// groupsBy reports whether pods that differ in selector are in different gangs.
func (m gangMember) groupsBy(selector *expression) bool {
	return selector != nil && slices.ContainsFunc(m.keys, func(key *expression) bool { return key.mentions(selector) })
}

// mentions reports whether e contains other, defaults aside.
func (e *expression) mentions(other *expression) bool {
	subject, _, _ := strings.Cut(other.Source, "//")
	subject = strings.Trim(subject, "( )")
	return e != nil && strings.HasPrefix(subject, ".") && strings.Contains(e.Source, subject)
}

func (w *Workload) memberGang(ctx context.Context, member gangMember, pod jsontree.Value, instance *Instance) (*Gang, error) {
	gang := &Gang{Group: member.group}
	for _, path := range member.keys {
		key, err := path.requiredKey(ctx, pod)
		if err != nil {
			return nil, err
		}
		gang.Keys = append(gang.Keys, key)
	}
	if len(gang.Keys) == 0 {
		gang.Keys = []string{w.Name()}
	}
	instances, err := w.podInstances(ctx)
	if err != nil {
		return nil, err
	}
	instances = slices.DeleteFunc(instances, func(other *Instance) bool {
		if member.groupsBy(instance.Component.rules.instanceID) {
			return other != instance
		}
		return !slices.ContainsFunc(w.definition.gangs, func(m gangMember) bool {
			return m.group == member.group && slices.Contains(other.Component.rules.lineage(), m.component)
		})
	})
	gang.Size = neededPods(instances)
	if group := instance.Component.replicated(); group != nil && member.groupsBy(group.rules.replicaID) {
		gang.Size = podsPerReplica(group, gang.Size)
	}
	return gang, nil
}

func neededPods(instances []*Instance) (pods int64) {
	for _, instance := range instances {
		pods += cmp.Or(count(instance.MinReplicas), instance.Pods())
	}
	return pods
}

// podsPerReplica sizes one copy of a logical group whose children add up to total.
//
// The format does not say what a group's replicas count, and definitions differ.
// The children's replicasPaths tell: if all are computed from the group's, it
// counts copies and they are totals; if only some are, it counts the pods of one
// copy; if none is, the children already describe one copy.
func podsPerReplica(group *Component, total int64) int64 {
	if group.PodBearing || len(group.Instances) != 1 || count(group.Instances[0].Replicas) == 0 {
		return total
	}
	derived := 0
	for _, child := range group.Children {
		if child.rules.replicas.mentions(group.rules.replicas) {
			derived++
		}
	}
	switch scale := count(group.Instances[0].Replicas); derived {
	case 0:
		return total
	case len(group.Children):
		return total / scale
	default:
		return scale
	}
}
