// Package analysis reads a script: which rights it needs, which files it reads, and
// which controllers and webhooks it starts.
//
// [Analyze] works in two steps. It runs the top level and main() with every effect
// recorded and none performed (toplevel.go). It then follows each handler through all
// that it can call, with package flow (inference.go).
//
// It knows no builtin by name. A builtin's declaration says what a call does (builtins.go),
// which requests it makes (requests.go) and what it returns (shapes.go). The engine says
// what a controller needs (controller.go).
package analysis
