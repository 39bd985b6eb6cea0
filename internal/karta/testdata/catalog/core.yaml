# Each entry of the files in this folder is an object that its kind's real CRD accepts (make test-crds), with:
#
#   with           the objects that it refers to
#   pods           its pods by instance
#   cpu, memory    its total requests; memory is checked where it is given
#   gpus, gap      its GPUs, and part of its one gap; absent for none
#   refusal        part of the reason why it cannot be suspended, even by scaling to zero
#   takesNoLabels  its templates have no place for labels
#   scale          [component/id, replicas, the field that changes or part of the error]
#   locate         [component/id, the labels of such a pod]
#   steps          [the status, after this merge patch], in turn
- object:
    apiVersion: v1
    kind: Pod
    spec: &spec
      containers: [&container {name: main, image: app, resources: {requests: {cpu: 100m}}}]
  pods: pod=1
  refusal: no suspendDefinition
  cpu: 100m
  steps:
  - [Undefined, {}]
  - [Initializing, {status: {phase: Pending}}]
  - [Initializing, {status: {phase: Running, conditions: [{type: Ready, status: "False"}]}}]
  - [Degraded, {status: {containerStatuses: [{ready: false, restartCount: 3}]}}]
  - [Running, {status: {conditions: [{type: Ready, status: "True"}], containerStatuses: [{ready: true, restartCount: 3}]}}]
  - [Completed, {status: {phase: Succeeded}}]
  - [Failed, {status: {phase: Failed}}]
- object:
    apiVersion: apps/v1
    kind: Deployment
    spec: {replicas: 3, selector: &selector {matchLabels: {app: a}}, template: &template {metadata: {labels: {app: a}}, spec: *spec}}
  pods: deployment=3
  cpu: 300m
  steps:
  - [Undefined, {}]
  - [Initializing, {status: {observedGeneration: 1, updatedReplicas: 3}}]
  - [Running, {status: {availableReplicas: 3, conditions: [{type: Progressing, status: "True", reason: NewReplicaSetAvailable}]}}]
  - [Degraded, {status: {availableReplicas: 1}}]
  - [Initializing, {spec: {replicas: 5}}]
  - [Failed, {status: {conditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded}]}}]
- object: {apiVersion: apps/v1, kind: StatefulSet, spec: {replicas: 2, selector: *selector, template: *template}}
  pods: statefulset=2
  cpu: 200m
  steps:
  - [Undefined, {}]
  - [Initializing, {status: {observedGeneration: 1, updatedReplicas: 2}}]
  - [Running, {status: {readyReplicas: 2}}]
  - [Initializing, {status: {updatedReplicas: 1}}]
  - [Running, {spec: {updateStrategy: {rollingUpdate: {partition: 1}}}}]
  - [Degraded, {status: {readyReplicas: 1}}]
- object:
    apiVersion: apps/v1
    kind: StatefulSet
    spec:
      selector: *selector
      template: *template
      volumeClaimTemplates: &volumes [{metadata: {name: home}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
      persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}
  pods: statefulset=1
  cpu: 100m
  refusal: would delete the volumes
- object:
    apiVersion: apps/v1
    kind: StatefulSet
    spec: {selector: *selector, template: *template, volumeClaimTemplates: *volumes, persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}
  pods: statefulset=1
  cpu: 100m
- object: {apiVersion: apps/v1, kind: DaemonSet, spec: {selector: *selector, template: *template}, status: {desiredNumberScheduled: 4}}
  pods: daemonset=4
  refusal: no suspendDefinition
  cpu: 400m
  steps:
  - [Initializing, {status: {observedGeneration: 1}}]
  - [Running, {status: {updatedNumberScheduled: 4, numberReady: 4}}]
  - [Degraded, {status: {numberReady: 3}}]
- object:
    apiVersion: batch/v1
    kind: Job
    spec: {parallelism: 5, completions: 2, template: &once {spec: {restartPolicy: Never, containers: [*container]}}}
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
- object: {apiVersion: batch/v1, kind: CronJob, spec: {schedule: "@daily", jobTemplate: {spec: {template: *once}}}}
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
    apiVersion: leaderworkerset.x-k8s.io/v1
    kind: LeaderWorkerSet
    spec:
      leaderWorkerTemplate:
        size: 2
        workerTemplate: *template
        volumeClaimTemplates: *volumes
        persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}
  pods: worker=2
  cpu: 200m
  refusal: would delete the volumes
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
