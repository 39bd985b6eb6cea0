// Package cli is kite's command line: its commands, their flags, and the wiring.
package cli

import (
	"cmp"
	"os"
)

// Options say what sets one build of kite apart.
type Options struct {
	// Version is what "kite version" prints.
	Version string
}

var version = "dev"

// Main runs the command in os.Args and ends the process.
func Main(options Options) {
	version = cmp.Or(options.Version, version)
	paceCollector()
	os.Exit(execute(splitShebang(os.Args[1:])))
}
