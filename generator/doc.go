// Package generator turns a script into the manifests that run it in a cluster,
// with just the rights that it needs.
//
// [Analyze] runs the script's top level and main() with every effect recorded and
// none performed, and then follows each handler through all that it can call. The
// [Analysis] holds the RBAC rules, the CRDs and the files. [NewManifests] makes
// Kubernetes objects of it, which a caller may adjust before printing them.
package generator
