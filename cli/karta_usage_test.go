package cli

import (
	"encoding/csv"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"kite/internal/testing/testenv"
)

// kartaRuns runs kite karta commands in one namespace.
type kartaRuns struct {
	*testenv.Env
	t     *testing.T
	token string
}

// expect checks the exit code and that each pattern matches, and returns the standard output.
func (k kartaRuns) expect(code int, line string, patterns ...string) string {
	k.t.Helper()
	kite := k.Start(testenv.Command{Args: strings.Fields("karta " + line + " -n " + k.Namespace), Token: k.token})
	kite.WaitExit(code)
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(kite.Output()) {
			k.t.Errorf("kite karta %s: no match for `%s` in:\n%s", line, pattern, kite.Output())
		}
	}
	return kite.Stdout()
}

// allowed returns runs by a user who may only list the resources.
func (k kartaRuns) allowed(name, resources string) kartaRuns {
	k.Kubectl("create", "serviceaccount", name)
	k.Kubectl("create", "role", name, "--verb=list", "--resource="+resources)
	k.Kubectl("create", "rolebinding", name, "--role="+name, "--serviceaccount="+k.Namespace+":"+name)
	first, _, _ := strings.Cut(resources, ",")
	testenv.Eventually(k.t, func() error {
		_, _, err := k.TryKubectl("", "auth", "can-i", "list", first, "--as=system:serviceaccount:"+k.Namespace+":"+name)
		return err
	})
	k.token = k.Token(name)
	return k
}

const (
	gpuPod = `{metadata: {labels: {app: a}, annotations: {kite/simulate: running}},
		spec: {restartPolicy: Never, containers: [{name: c, image: x, resources: {limits: {cpu: 250m, nvidia.com/gpu: 4}}}]}}`
	timestamp = `\d{4}-\d\d-\d\dT[\d:]+Z`
)

var gpuDeployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: chat}, spec: {replicas: 3, selector: {matchLabels: {app: a}},
	template: ` + strings.Replace(gpuPod, "Never", "Always", 1) + `}}`

func controlledBy(owner testenv.Object) string {
	return fmt.Sprintf("ownerReferences: [{controller: true, apiVersion: %s, kind: %s, name: %q, uid: %s}]",
		owner.Str("apiVersion"), owner.Str("kind"), owner.Name(), owner.Str("metadata.uid"))
}

func TestKartaGetShowsLiveUse(t *testing.T) {
	t.Parallel()
	k := kartaRuns{Env: testenv.New(t), t: t}
	nightly := k.Apply(`{apiVersion: batch/v1, kind: CronJob, metadata: {name: nightly},
		spec: {schedule: "0 0 1 1 *", suspend: true, jobTemplate: {spec: {template: ` + gpuPod + `}}}}`)
	for _, name := range []string{"run-1", "run-2"} {
		k.Apply(`{apiVersion: batch/v1, kind: Job, metadata: {name: ` + name + `, ` + controlledBy(nightly) + `}, spec: {template: ` + gpuPod + `}}`)
		k.WaitFor("job", name, "status.ready", 1)
	}
	crd := k.InstallCRD("Sweep")
	sweep := k.Apply(`{apiVersion: ` + crd.APIVersion + `, kind: Sweep, metadata: {name: "007"}}`)
	for _, state := range []string{"running", "pending", "failed"} {
		k.Apply(`{apiVersion: v1, kind: Pod, metadata: {name: ` + state + `, annotations: {kite/simulate: ` + state + `}, ` + controlledBy(sweep) + `},
			spec: {containers: [{name: c, image: x, resources: {limits: {memory: 1Gi, nvidia.com/mig-1g.10gb: 1}}}]}}`)
	}
	k.WaitFor("pod", "failed", "status.phase", "Failed")
	k.WaitFor("pod", "running", "status.phase", "Running")

	k.expect(0, "get", `^KIND .* GPUS +LIVE-PODS +LIVE-CPU +LIVE-MEMORY +LIVE-GPUS +SINCE +GAPS +ACCELERATORS +LIVE-ACCELERATORS
CronJob +nightly +Suspend\w+ +1 +250m +0 +4 +2 +500m +0 +8 +`+timestamp+` +\d +nvidia.com/gpu=4 +nvidia.com/gpu=8
Sweep +007 +\? +\? +\? +\? +\? +2 +0 +2Gi +2 +`+timestamp+` +1 +\? +nvidia.com/mig-1g.10gb=2
TOTAL +- +- +1 +250m +0 +4 +4 +500m +2Gi +10 +`, "gap: Sweep .*/007: no Karta definition for "+crd.APIVersion+"/Sweep")
	page, err := os.ReadFile("../docs/karta.md")
	header, _, _ := strings.Cut(k.expect(0, "get cronjobs"), "\n")
	if err != nil || !regexp.MustCompile(strings.Join(strings.Fields(header), " +")).Match(page) {
		t.Errorf("the manual should show the columns %s (%v)", header, err)
	}
	k.expect(0, "get cronjobs,jobs,jobs", `\nJob +run-1 .*\nJob +run-2 .*\nTOTAL +- +- +1 +250m +0 +4 +2 +500m +0 +8 `, "run-1 is part of CronJob/nightly")
	k.expect(0, "describe cronjob/nightly", `Live: +2 pods, .* 8 GPUs .* since `+timestamp)
	k.expect(0, "get --ignore-device nvidia.com/mig-*", `TOTAL .* 2Gi +8 `)

	records, err := csv.NewReader(strings.NewReader(k.expect(0, "get -o csv"))).ReadAll()
	if err != nil || len(records) != 3 {
		t.Fatalf("%v in %q", err, records)
	}
	if got, want := strings.Join(records[2][2:18], ","), "Sweep,'007,,,,,,,,,2,0,2147483648,2,nvidia.com/mig-1g.10gb=2,1"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}

	t.Log("with no right to pods, the Jobs' use is in no other row")
	k.allowed("no-pods", "jobs,cronjobs").expect(1, "get", `\nJob +run-1 +Running +1 +250m +0 +4 +\? +\? +\? +\? +\? +1\n`, "gap: the pods cannot be listed")

	t.Log("with no right to ReplicaSets, a Deployment's zero is flagged")
	k.Apply(gpuDeployment)
	k.WaitFor("deployment", "chat", "status.readyReplicas", 3)
	k.allowed("no-link", "deployments,pods").expect(0, "get deploy", `chat .* 12 +0 +0 +0 +0 +- +1\n`, "gap: Deployment .*through apps/v1/ReplicaSet")

	t.Log("an owner with no definition is named also where a workload stands between it and the pods")
	k.Patch("deployment", "chat", "{metadata: {"+controlledBy(sweep)+"}}")
	k.expect(0, "get", `\nDeployment +chat .* 12 +3 +750m +0 +12 `, "note: Deployment .*/chat is controlled by Sweep/007, which has no definition")
}

func TestKartaGetNamesAClaimThatRowsShare(t *testing.T) {
	t.Parallel()
	k := kartaRuns{Env: testenv.New(t), t: t}
	k.Needs(testenv.DeviceClaims)
	for _, name := range []string{"common", "own"} {
		k.Apply(`{apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: ` + name + `},
			spec: {devices: {requests: [{name: g, exactly: {deviceClassName: gpu.nvidia.com, count: 2}}]}}}`)
	}
	for name, claim := range map[string]string{"a": "common", "b": "common", "c": "own"} {
		k.Apply(`{apiVersion: v1, kind: Pod, metadata: {name: ` + name + `},
			spec: {containers: [{name: c, image: x}], resourceClaims: [{name: g, resourceClaimName: ` + claim + `}]}}`)
	}
	shared := "another row also counts the devices of ResourceClaim " + k.Namespace + "/common"
	k.expect(0, "get pods", `TOTAL +- +- +3 +0 +0 +4 +3 +0 +0 +4 `, "note: Pod .*/a: "+shared)
	k.expect(0, "get pods -o csv", `,a,.*,`+shared+`\n.*,b,.*,`+shared+`\n.*,c,.*Z,\n`)
}

func TestKartaSuspendResumeAndScale(t *testing.T) {
	t.Parallel()
	k := kartaRuns{Env: testenv.New(t), t: t}
	k.Apply(gpuDeployment + "\n---\n{apiVersion: batch/v1, kind: Job, metadata: {name: tune}, spec: {template: " + strings.Replace(gpuPod, "app: a", "app: b", 1) + "}}")
	waitForPods := func(app string, count int) {
		t.Helper()
		testenv.Eventually(t, func() error { return testenv.Equal("pods", len(k.List("pods", "app="+app)), count) })
	}
	waitForPods("b", 1)

	k.expect(0, "suspend job/tune --dry-run", `Job .*/tune would be suspended\n`, `\+ +suspend: true`)
	k.expect(0, "scale deploy/chat --replicas 5 --dry-run", `- +replicas: 3\n\+ +replicas: 5`)
	if k.Get("job", "tune").Get("spec.suspend").Bool() || k.Get("deployment", "chat").Int("spec.replicas") != 3 {
		t.Fatal("a dry run wrote")
	}
	k.expect(0, "suspend job tune", "tune suspended")
	waitForPods("b", 0)
	k.expect(0, "suspend job/tune", "needs no change")
	k.expect(0, "resume job/tune", "tune resumed")
	waitForPods("b", 1)

	k.expect(1, "suspend deploy/chat --scale-to-zero=false", "cannot be suspended")
	k.expect(0, "suspend deploy/chat", "chat suspended")
	waitForPods("a", 0)
	k.expect(0, "get deploy", `chat +Suspend\w+ +3 +750m +0 +12 +0 `)
	k.expect(0, "describe deploy/chat", `Total: +3 pods`)
	k.expect(0, "scale deploy/chat --replicas 2")
	k.WaitFor("deployment", "chat", "spec.replicas", 0)
	k.expect(0, "resume deploy/chat", "chat resumed")
	waitForPods("a", 2)
	k.expect(1, "suspend pod/"+k.List("pods", "app=a")[0].Name(), "cannot be suspended")

	k.Kubectl("autoscale", "deployment", "chat", "--max=9")
	k.expect(0, "scale deploy/chat --component deployment --replicas 0", "Warning: .*HorizontalPodAutoscaler")
	k.expect(1, "resume deploy/chat", "no stored count")
	k.expect(1, "scale deploy/chat --component workers --replicas 1", `"workers"`)
	k.expect(1, "suspend deploy/absent", `"absent" not found`)
	k.expect(2, "scale deploy/chat", "want --replicas")
	k.expect(2, "suspend chat", "want TYPE/NAME")
	k.expect(2, "suspend deploy/chat job/tune", "want TYPE/NAME")
}
