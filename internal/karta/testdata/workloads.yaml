# For each built-in kind: an object, its pods by instance, its total CPU, and the
# canonical phase after each change in turn.
- object:
    apiVersion: v1
    kind: Pod
    spec: &spec
      containers: [&container {name: main, image: app, resources: {requests: {cpu: 100m}}}]
  pods: pod=1
  cpu: 100m
  steps:
  - [Undefined, {}]
  - [Initializing, {status: {phase: Pending}}]
  - [Initializing, {status: {phase: Running, conditions: [{type: Ready, status: "False"}]}}]
  - [Degraded, {status: {containerStatuses: [{ready: false, restartCount: 3}]}}]
  - [Running, {status: {conditions: [{type: Ready, status: "True"}], containerStatuses: [{ready: true, restartCount: 3}]}}]
  - [Completed, {status: {phase: Succeeded}}]
  - [Failed, {status: {phase: Failed}}]
- object: {apiVersion: apps/v1, kind: Deployment, spec: {replicas: 3, template: &template {spec: *spec}}}
  pods: deployment=3
  cpu: 300m
  steps:
  - [Undefined, {}]
  - [Initializing, {status: {observedGeneration: 1, updatedReplicas: 3}}]
  - [Running, {status: {availableReplicas: 3, conditions: [{type: Progressing, status: "True", reason: NewReplicaSetAvailable}]}}]
  - [Degraded, {status: {availableReplicas: 1}}]
  - [Initializing, {spec: {replicas: 5}}]
  - [Failed, {status: {conditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded}]}}]
- object: {apiVersion: apps/v1, kind: StatefulSet, spec: {replicas: 2, template: *template}}
  pods: statefulset=2
  cpu: 200m
  steps:
  - [Undefined, {}]
  - [Initializing, {status: {observedGeneration: 1, updatedReplicas: 2}}]
  - [Running, {status: {readyReplicas: 2}}]
  - [Initializing, {status: {updatedReplicas: 1}}]
  - [Running, {spec: {updateStrategy: {rollingUpdate: {partition: 1}}}}]
  - [Degraded, {status: {readyReplicas: 1}}]
- object: {apiVersion: apps/v1, kind: DaemonSet, spec: {template: *template}, status: {desiredNumberScheduled: 4}}
  pods: daemonset=4
  cpu: 400m
  steps:
  - [Initializing, {status: {observedGeneration: 1}}]
  - [Running, {status: {updatedNumberScheduled: 4, numberReady: 4}}]
  - [Degraded, {status: {numberReady: 3}}]
- object: {apiVersion: batch/v1, kind: Job, spec: {parallelism: 5, completions: 2, template: *template}}
  pods: job=2
  cpu: 200m
  steps:
  - [Initializing, {status: {active: 2}}]
  - [Running, {status: {ready: 2}}]
  - [Suspending, {spec: {suspend: true}}]
  - [Suspended, {status: {active: 0, ready: 0, conditions: [{type: Suspended, status: "True"}]}}]
  - [Resuming, {spec: {suspend: false}}]
  - [Degraded, {status: {active: 2, ready: 1, failed: 1, conditions: []}}]
  - [Running, {status: {active: 1, succeeded: 1}}]
  - [Completed, {status: {conditions: [{type: Complete, status: "True"}]}}]
  - [Failed, {status: {conditions: [{type: Failed, status: "True"}]}}]
- object: {apiVersion: batch/v1, kind: CronJob, spec: {jobTemplate: {spec: {template: *template}}}}
  pods: cronjob=1
  cpu: 100m
  steps:
  - [Initializing, {}]
  - [Running, {status: {lastScheduleTime: then, active: [{name: run}]}}]
  - [Suspending, {spec: {suspend: true}}]
  - [Suspended, {status: {active: []}}]
- object:
    apiVersion: leaderworkerset.x-k8s.io/v1
    kind: LeaderWorkerSet
    spec: {replicas: 3, leaderWorkerTemplate: {size: 4, leaderTemplate: *template, workerTemplate: *template}}
  pods: leader=3 worker=9
  cpu: 1200m
  steps:
  - [Undefined, {}]
  - [Initializing, {status: {replicas: 3, readyReplicas: 3, updatedReplicas: 3, conditions: [{type: Progressing, status: "True"}]}}]
  - [Running, {status: {conditions: [{type: Progressing, status: "False"}, {type: Available, status: "True"}]}}]
  - [Initializing, {status: {conditions: [{type: UpdateInProgress, status: "True"}, {type: Available, status: "True"}]}}]
- object:
    apiVersion: leaderworkerset.x-k8s.io/v1
    kind: LeaderWorkerSet
    spec: {replicas: 3, leaderWorkerTemplate: {size: 4, workerTemplate: *template}}
  pods: worker=12
  cpu: 1200m
- object:
    apiVersion: jobset.x-k8s.io/v1alpha2
    kind: JobSet
    spec:
      replicatedJobs:
      - {name: driver, template: {spec: {template: *template}}}
      - {name: workers, replicas: 2, template: {spec: {parallelism: 3, template: *template}}}
  pods: replicatedjob[driver]=1 replicatedjob[workers]=6
  cpu: 700m
  steps:
  - [Undefined, {}]
  - [Initializing, {status: {replicatedJobsStatus: [{active: 1}]}}]
  - [Running, {status: {replicatedJobsStatus: [{active: 1, ready: 1}]}}]
  - [Degraded, {status: {replicatedJobsStatus: [{active: 1, ready: 1, failed: 1}]}}]
  - [Suspending, {spec: {suspend: true}}]
  - [Suspended, {status: {replicatedJobsStatus: [{suspended: 1}], conditions: [{type: Suspended, status: "True"}]}}]
  - [Completed, {status: {conditions: [{type: Completed, status: "True"}]}}]
- object: {apiVersion: kubeflow.org/v1, kind: PyTorchJob, spec: {pytorchReplicaSpecs: {Worker: {replicas: 4, template: *template}}}}
  pods: worker=4
  cpu: 400m
  steps: &kubeflow
  - [Initializing, {status: {conditions: [&created {type: Created, status: "True"}]}}]
  - [Running, {status: {conditions: [*created, {type: Running, status: "True"}]}}]
  - [Suspending, {spec: {runPolicy: {suspend: true}}}]
  - [Suspended, {status: {conditions: [*created, {type: Suspended, status: "True"}]}}]
  - [Resuming, {spec: {runPolicy: {suspend: false}}}]
  - [Completed, {status: {conditions: [*created, {type: Succeeded, status: "True"}]}}]
- object:
    apiVersion: kubeflow.org/v2beta1
    kind: MPIJob
    spec: {mpiReplicaSpecs: {Launcher: {template: *template}, Worker: {replicas: 2, template: *template}}}
  pods: launcher=1 worker=2
  cpu: 300m
  steps: *kubeflow
- object:
    apiVersion: ray.io/v1
    kind: RayCluster
    spec: &ray
      headGroupSpec: {template: *template}
      workerGroupSpecs:
      - {groupName: unset, template: *template}
      - {groupName: tpu, replicas: 2, numOfHosts: 4, maxReplicas: 2147483647, template: *template}
      - {groupName: paused, replicas: 2, suspend: true, template: *template}
  pods: head=1 worker[unset]=0 worker[tpu]=8 worker[paused]=0
  cpu: 900m
  steps:
  - [Initializing, {}]
  - [Running, {status: {state: ready}}]
  - [Degraded, {status: {conditions: [{type: ReplicaFailure, status: "True"}]}}]
  - [Suspending, {spec: {suspend: true}}]
  - [Suspended, {status: {state: suspended}}]
  - [Resuming, {spec: {suspend: false}}]
- object: {apiVersion: ray.io/v1, kind: RayJob, spec: {shutdownAfterJobFinishes: true, submitterPodTemplate: *template, rayClusterSpec: {headGroupSpec: {template: *template}}}}
  pods: head=1 submitter=1
  cpu: 200m
  steps:
  - [Initializing, {status: {jobDeploymentStatus: Initializing}}]
  - [Running, {status: {jobDeploymentStatus: Running, jobStatus: RUNNING}}]
  - [Failed, {status: {jobDeploymentStatus: Failed}}]
  - [Suspended, {spec: {suspend: true}, status: {jobDeploymentStatus: Suspended}}]
  - [Completed, {status: {jobDeploymentStatus: Complete, jobStatus: SUCCEEDED}}]
- object:
    apiVersion: serving.kserve.io/v1beta1
    kind: InferenceService
    spec:
      predictor: {minReplicas: 2, model: {modelFormat: {name: huggingface}, resources: {limits: {cpu: 1}}}, containers: [*container]}
      transformer: *spec
  pods: predictor=2 transformer=1
  cpu: 2300m
  steps:
  - [Undefined, {}]
  - [Initializing, {status: {conditions: [{type: Ready, status: "False"}]}}]
  - [Failed, {status: {modelStatus: {transitionStatus: InvalidSpec}}}]
  - [Running, {status: {modelStatus: {transitionStatus: UpToDate}, conditions: [{type: Ready, status: "True"}]}}]
