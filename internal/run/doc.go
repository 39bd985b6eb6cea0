// Package run carries out what the commands ask of a script.
//
// A [Runner] assembles the modules, the host and the way to the cluster from a
// [Config], and runs a script once, again on each edit, or as tests.
//
//	runner.go    assembly, and one run
//	reload.go    --watch
//	preview.go   --once and --dry-run
//	test*.go     kite test
//	shutdown.go  signals, and the grace period after them
//	stream.go    stdout and stderr that are blocked or closed
//	gc.go        the garbage collector's pace
package run
