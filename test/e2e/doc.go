// Package e2e tests kite beside real third-party operators, which run inside the
// test process against a private local cluster. They are why this folder is a Go
// module of its own: kite itself does not depend on controller-runtime.
package e2e
