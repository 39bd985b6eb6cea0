// Command kite runs Kubernetes controllers that are written in Starlark.
package main

import "kite/cli"

// version is set when the binary is linked.
var version = "dev"

func main() { cli.Main(cli.Options{Version: version}) }
