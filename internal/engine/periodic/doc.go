// Package periodic runs a function at the times of a cron line. A [Runner] is the [control.Work] of
// one schedule, so the manager gives it the Lease, the probes and the grace period.
//
// One goroutine makes all runs, so none overlaps another. It keeps one time, up to which all is settled:
//
//	At the start     the record's, but no earlier than the process's start less the catch-up
//	A run is due     of all that have come due since, only the latest is made
//	It succeeds      it is settled, and so is one that is given up
//	It fails         it is retried after a backoff, until the next is due and takes its place
//	It names a wait  nothing is called before that is over, be it a retry or a later run
//	kite stops       the record says that it was begun, so the next leader makes it again
//
// The record is the annotations of a Lease object that nobody holds (record.go).
package periodic
