// Package runtime hosts Starlark scripts. It knows nothing of Kubernetes.
//
// [Load] compiles a script and the files it loads into a [Program], with no
// effects. A [Host] runs it with a set of modules, variables and permissions.
//
// A [Builtin] is declared once. Argument checks, its try_ twin, the permission
// gate, static analysis and the reference pages all read that declaration.
//
// # Concurrency
//
// The main script runs alone. A [Callback] runs only while the main script is
// inside [Call.Block] or has ended. As long as at most one callback can run at a
// time, globals stay writable; otherwise everything a callback can reach is
// frozen first, and callbacks run in parallel.
//
// Frozen values do not let the main script run beside callbacks, as it can still
// assign its variables. So it goes on only between calls, and a call never sees a
// variable change. While it waits for a slow call, other calls start as usual.
package runtime
