package control

import (
	"fmt"

	"kite/internal/engine/election"
	"kite/internal/kube"
)

// This file gives the members of a manager their authority. All of it needs the manager's lock.

// authorityLocked is for a member that is not shared out. It needs no election for a nil lease, or for a preview, which changes nothing.
func (m *Manager) authorityLocked(client *kube.Client, lease *Lease, duty election.Duty) (authority, error) {
	if lease == nil || client.Options().Preview != nil {
		return unelected{}, nil
	}
	if err := m.checkLeaseLocked(*lease); err != nil {
		return nil, err
	}
	if m.election != nil && m.election.Join() {
		return m.election, nil
	}
	started, err := m.startElectionLocked(client, *lease, duty)
	if err != nil {
		return nil, err
	}
	m.election = started
	m.options.Metrics.TrackLease(started.Lease().Name, started.Leading)
	return started, nil
}

// startElectionLocked takes the duty of the first member for that of the process.
func (m *Manager) startElectionLocked(client *kube.Client, lease Lease, duty election.Duty) (*election.Election, error) {
	if !m.sharesOut(client, &lease) {
		return election.Start(client, lease, duty, m.options.Log)
	}
	group, err := m.joinGroupLocked(client, lease, duty)
	if err != nil {
		return nil, err
	}
	return group.StartLeader(m.options.Log)
}

// sharesOut is false under --once, which passes over all objects as the one holder of the script's Lease.
func (m *Manager) sharesOut(client *kube.Client, lease *Lease) bool {
	return lease != nil && lease.Shards > 0 && !m.options.Once && client.Options().Preview == nil
}

func (m *Manager) joinGroupLocked(client *kube.Client, lease Lease, duty election.Duty) (*election.Group, error) {
	if err := m.checkLeaseLocked(lease); err != nil {
		return nil, err
	}
	if m.group == nil || !m.group.Join() {
		started, err := election.StartGroup(client, lease, duty, m.options.Log)
		if err != nil {
			return nil, err
		}
		m.group = started
		m.options.Metrics.TrackRanges(lease.Name, started.Holders)
	}
	return m.group, nil
}

// checkLeaseLocked compares a Lease with that of the members that still run.
func (m *Manager) checkLeaseLocked(lease Lease) error {
	inUse := m.election != nil && m.election.HasMembers() || m.group != nil && m.group.HasMembers()
	switch {
	case !inUse:
		m.lease = lease
	case m.lease.Shards != lease.Shards:
		return election.ErrOtherShards
	case m.lease != lease:
		return fmt.Errorf("the controllers of one script share one Lease, and an earlier one uses %s as %s", m.lease.Key, m.lease.Identity)
	}
	return nil
}
