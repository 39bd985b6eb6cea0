package k8smod_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"kite/internal/testing/testenv"
)

func TestAllowedHostsGovernOtherClusters(t *testing.T) {
	t.Parallel()
	env := testenv.New(t)
	var reached atomic.Int32
	outside := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Add(1) }))
	defer outside.Close()
	redirector := httptest.NewServer(http.RedirectHandler(outside.URL, http.StatusFound))
	defer redirector.Close()
	allowed := strings.NewReplacer("http://", "", "https://", "").Replace(env.Config.Host + "," + redirector.URL)
	kite := env.Run(`
OUTSIDE, REDIRECTOR = var_str("outside"), var_str("redirector")

def kubeconfig(**cluster):
    return json.encode({"current-context": "c", "contexts": [{"name": "c", "context": {"cluster": "c"}}], "clusters": [{"name": "c", "cluster": cluster}]})

for result in [
    k8s.try_config(server = OUTSIDE),
    k8s.try_config(kubeconfig_data = kubeconfig(server = OUTSIDE)),
    k8s.try_config(kubeconfig_data = kubeconfig(server = REDIRECTOR), server = OUTSIDE),
    k8s.try_config(kubeconfig_data = kubeconfig(server = REDIRECTOR, **{"proxy-url": OUTSIDE})),
    k8s.config(kubeconfig_data = kubeconfig(server = REDIRECTOR)).try_list("configmaps"),
]:
    print(result.reason, result.error)
k8s.config(server = k8s.config().server()).list("configmaps")
`, "--allow-net="+allowed, "--var", "outside="+outside.URL, "--var", "redirector="+redirector.URL)
	kite.WaitExit(0)
	refusal := outside.Listener.Addr().String() + " is not among the hosts of --allow-net"
	if kite.Count(refusal) != 5 || kite.Count("PermissionDenied ") != 5 || reached.Load() > 0 {
		t.Errorf("the server outside got %d requests:\n%s", reached.Load(), kite.Output())
	}
}

func TestScheduleWaitsAsLongAsItsFailureAsks(t *testing.T) {
	t.Parallel()
	kite := testenv.New(t).Run(`
calls = []
def work(due):
    calls.append(time.now())
    if len(calls) == 1:
        fail("busy", retry_after = "2500ms")
    print("waited:", calls[1] - calls[0] >= time.duration("2500ms"))
k8s.schedule("@every 1s", work, leader_election = False)`)
	kite.WaitOutput("waited: True")
	kite.Stop()
}
