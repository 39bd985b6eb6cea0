- object:
    apiVersion: serving.kserve.io/v1beta1
    kind: InferenceService
    spec:
      predictor:
        minReplicas: 2
        maxReplicas: 2
        model: {modelFormat: &format {name: huggingface}, resources: {limits: {nvidia.com/gpu: 1}}}
        containers: [&container {name: main, image: app, resources: {requests: {cpu: 100m}}}]
      transformer: {containers: [*container]}
  with: &runtimes
  - &runtime
    apiVersion: serving.kserve.io/v1alpha1
    kind: ClusterServingRuntime
    metadata: {name: preferred}
    spec:
      supportedModelFormats: [{name: huggingface, autoSelect: true, priority: 2}]
      containers: &server [{name: kserve-container, image: server, resources: {requests: {cpu: 1}}}]
  - <<: *runtime
    metadata: {name: other}
    spec:
      supportedModelFormats: [{name: huggingface, autoSelect: true, priority: 1}]
      containers: [{name: kserve-container, image: server, resources: {limits: {cpu: 4, nvidia.com/gpu: 4}}}]
  - <<: *runtime
    metadata: {name: spanning}
    spec:
      supportedModelFormats: [{name: huggingface, autoSelect: true, priority: 3}]
      containers: *server
      workerSpec: {tensorParallelSize: 4, containers: [{name: worker-container, image: server, resources: {requests: {cpu: 2}}}]}
  pods: predictor=2 transformer=1
  cpu: 2375m
  gpus: 2
  gap: transformer is autoscaled
  locate: [[predictor, {component: predictor, serving.kserve.io/inferenceservice: s}]]
  steps:
  - [Undefined, {}]
  - [Initializing, {status: {conditions: [{type: Ready, status: "False"}]}}]
  - [Failed, {status: {modelStatus: {transitionStatus: InvalidSpec}}}]
  - [Running, {status: {modelStatus: {transitionStatus: UpToDate}, conditions: [{type: Ready, status: "True"}]}}]
  - [Suspending, {metadata: {annotations: {serving.kserve.io/stop: "true"}}}]
  - [Suspended, {status: {conditions: [{type: Stopped, status: "True"}]}}]
  - [Resuming, {metadata: {annotations: null}}]
- object:
    apiVersion: serving.kserve.io/v1beta1
    kind: InferenceService
    metadata: &standard {annotations: {serving.kserve.io/deploymentMode: Standard}}
    spec:
      predictor:
        model: {modelFormat: *format, runtime: other}
        initContainers: [{name: fetch, image: app, resources: {requests: {cpu: 6}}}]
  with: *runtimes
  pods: predictor=1
  cpu: "6"
  gpus: 4
  scale: [[predictor, 3, spec.predictor.minReplicas=3]]
- object:
    apiVersion: serving.kserve.io/v1beta1
    kind: InferenceService
    metadata: *standard
    spec:
      predictor:
        model: {modelFormat: *format, resources: &eight {requests: {nvidia.com/gpu: 8}}}
        workerSpec: {pipelineParallelSize: 4, tensorParallelSize: 8, containers: [{name: worker-container, resources: *eight}]}
  with: *runtimes
  pods: predictor=1 worker=3
  cpu: "7"
  gpus: 32
  locate: [[worker, {component: predictor, app: isvc.s-predictor-worker, serving.kserve.io/inferenceservice: s}]]
- object:
    apiVersion: serving.kserve.io/v1beta1
    kind: InferenceService
    metadata: *standard
    spec: {predictor: {model: {modelFormat: *format}, workerSpec: {pipelineParallelSize: 2}}}
  with: *runtimes
  pods: predictor=1 worker=7 # with no GPUs asked for, a pod for each
  cpu: "15"
  gpus: 8
- object:
    apiVersion: serving.kserve.io/v1beta1
    kind: InferenceService
    metadata: *standard
    spec:
      predictor: {minReplicas: 4, model: {modelFormat: *format, resources: {limits: {nvidia.com/gpu: 1}}}}
      canary: [{trafficPercent: 10, predictor: {name: next, model: {name: kserve-container, modelFormat: *format, resources: {limits: {nvidia.com/gpu: 2}}}}}]
  with: *runtimes
  pods: canary[next]=1 predictor=3
  cpu: "4"
  gpus: 5
  locate:
  - [canary/next, {component: predictor, app: isvc.s-next-predictor, serving.kserve.io/inferenceservice: s}]
  - [predictor, {component: predictor, app: isvc.s-predictor, serving.kserve.io/inferenceservice: s}]
- object:
    apiVersion: serving.kserve.io/v1alpha2
    kind: LLMInferenceService
    spec:
      model: &model {uri: "hf://models/large"}
      replicas: 2
      parallelism: {data: 8, dataLocal: 2}
      template: &gpu {containers: [{name: main, image: app, resources: {limits: {cpu: 1, nvidia.com/gpu: 2}}}]}
      worker: *gpu
      prefill: {replicas: 3, template: *gpu}
      router: {scheduler: {}}
  pods: decode=2 worker=6 prefill=3 scheduler=1
  cpu: "11"
  gpus: 22
  gap: its scheduler
  scale: [[prefill, 1, spec.prefill.replicas=1]]
  locate:
  - [decode, {app.kubernetes.io/component: llminferenceservice-workload-leader}]
  - [prefill, {app.kubernetes.io/component: llminferenceservice-workload-prefill}]
  - [scheduler, {app.kubernetes.io/component: llminferenceservice-router-scheduler}]
  steps:
  - [Undefined, {}]
  - [Initializing, {status: {conditions: [{type: Ready, status: "False"}]}}]
  - [Running, {status: {conditions: [{type: Ready, status: "True"}]}}]
  - [Suspending, {metadata: {annotations: {serving.kserve.io/stop: "true"}}}]
  - [Suspended, {status: {conditions: [{type: Ready, status: "False", reason: Stopped}]}}]
- object: {apiVersion: serving.kserve.io/v1alpha1, kind: LLMInferenceService, spec: {model: *model, baseRefs: [{name: gpus}, {name: three}]}}
  with:
  - &config {apiVersion: serving.kserve.io/v1alpha1, kind: LLMInferenceServiceConfig, metadata: {name: gpus}, spec: {replicas: 1, template: *gpu}}
  - {<<: *config, metadata: {name: three}, spec: {replicas: 3, prefill: {template: *gpu}}}
  pods: decode=3 prefill=1
  cpu: "4"
  gpus: 8
- object: {apiVersion: serving.kserve.io/v1alpha1, kind: LLMInferenceService, spec: {model: *model, baseRefs: [{name: gpus}, {name: three}]}}
  with: [*config]
  pods: decode=1
  gap: its base was not found
- object:
    apiVersion: serving.kserve.io/v1alpha2
    kind: LLMInferenceService
    metadata: {annotations: {serving.kserve.io/exp-dra-device-class: gpu.nvidia.com, serving.kserve.io/exp-dra-device-count: "4"}}
    spec: {model: *model, replicas: 2, prefill: {template: {containers: [*container]}}}
  pods: decode=2 prefill=1
  cpu: 100m
  gpus: 12
- object:
    apiVersion: serving.kserve.io/v1beta1
    kind: InferenceService
    metadata: *standard
    spec: {predictor: {model: {modelFormat: *format, storageUri: "s3://models/small", resources: {requests: {cpu: 50m}}}}}
  with: *runtimes
  pods: predictor=1
  cpu: 100m # the init container that fetches the model
  memory: 100Mi
- object:
    apiVersion: serving.kserve.io/v1beta1
    kind: InferenceService
    metadata: *standard
    spec: {predictor: {model: {modelFormat: *format, storageUri: "oci://models/small"}}}
  with: *runtimes
  pods: predictor=1
  cpu: 1010m
- object:
    apiVersion: serving.kserve.io/v1beta1
    kind: InferenceService
    metadata: *standard
    spec: {predictor: {containers: [*container]}, explainer: {minReplicas: 2, art: {type: SquareAttack}}}
  pods: predictor=1 explainer=2
  cpu: 2100m # KServe's default of 1 for each explainer
  scale: [[explainer, 3, spec.explainer.minReplicas=3]]
