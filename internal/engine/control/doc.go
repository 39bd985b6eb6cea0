// Package control runs controllers. It imports no Starlark.
//
// A [Manager] holds what the controllers of a process share. A [Controller] waits for
// its kinds and then runs a loop, which wires these together:
//
//	schedule   decides when an object runs next, and hands out a job
//	pass.go    does one job: finalizer, handler, children, status
//	children   applies and prunes what the handler returned
//	reads      notices changes of what the handler read
//
// Each of the three packages has its own lock, and calls no other while it holds it, except
// that the scheduler tells reads to forget an object. A pass has no lock: it serves one goroutine.
//
// # Promises
//
//   - An object is never in two passes at once.
//   - A deletion is delivered before the creation that reuses its name.
//   - A pass is never given a version older than this process's last write.
//   - A pass's own write does not cause another pass; anyone else's does.
//   - No child is deleted unless the server has confirmed that the handler saw the current parent.
//   - Versions in between may be skipped, and objects have no mutual order.
package control
