// Package control runs controllers. It imports no Starlark.
//
// A [Controller] waits for its kinds and then runs a session: caches, a queue
// and workers. Each watched object has an entry that collects what happened to
// it. A worker takes the entry and makes a [Pass]: finalizer, handler, children,
// pruning, status.
//
// # Promises
//
//   - An object is never in two passes at once.
//   - A deletion is delivered before the creation that reuses its name.
//   - A pass is never given a version older than this process's last write.
//   - A pass's own write does not cause another pass; anyone else's does.
//   - Versions in between may be skipped, and objects have no mutual order.
package control
