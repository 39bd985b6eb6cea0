// Package localcluster runs a real Kubernetes control plane (etcd,
// kube-apiserver and kube-controller-manager) as child processes on loopback.
//
// [Start] gives a throwaway cluster: its processes and its folder go when it is
// stopped or when the calling process ends, even by SIGKILL. [Shared] keeps such
// a cluster in a background process for others to join, and [JoinOrStart] picks
// between the two. [FindBinaries] gets the programs.
//
// Every port needs a credential that only the calling user can read. Nothing
// here reads or writes the user's own kubeconfig.
package localcluster
