// Package testenv runs tests against a real cluster and a real kite process.
//
//	func TestMain(m *testing.M) { testenv.Main(m) }
//
//	func TestScalesDown(t *testing.T) {
//		t.Parallel()
//		env := testenv.New(t) // a fresh namespace
//		env.Apply(deploymentYAML)
//		kite := env.Run(script, "--var", "max=3") // kite run script.star -n NAMESPACE ...
//		env.WaitFor("deployment", "web", "spec.replicas", 3)
//		kite.WaitOutput("scaled web")
//		if writes := kite.Requests().Writes().Resource("deployments"); len(writes) != 1 {
//			t.Errorf("want one write, got:\n%s", writes)
//		}
//	}
//
// Methods fail the test themselves, and so belong on its goroutine; those named
// Try return the error, for use in [Eventually]. Everything is cleaned up when
// the test ends. Kinds are written as for kubectl, and paths in gjson's syntax.
//
//   - Clusters: [New] shares one among a package's tests, started on first use;
//     [NewPrivate] starts one that the test may disturb.
//   - Objects: [Env.Apply], [Env.Get], [Env.List], [Env.Patch], [Env.Delete],
//     [Env.InstallCRD], [Env.Kubectl]. [Env.In] gives another namespace.
//   - Waiting: [Eventually], [Env.WaitFor], [Env.WaitExists], [Env.WaitGone].
//   - kite: [Env.Run], [Env.Start], and [Start] for commands that need no cluster.
//     Each process has its own user, so [Process.Requests] lists just its requests.
//     [Env.NewIdentity] does the same for a client inside the test.
//   - Faults: [Env.NewProxy].
//
// The garbage collector, and the check of owner references written by users who
// are not administrators, learn of a new CRD up to 30 seconds late.
//
// Environment variables:
//
//	KITE_TEST_JOIN=1   use the cluster left by `kite cluster up --audit` in New
//	KITE_TEST_BINARY   a kite to use, rather than building one into bin/
//	KITE_COMPAT_DIR    see [CompatDir]
package testenv
