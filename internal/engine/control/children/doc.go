// Package children makes a parent's children what its handler returned.
//
// [Keeper.Sync] goes through these steps:
//
//  1. desire.go checks all children, and gives each its marks (ownership.go).
//  2. record.go notes their kinds on the parent, so that pruning finds them after any restart.
//  3. decide.go says, with no request, what each child needs, and apply.go does it.
//     If the server refuses an update, repair.go, keyless.go and recreate.go look for another way.
//  4. prune.go deletes the children that are no longer returned, unless brake.go holds it back.
//
// watch.go keeps a watch for each kind of child, and reports the parents whose children change.
// The garbage collector deletes children with their parent; remote.go does that for those it cannot.
// Each child has a site, which is its cluster (site.go); foreign.go has what is special about other clusters.
package children
