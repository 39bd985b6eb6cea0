// Package k8sobj builds Kubernetes objects for scripts: the k8s.obj
// constructors and k8s.quantity. It needs no cluster.
//
// The structs of k8s.io/api say which fields exist and what they take, but are
// never filled in. A constructor checks the script's values against them while
// it writes JSON text, so the result holds what the script gave and no more.
// That text is the whole state of a value, which makes it immutable.
package k8sobj
