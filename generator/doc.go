// Package generator turns a script into the manifests that run it in a cluster,
// with just the rights that it needs.
//
// [Analyze] gives an [Analysis] with the RBAC rules, the CRDs and the files, and has no
// effect outside the process. [NewManifests] makes Kubernetes objects of it, which a
// caller may adjust. [Manifests.YAML], [Manifests.Kustomization] and [Manifests.Chart] all
// render those same objects.
package generator
