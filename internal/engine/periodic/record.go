package periodic

import (
	"context"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kite/internal/engine/control"
	"kite/internal/kube"
	"kite/internal/kube/rawjson"
)

// A Record is what one process leaves for the next. The zero Record is that of a schedule that is new.
type Record struct {
	// Cron is the line and the zone that the times belong to.
	Cron string
	// Settled is the time up to which no run is owed, and Begun the due time of the last run that was begun.
	Settled, Begun time.Time
	// Succeeded is when a run last ended well.
	Succeeded time.Time
}

// A Store keeps one schedule's record.
type Store interface {
	Load(context.Context) (Record, error)
	Save(context.Context, Record) error
}

// Every later version has to read these.
const cronAnnotation = "kite/schedule"

func (r *Record) timeAnnotations() map[string]*time.Time {
	return map[string]*time.Time{"kite/settled": &r.Settled, "kite/begun": &r.Begun, "kite/succeeded": &r.Succeeded}
}

const leases = "leases.coordination.k8s.io"

// Needs returns every right that the engine uses for a schedule.
func (s Spec) Needs() (needs []control.Need) {
	if s.Lease != nil {
		needs = append(needs, control.NeedToLead(*s.Lease))
	}
	if s.RecordAt != nil {
		needs = append(needs, control.Need{Why: "a schedule records its last run", Right: kube.Right{
			Kind: leases, Verbs: []string{"get", "create", "patch"}, Namespaces: []string{s.RecordAt.Namespace}, Name: s.RecordAt.Name,
		}})
	}
	return needs
}

// InCluster returns the store that is the Lease with a key.
func InCluster(client *kube.Client, key kube.Key) Store { return leaseStore{client, key} }

type leaseStore struct {
	client *kube.Client
	key    kube.Key
}

// requestTimeout keeps a stalled request from holding up a run for long.
const requestTimeout = 5 * time.Second

func (s leaseStore) Load(ctx context.Context) (Record, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	res, err := s.client.Resolve(ctx, leases)
	if err != nil {
		return Record{}, err
	}
	lease, err := s.client.Get(ctx, res, s.key)
	if err != nil {
		return Record{}, kube.IgnoreNotFound(err)
	}
	record := Record{Cron: lease.Annotation(cronAnnotation)}
	for name, field := range record.timeAnnotations() {
		*field, _ = time.Parse(time.RFC3339Nano, lease.Annotation(name)) // what is no time counts as none
	}
	return record, nil
}

func (s leaseStore) Save(ctx context.Context, record Record) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	res, err := s.client.Resolve(ctx, leases)
	if err != nil {
		return err
	}
	annotations := map[string]string{cronAnnotation: record.Cron}
	for name, field := range record.timeAnnotations() {
		if !field.IsZero() {
			annotations[name] = field.UTC().Format(time.RFC3339Nano)
		}
	}
	_, err = s.client.Write(ctx, kube.Write{Verb: kube.Apply, Resource: res, Key: s.key, Force: true, Body: rawjson.Encode(coordinationv1.Lease{
		TypeMeta:   metav1.TypeMeta{APIVersion: res.APIVersion(), Kind: res.Kind},
		ObjectMeta: metav1.ObjectMeta{Name: s.key.Name, Annotations: annotations},
	})})
	return err
}

// forgetful is the store of a schedule that needs no record.
type forgetful struct{}

func (forgetful) Load(context.Context) (Record, error) { return Record{}, nil }
func (forgetful) Save(context.Context, Record) error   { return nil }
