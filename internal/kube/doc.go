// Package kube is kite's Kubernetes client: discovery, reads, writes and caches,
// all on compact JSON text. It imports no Starlark.
//
// Every write passes [Client.Write], which asks the context's
// [Supervisor] for clearance, and tells the caches about the result. So a read
// from a [Cache] is never older than this process's last write.
//
// Objects are read and written through a [Backend]. A dry run wraps it in a
// [Preview], which keeps that promise: reads see what the writes would have done.
package kube
