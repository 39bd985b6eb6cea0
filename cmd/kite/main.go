// Command kite runs Kubernetes controllers that are written in Starlark.
package main

import "os"

// version is set when the binary is linked.
var version = "dev"

func main() {
	paceCollector()
	os.Exit(execute(splitShebang(os.Args[1:])))
}
