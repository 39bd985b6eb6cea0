// Package operators compares what kite says of a workload with the Pods that its real operator
// makes. KubeRay and the Kubeflow training operator run inside the test process, against a private
// local cluster. They take minutes to compile, so this is a module of its own, which
// "make test-operators" runs.
package operators
