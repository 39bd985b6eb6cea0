package kube

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"

	"k8s.io/apimachinery/pkg/sharding"
	"k8s.io/apimachinery/pkg/watch"
)

// ParentUIDLabel stands in for the owner reference that a child outside its parent's namespace cannot have.
const ParentUIDLabel = "kite/parent-uid"

// A Shard is one of some equal ranges of the hashes of UIDs. The zero value has every object.
type Shard struct {
	// start and end are spelt as the server wants them.
	start, end string
	byOwner    bool
}

// NewShard returns one of count ranges.
func NewShard(index, count int) Shard {
	bound := func(i int) string {
		scaled := new(big.Int).Lsh(big.NewInt(int64(i)), 64)
		return fmt.Sprintf("0x%016x", scaled.Div(scaled, big.NewInt(int64(count))))
	}
	return Shard{start: bound(index), end: bound(index + 1)}
}

// OfOwners returns the shard of the objects whose owner is in s. An object that names no parent is in all such shards.
func (s Shard) OfOwners() Shard {
	s.byOwner = s != Shard{}
	return s
}

// String is "" for the zero value.
func (s Shard) String() string {
	switch {
	case s == Shard{}:
		return ""
	case s.byOwner:
		return " owners " + s.start + ".." + s.end
	}
	return " " + s.start + ".." + s.end
}

// Has reports whether an object is in the shard.
func (s Shard) Has(obj *Object) bool {
	switch {
	case s == Shard{}:
		return true
	case !s.byOwner:
		return s.hasUID(obj.UID)
	}
	parent := cmp.Or(obj.Label(ParentUIDLabel), obj.Controller().Get("uid").Str)
	uids := []string{parent}
	for _, uid := range obj.Meta("ownerReferences.#.uid").Array() {
		uids = append(uids, uid.Str)
	}
	return parent == "" || slices.ContainsFunc(uids, s.hasUID)
}

func (s Shard) hasUID(uid string) bool {
	hash := "0x" + sharding.HashField(uid)
	return !sharding.HexLess(hash, s.start) && sharding.HexLess(hash, s.end)
}

// selector is "" where the server cannot select. One without that feature ignores it, and sends everything.
func (s Shard) selector() string {
	if s.byOwner || s == (Shard{}) {
		return ""
	}
	return sharding.NewSelector(sharding.ShardRangeRequirement{Key: "object.metadata.uid", Start: s.start, End: s.end}).String()
}

// eventFor returns what an event means to a cache of the shard.
func (s Shard) eventFor(kind watch.EventType, obj *Object) watch.EventType {
	switch {
	case kind == watch.Bookmark || s.Has(obj):
		return kind
	case s.byOwner && kind != watch.Added:
		return watch.Deleted // it may have had another owner
	}
	return watch.Bookmark
}
