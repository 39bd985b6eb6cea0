- object:
    apiVersion: kubeflow.org/v1
    kind: PyTorchJob
    spec: {pytorchReplicaSpecs: {Worker: {replicas: 4, template: &template {spec: {containers: [{name: main, image: app, resources: {requests: {cpu: 100m}}}]}}}}}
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
    apiVersion: kubeflow.org/v1
    kind: PyTorchJob
    spec:
      elasticPolicy: {minReplicas: 1, maxReplicas: 4, metrics: [{type: Resource}]}
      pytorchReplicaSpecs: {Master: {template: *template}, Worker: {replicas: 2, template: *template}}
  pods: master=1 worker=2
  cpu: 300m
  memory: 20Mi
  gap: "worker is autoscaled: counted as 2, of at most 4"
  scale: [[worker, 3, spec.pytorchReplicaSpecs.Worker.replicas=3], [master, 2, its count is fixed]]
- object:
    apiVersion: kubeflow.org/v1
    kind: TFJob
    spec:
      tfReplicaSpecs:
        Chief: {template: *template}
        PS: {replicas: 2, template: *template}
        Worker: {replicas: 3, template: &gpu {spec: {containers: [&gpuContainer {name: main, image: app, resources: {limits: {cpu: 1, nvidia.com/gpu: 2}}}]}}}
        Evaluator: {template: *template}
  pods: chief=1 ps=2 worker=3 evaluator=1
  cpu: 3400m
  gpus: 6
  locate: [[ps, {training.kubeflow.org/replica-type: ps, training.kubeflow.org/job-name: j}]]
  steps: *kubeflow
- object: {apiVersion: kubeflow.org/v1, kind: TFJob, spec: {tfReplicaSpecs: {Worker: {template: *template}, Ps: {template: *template}}}}
  pods: worker=1
  cpu: 100m
  gap: only the roles spelt
- object:
    apiVersion: kubeflow.org/v1
    kind: XGBoostJob
    spec: {xgbReplicaSpecs: {Master: {template: *template}, Worker: {replicas: 2, template: *gpu}}}
  pods: master=1 worker=2
  cpu: 2100m
  gpus: 4
  steps: *kubeflow
- object: {apiVersion: kubeflow.org/v1, kind: JAXJob, spec: {jaxReplicaSpecs: {Worker: {replicas: 2, template: *gpu}}}}
  pods: worker=2
  cpu: "2"
  gpus: 4
  steps: *kubeflow
- object:
    apiVersion: kubeflow.org/v1
    kind: MPIJob
    spec: {mpiReplicaSpecs: {Launcher: {template: *template}, Worker: {replicas: 2, template: *gpu}}}
  pods: launcher=1 worker=2
  cpu: 2100m
  memory: 512Mi
  gpus: 4
  locate: [[launcher, {training.kubeflow.org/replica-type: launcher, training.kubeflow.org/job-name: j}]]
  steps: *kubeflow
- object:
    apiVersion: trainer.kubeflow.org/v1alpha1
    kind: TrainJob
    spec: {runtimeRef: {name: torch}, trainer: &trainer {numNodes: 4, resourcesPerNode: {limits: {nvidia.com/gpu: 8}}}}
  with:
  - &torch
    apiVersion: trainer.kubeflow.org/v1alpha1
    kind: ClusterTrainingRuntime
    metadata: {name: torch}
    spec:
      mlPolicy: {numNodes: 2, torch: {}}
      template:
        spec:
          replicatedJobs:
          - {name: dataset-initializer, template: {spec: {template: *template}}}
          - name: node
            template: &trains
              metadata: {labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}}
              spec: &node {template: {spec: {containers: [{<<: *gpuContainer, name: node}]}}}
  pods: job[dataset-initializer]=1 node=4
  cpu: 4100m
  gpus: 32
  takesNoLabels: true
  locate:
  - [node, {jobset.sigs.k8s.io/replicatedjob-name: node}]
  - [job/dataset-initializer, {jobset.sigs.k8s.io/replicatedjob-name: dataset-initializer}]
  steps:
  - [Undefined, {}]
  - [Initializing, {status: {jobsStatus: [{active: 1, ready: 0}]}}]
  - [Running, {status: {jobsStatus: [{active: 1, ready: 1}]}}]
  - [Suspending, {spec: {suspend: true}}]
  - [Suspended, {status: {jobsStatus: [{suspended: 1}], conditions: [{type: Suspended, status: "True"}]}}]
  - [Resuming, {spec: {suspend: false}}]
  - [Completed, {status: {conditions: [{type: Complete, status: "True"}]}}]
- object: {apiVersion: trainer.kubeflow.org/v1alpha1, kind: TrainJob, spec: {runtimeRef: {name: torch}}}
  with: [*torch]
  pods: job[dataset-initializer]=1 node=2
  cpu: 2100m
  gpus: 4
- object: {apiVersion: trainer.kubeflow.org/v1alpha1, kind: TrainJob, spec: {runtimeRef: {name: torch, kind: TrainingRuntime}, trainer: *trainer}}
  with: [*torch]
  pods: node=4
  gpus: 32
  gap: 'its runtime was not found: TrainingRuntime "torch"'
  takesNoLabels: true
- object: {apiVersion: trainer.kubeflow.org/v1alpha1, kind: TrainJob, spec: {runtimeRef: {name: mpi, kind: TrainingRuntime}, trainer: *trainer}}
  with:
  - apiVersion: trainer.kubeflow.org/v1alpha1
    kind: TrainingRuntime
    metadata: {name: mpi}
    spec:
      mlPolicy: {numNodes: 1, mpi: {runLauncherAsNode: true}}
      template: {spec: {replicatedJobs: [{name: launcher, template: *trains}, {name: node, template: {spec: *node}}]}}
  pods: job[launcher]=1 node=3
  cpu: "4"
  gpus: 32
  takesNoLabels: true
