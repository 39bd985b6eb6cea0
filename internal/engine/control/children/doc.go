// Package children makes a parent's children what its handler returned.
//
// [Keeper.Sync] goes through these steps:
//
//  1. desire.go checks all children, and gives each its marks (marks.go).
//  2. kinds.go notes their kinds on the parent, so that pruning finds them after any restart.
//  3. decide.go says, with no request, what each child needs, and apply.go does it.
//  4. prune.go deletes the children that are no longer returned.
//
// watch.go keeps a watch for each kind of child, and reports the parents whose children change.
package children
