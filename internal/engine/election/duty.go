package election

import (
	"context"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordination "k8s.io/client-go/kubernetes/typed/coordination/v1"
)

// A Duty describes what a replica would control as the leader, or is "" while it cannot tell. Replicas
// of one script have the same. Scripts that share a Lease by accident do not, and only one of them ever acts.
type Duty func() string

// dutyAnnotation holds the leader's identity, dutySeparator and its duty. A leader
// that does not know the annotation leaves its predecessor's, which the identity gives away.
const (
	dutyAnnotation = "kite/leader"
	dutySeparator  = " controls "
)

// dutyLeases is a client of Leases that writes this replica's duty, and compares the leader's with it.
type dutyLeases struct {
	coordination.LeaseInterface
	election *Election
}

// Leases implements [coordination.LeasesGetter] for the one namespace that the client has.
func (l dutyLeases) Leases(string) coordination.LeaseInterface { return l }

func (l dutyLeases) Get(ctx context.Context, name string, options metav1.GetOptions) (*coordinationv1.Lease, error) {
	asked := time.Now()
	lease, err := l.LeaseInterface.Get(ctx, name, options)
	l.show(lease, asked, err)
	if err == nil && lease.Spec.HolderIdentity != nil {
		if duty, isHolders := strings.CutPrefix(lease.Annotations[dutyAnnotation], *lease.Spec.HolderIdentity+dutySeparator); isHolders {
			l.election.compareDuty(*lease.Spec.HolderIdentity, duty)
		}
	}
	return lease, err
}

func (l dutyLeases) Create(ctx context.Context, lease *coordinationv1.Lease, options metav1.CreateOptions) (*coordinationv1.Lease, error) {
	return l.LeaseInterface.Create(ctx, l.withDuty(lease), options)
}

func (l dutyLeases) Update(ctx context.Context, lease *coordinationv1.Lease, options metav1.UpdateOptions) (*coordinationv1.Lease, error) {
	asked := time.Now()
	stored, err := l.LeaseInterface.Update(ctx, l.withDuty(lease), options)
	l.show(stored, asked, err)
	return stored, err
}

// show tells the roster, if there is one, of a reply.
func (l dutyLeases) show(lease *coordinationv1.Lease, asked time.Time, err error) {
	if roster := l.election.rules.roster; roster != nil && err == nil {
		roster.saw(lease, asked)
	}
}

func (l dutyLeases) withDuty(lease *coordinationv1.Lease) *coordinationv1.Lease {
	lease = lease.DeepCopy()
	delete(lease.Annotations, dutyAnnotation)
	if duty := l.election.duty(); duty != "" {
		metav1.SetMetaDataAnnotation(&lease.ObjectMeta, dutyAnnotation, l.election.lease.Identity+dutySeparator+duty)
	}
	if roster := l.election.rules.roster; roster != nil {
		roster.edit(lease)
	} else {
		removeStandings(lease) // of sharded replicas that died
	}
	return lease
}

// compareDuty warns, once for each, of a leader that does not do this replica's work.
func (e *Election) compareDuty(leader, duty string) {
	own := e.duty()
	if own == "" || own == duty || leader == e.lease.Identity {
		return
	}
	if _, warned := e.strangers.LoadOrStore(leader, true); !warned {
		e.log.Warn("the Lease's holder controls other objects than this script, so it seems to be another script, "+
			"and this one handles nothing while that runs; give one of them another name= or leader_election_id=",
			"leader", leader, "leader_controls", duty, "script_controls", own)
	}
}
