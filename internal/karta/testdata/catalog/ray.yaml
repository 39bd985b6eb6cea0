- object:
    apiVersion: ray.io/v1
    kind: RayCluster
    spec:
      headGroupSpec: &head {template: &template {spec: {containers: [{name: main, image: app, resources: {requests: {cpu: 100m}}}]}}}
      workerGroupSpecs:
      - {groupName: unset, template: *template}
      - {groupName: tpu, replicas: 2, numOfHosts: 4, maxReplicas: 5, template: *template}
      - {groupName: paused, replicas: 2, suspend: true, template: *template}
  pods: head=1 worker[unset]=0 worker[tpu]=8 worker[paused]=0
  cpu: 1700m # a worker's init container asks for more than its container
  scale:
  - [worker/tpu, 12, "spec.workerGroupSpecs[1].replicas=3"]
  - [worker/tpu, 6, would be 1.5]
  - [worker/tpu, 24, make it 20]
  - [head, 2, its count is computed]
  steps:
  - [Initializing, {}]
  - [Running, {status: {state: ready, desiredWorkerReplicas: 8, readyWorkerReplicas: 8}}]
  - [Degraded, {status: {readyWorkerReplicas: null}}]
  - [Degraded, {status: {readyWorkerReplicas: 8, conditions: [{type: ReplicaFailure, status: "True"}]}}]
  - [Suspending, {spec: {suspend: true}}]
  - [Suspended, {status: {state: suspended}}]
  - [Resuming, {spec: {suspend: false}}]
- object:
    apiVersion: ray.io/v1
    kind: RayCluster
    spec:
      enableInTreeAutoscaling: true
      headGroupSpec: *head
      workerGroupSpecs:
      - &gpu {groupName: gpu, replicas: 2, minReplicas: 1, maxReplicas: 9, template: {spec: {containers: [{name: main, image: app, resources: {limits: {cpu: 1, nvidia.com/gpu: 2}}}]}}}
      - {groupName: steady, minReplicas: 1, maxReplicas: 1, template: *template}
  pods: head=1 worker[gpu]=2 worker[steady]=1
  cpu: 2800m
  gpus: 4
  gap: "worker[gpu] is autoscaled: counted as 2, of at most 9"
- object:
    apiVersion: ray.io/v1
    kind: RayJob
    spec: {shutdownAfterJobFinishes: true, submitterPodTemplate: *template, rayClusterSpec: {headGroupSpec: *head}}
  pods: head=1 submitter=1
  cpu: 200m
  steps:
  - [Initializing, {status: {jobDeploymentStatus: Initializing}}]
  - [Running, {status: {jobDeploymentStatus: Running, jobStatus: RUNNING}}]
  - [Degraded, {status: {rayClusterStatus: {desiredWorkerReplicas: 2}}}]
  - [Failed, {status: {jobDeploymentStatus: Failed}}]
  - [Suspended, {spec: {suspend: true}, status: {jobDeploymentStatus: Suspended}}]
  - [Completed, {status: {jobDeploymentStatus: Complete, jobStatus: SUCCEEDED}}]
- object: {apiVersion: ray.io/v1, kind: RayJob, spec: {submissionMode: SidecarMode, rayClusterSpec: {headGroupSpec: *head}}}
  pods: head=1
  cpu: 600m
  refusal: shutdownAfterJobFinishes
- object: {apiVersion: ray.io/v1, kind: RayJob, spec: {shutdownAfterJobFinishes: true, clusterSelector: {ray.io/cluster: shared}}}
  pods: submitter=1
  cpu: 500m
  refusal: clusterSelector
  locate: [[submitter, {batch.kubernetes.io/job-name: j}]]
- object: {apiVersion: ray.io/v1, kind: RayService, spec: {rayClusterConfig: {headGroupSpec: *head, workerGroupSpecs: [*gpu]}}}
  pods: head=1 worker[gpu]=2
  cpu: 2100m
  gpus: 4
  locate: [[worker/gpu, {ray.io/node-type: worker, ray.io/group: gpu, ray.io/cluster: c}]]
  steps:
  - [Undefined, {}]
  - [Initializing, {status: {conditions: [{type: Ready, status: "False", reason: Initializing}]}}]
  - [Running, {status: {serviceStatus: Running, conditions: [{type: Ready, status: "True"}]}}]
  - [Degraded, {status: {activeServiceStatus: {rayClusterStatus: {desiredWorkerReplicas: 2}}}}]
  - [Suspended, {spec: {suspend: true}, status: {serviceStatus: null, conditions: [{type: Suspended, status: "True"}]}}]
  - [Failed, {status: {conditions: [{type: Ready, status: "False", reason: InitializingTimeout}]}}]
