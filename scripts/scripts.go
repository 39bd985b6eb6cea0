// Package scripts holds the Starlark controllers that ship inside kite.
package scripts

import "embed"

// FS holds the scripts by file name.
//
//go:embed *.star
var FS embed.FS
