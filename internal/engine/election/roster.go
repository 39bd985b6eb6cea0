package election

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"strings"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"

	"kite/internal/kube/rawjson"
)

// The Lease of a group has an annotation with the [standing] of each replica, so that each can renew by itself.
const standingPrefix = "kite/replica."

// standingKey has a hash, since a replica's name can be too long for a key.
func standingKey(replica string) string {
	sum := sha256.Sum256([]byte(replica))
	return standingPrefix + hex.EncodeToString(sum[:8])
}

// A standing is what a replica says of itself each time that it renews the group's Lease.
type standing struct {
	Replica  string `json:"replica"`
	Renewals int    `json:"renewals"`
	// Takes is false while it starts and while it stops.
	Takes  bool  `json:"takes"`
	Ranges []int `json:"ranges,omitempty"`
	// Controls is its [Duty].
	Controls string `json:"controls,omitempty"`
}

// A roster is one replica's view of its group. It goes by its own clock alone.
type roster struct {
	clock clock.PassiveClock
	// holder is the name under which the group holds its Lease, and self this replica's own.
	holder, self string

	// mu guards the rest.
	mu     sync.Mutex
	own    standing
	others map[string]sighting
	// gone has those that were once seen, and have left or been silent for too long. They never write again.
	gone map[string]time.Time
}

type sighting struct {
	standing
	// changed is when this replica first saw that count of renewals.
	changed time.Time
	// isListed says that the group's Lease had it at the last look.
	isListed bool
	// hasRenewed says that its count was seen to change. Until then, it may have died long ago.
	hasRenewed bool
	// isLate says that its last renewal was longer ago than [lateAfter].
	isLate bool
}

const (
	// lateAfter allows for one request that stalls. A late replica has no share, so what it does not hold yet goes
	// to others. It may still be writing, so what it holds stays its own until it has gone.
	lateAfter = requestTimeout + retryPeriod
	// goneMemory is longer than any Lease of a replica that has gone can stay valid.
	goneMemory = 4 * LeaseDuration
)

// saw takes in a version of the Lease, which was asked for at a time.
func (r *roster) saw(lease *coordinationv1.Lease, asked time.Time) {
	// Replicas with another number of ranges are timed too: if they have died, their ranges need no second wait.
	isOurs := lease.Spec.HolderIdentity != nil && *lease.Spec.HolderIdentity == r.holder
	listed := standingsIn(lease)
	r.mu.Lock()
	defer r.mu.Unlock()
	now := r.clock.Now()
	for name, said := range listed {
		known, isKnown := r.others[name]
		if _, isGone := r.gone[name]; name == r.self || isGone {
			continue
		}
		if !isKnown || said.Renewals != known.Renewals {
			known.changed, known.hasRenewed = now, isKnown
		}
		known.standing = said
		r.others[name] = known
	}
	for name, known := range r.others {
		// One that is missing may have been erased by mistake, so only its silence proves that it has gone.
		_, isListed := listed[name]
		silence := asked.Sub(known.changed)
		known.isListed, known.isLate = isListed && isOurs, silence >= lateAfter
		r.others[name] = known
		if silence >= LeaseDuration {
			r.gone[name] = now
			delete(r.others, name)
		}
	}
	maps.DeleteFunc(r.gone, func(_ string, since time.Time) bool { return now.Sub(since) > goneMemory })
}

// standingsIn leaves out one that someone has broken, until its replica has renewed again.
func standingsIn(lease *coordinationv1.Lease) map[string]standing {
	all := map[string]standing{}
	for key, text := range lease.Annotations {
		if said := (standing{}); json.Unmarshal([]byte(text), &said) == nil && key == standingKey(said.Replica) {
			all[said.Replica] = said
		}
	}
	return all
}

func removeStandings(lease *coordinationv1.Lease) {
	maps.DeleteFunc(lease.Annotations, func(key, _ string) bool { return strings.HasPrefix(key, standingPrefix) })
}

// edit writes the roster into a version that this replica is about to store. If that has no holder, this
// replica is leaving, and the Lease stays the group's unless it was the last.
func (r *roster) edit(lease *coordinationv1.Lease) {
	r.mu.Lock()
	defer r.mu.Unlock()
	listed := r.listedLocked()
	if !isLeaving(lease) {
		r.own.Replica = r.self
		r.own.Renewals++
		listed = append(listed, r.own)
	} else if len(listed) > 0 {
		lease.Spec.HolderIdentity, lease.Spec.LeaseDurationSeconds = &r.holder, new(int32(LeaseDuration/time.Second))
	}
	removeStandings(lease)
	for _, said := range listed {
		metav1.SetMetaDataAnnotation(&lease.ObjectMeta, standingKey(said.Replica), rawjson.Encode(said))
	}
}

// listedLocked returns the other replicas that the Lease listed when it was last seen, and that have not gone.
func (r *roster) listedLocked() (listed []standing) {
	for _, known := range r.others {
		if known.isListed {
			listed = append(listed, known.standing)
		}
	}
	return listed
}

func (r *roster) isAlone() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.listedLocked()) == 0
}

func (r *roster) isGone(name string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, gone := r.gone[name]
	return gone
}

// announce sets what the next renewal says of this replica.
func (r *roster) announce(takes bool, ranges []int, duty string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.own.Takes, r.own.Ranges, r.own.Controls = takes, ranges, duty
}

// present returns the standings of the replicas that may be alive, this one too. They share the ranges.
func (r *roster) present() map[string]standing {
	return r.standingsWhere(func(known sighting) bool { return !known.isLate })
}

// alive returns those of them that were seen to renew. Only their ranges count as being worked on.
func (r *roster) alive() map[string]standing {
	return r.standingsWhere(func(known sighting) bool { return !known.isLate && known.hasRenewed })
}

func (r *roster) standingsWhere(counts func(sighting) bool) map[string]standing {
	r.mu.Lock()
	defer r.mu.Unlock()
	all := map[string]standing{r.self: r.own}
	for name, known := range r.others {
		if known.isListed && counts(known) {
			all[name] = known.standing
		}
	}
	return all
}
