# The model is the first container, with or without a storageUri. Ready is the one condition that serverless and
# raw deployments share. It is also false during a normal start, so failure comes from the model status.
# The pods have what the serving runtime adds, the default requests of a custom container, the container that fetches
# or holds the model, and Knative's queue proxy.
# Canaries take their replicas from the predictor's.
apiVersion: run.ai/v1alpha1
kind: Karta
metadata:
  name: serving-kserve-io-inferenceservice-v1beta1
  annotations:
    karta/resource: inferenceservices
    kite/references: |
      - name: runtime
        kind: {group: serving.kserve.io, version: v1alpha1, kind: ServingRuntime}
        resource: servingruntimes
        namePath: runtimeName
      - name: runtime
        kind: {group: serving.kserve.io, version: v1alpha1, kind: ClusterServingRuntime}
        resource: clusterservingruntimes
        clusterScoped: true
        namePath: runtimeName
      - name: runtime
        kind: {group: serving.kserve.io, version: v1alpha1, kind: ServingRuntime}
        resource: servingruntimes
        when: runtimeName == null and (.spec.predictor | format) != null
        choose: bestRuntime
      - name: runtime
        kind: {group: serving.kserve.io, version: v1alpha1, kind: ClusterServingRuntime}
        resource: clusterservingruntimes
        clusterScoped: true
        when: runtimeName == null and (.spec.predictor | format) != null
        choose: bestRuntime
    kite/functions: |
      def frameworks: "sklearn", "xgboost", "tensorflow", "pytorch", "triton", "onnx", "huggingface", "pmml", "lightgbm", "paddle";
      def model: first(.model, .[frameworks] | objects) // null;
      def format: .model.modelFormat.name // first(frameworks as $name | select(.[$name]) | $name) // null;
      def runtimeName: .spec.predictor.model.runtime // .status.servingRuntimeName // .status.clusterServingRuntimeName;
      def bestRuntime:
        .spec.predictor as $p | ($p | format) as $format | $p.model.modelFormat.version as $version | ($p | model.protocolVersion) as $protocol
        | [.kite.candidates[] | . as $runtime | .spec
          | select(.disabled != true and .multiModel != true and (.workerSpec != null) == ($p.workerSpec != null))
          | select($protocol == null or .protocolVersions == null or IN(.protocolVersions[]; $protocol))
          | .supportedModelFormats[]? | select(.autoSelect and .name == $format and ($version == null or .version == $version))
          | {priority, $runtime}] | max_by(.priority).runtime;
      def mode: .status.deploymentMode // .metadata.annotations["serving.kserve.io/deploymentMode"] // "Knative";
      def onKnative: .spec.predictor.workerSpec == null and (mode | IN("Knative", "Serverless"));
      def scales($part): onKnative and ($part.maxReplicas // 0) == 0 or $part.maxReplicas > ($part.minReplicas // 1);
      def withDefaults: {resources: {requests: {cpu: "1", memory: "2Gi"}}} * .;
      def storageUri:
        first((.["model", "art", frameworks] | objects | .storageUri // .storage.path), .storageUris[]?.uri,
          (.containers[]?.env[]? | select(.name == "STORAGE_URI") | .value) | values) // "";
      def podOf($spec; $containers; $uri):
        {spec: ($spec + {
          containers: ($containers + [(select(onKnative) | {resources: {requests: {cpu: "25m"}}}),
            (select($uri | startswith("oci:")) | {resources: {requests: {cpu: "10m", memory: "15Mi"}}})]),
          initContainers: ($spec.initContainers
            + [select($uri | test("^(pvc:|oci|$)") | not) | {resources: {requests: {cpu: "100m", memory: "100Mi"}}}])})};
      def customPod($part):
        .kite.template.spec as $spec | select($spec)
        | podOf($spec; [$spec.containers[:1][]? | withDefaults] + $spec.containers[1:]; $part | storageUri);
      def serverContainers($p):
        if $p | model then
          [{name: "kserve-container"}] as $first | .kite.runtime.spec.containers as $runtime
          | $first | overlay($runtime) | overlay([{name: "kserve-container", resources: ($p | model.resources)}]) | overlay($p.containers)
        else [$p.containers[:1][]? | withDefaults] + $p.containers[1:] end;
      def workerContainer:
        .spec.predictor.workerSpec.containers[0] as $own | .kite.runtime.spec.workerSpec.containers[0] // {} | overlay($own);
      def gpuName:
        first(.resources | (.limits, .requests) // {} | keys[] | select(test("/gpu$|^nvidia.com/mig|^habana.ai/gaudi$"))) // "nvidia.com/gpu";
      def gpus: gpuName as $name | .resources | .requests[$name] // .limits[$name] // 0 | tonumber;
      def withGPUs($n): overlay({resources: {requests: {(gpuName): $n}}});
      def onRay: .kite.runtime.spec.annotations["multinode/executor-backend"] != "mp";
      # How a model that spans nodes is spread: the pods, and the GPUs of the head and of each worker.
      def spread:
        ((.kite.runtime.spec.workerSpec // {}) + .spec.predictor.workerSpec) as $sizes
        | ($sizes.pipelineParallelSize // 1) as $pipeline | ($sizes.tensorParallelSize // 1) as $tensor | ($pipeline * $tensor) as $total
        | (serverContainers(.spec.predictor)[0] | gpus) as $head | (workerContainer | gpus) as $worker
        | if onRay | not then {nodes: $pipeline, head: $tensor, worker: $tensor}
          elif $worker > 0 and ($head >= $total or $worker >= $total) then {nodes: 1, head: $total, worker: 0}
          elif $worker > 0 then ($total / $worker | ceil) as $nodes
            | {$nodes, head: (if $head > 0 then $head else $total - $worker * ($nodes - 1) end), $worker}
          elif $head > 0 then {nodes: (([$total - $head, 0] | max) + 1), $head, worker: 1}
          else {nodes: $total, head: 1, worker: 1} end;
    kite/components: |
      predictor:
        fields:
          spec.nodeSelector: .spec.predictor.nodeSelector
          spec.tolerations: .spec.predictor.tolerations
          spec.affinity: .spec.predictor.affinity
          spec.topologySpreadConstraints: .spec.predictor.topologySpreadConstraints
          spec.runtimeClassName: .spec.predictor.runtimeClassName
          spec.initContainers: .spec.predictor.initContainers
          spec.resources: .spec.predictor.resources
          spec.overhead: .spec.predictor.overhead
        pod: >-
          select(.kite.template) | serverContainers(.spec.predictor) as $containers
          | podOf(.kite.template.spec; if .spec.predictor.workerSpec
          then spread.head as $n | [$containers[0] | withGPUs($n)] + $containers[1:] else $containers end; .spec.predictor | storageUri)
        autoscaled: scales(.spec.predictor)
        scale: {path: .spec.predictor.minReplicas}
      worker:
        optional: true
        fields:
          metadata.labels: .spec.predictor | select(.workerSpec) | .labels
          metadata.annotations: .spec.predictor | select(.workerSpec) | .annotations
        replicas: select(.spec.predictor.workerSpec) | spread.nodes - 1
        pod: >-
          select(.spec.predictor.workerSpec) | spread.worker as $n
          | podOf(.spec.predictor.workerSpec; [workerContainer | withGPUs($n)]; .spec.predictor | storageUri)
      canary:
        optional: true
        fields:
          spec.nodeSelector: .spec.canary[]?.predictor.nodeSelector
          spec.tolerations: .spec.canary[]?.predictor.tolerations
          spec.affinity: .spec.canary[]?.predictor.affinity
          spec.topologySpreadConstraints: .spec.canary[]?.predictor.topologySpreadConstraints
          spec.runtimeClassName: .spec.canary[]?.predictor.runtimeClassName
          spec.initContainers: .spec.canary[]?.predictor.initContainers
          spec.resources: .spec.canary[]?.predictor.resources
          spec.overhead: .spec.canary[]?.predictor.overhead
        pod: >-
          .kite.id as $id | (.spec.predictor * (.spec.canary[].predictor | select(.name == $id))) as $p
          | podOf($p; serverContainers($p); $p | storageUri)
      transformer:
        optional: true
        pod: customPod(.spec.transformer)
        autoscaled: scales(.spec.transformer)
        scale: {path: .spec.transformer.minReplicas}
      explainer:
        optional: true
        fields:
          spec.nodeSelector: .spec.explainer.nodeSelector
          spec.tolerations: .spec.explainer.tolerations
          spec.affinity: .spec.explainer.affinity
          spec.topologySpreadConstraints: .spec.explainer.topologySpreadConstraints
          spec.runtimeClassName: .spec.explainer.runtimeClassName
          spec.initContainers: .spec.explainer.initContainers
          spec.resources: .spec.explainer.resources
          spec.overhead: .spec.explainer.overhead
        pod: customPod(.spec.explainer)
        autoscaled: scales(.spec.explainer)
        scale: {path: .spec.explainer.minReplicas}
    kite/suspend: |
      optIn: true
      refusals:
      - when: mode == "ModelMesh"
        reason: ModelMesh serves it from pods that it shares
    kite/gaps: |
      - when: mode == "ModelMesh"
        reason: ModelMesh serves it from pods that it shares
      - when: any(.spec | .predictor, .transformer, .explainer; .canaryTrafficPercent | . != null and . < 100)
        reason: canaryTrafficPercent keeps the previous revision running, whose pods are not counted
      - when: >-
          any(.spec | .predictor, .transformer, .explainer | objects;
          (.containers | length) == 0 and isempty(.["model", "art", "alibi", frameworks] | objects))
        reason: one of its parts has neither containers nor a model of a known form
      - when: any(.spec | .predictor, .transformer, .explainer; .logger or .batcher)
        reason: the agent sidecar of its logger or batcher is not counted
      - when: >-
          .spec.predictor as $stable
          | any(.spec.canary[]?.predictor; [.model.runtime, format] as $own | ($stable | [.model.runtime, format]) != $own)
        reason: a canary may use another runtime, and is counted with that of the predictor
      - when: >-
          .kite.runtime != null and .spec.predictor.workerSpec != null and onRay
          and any(serverContainers(.spec.predictor)[0], workerContainer; gpus > 0 and .resources.requests[gpuName] == null)
        reason: KServe sizes its nodes by GPU requests, so with only a limit it may spread the same GPUs over more pods
spec:
  structureDefinition:
    rootComponent:
      name: inferenceservice
      kind: {group: serving.kserve.io, version: v1beta1, kind: InferenceService}
      suspendDefinition:
        suspendActions: [{path: '.metadata.annotations["serving.kserve.io/stop"]', value: '"true"'}]
        resumeActions: [{path: '.metadata.annotations["serving.kserve.io/stop"]', value: "null"}]
      statusDefinition:
        conditionsDefinition: {path: .status.conditions}
        statusMappings:
          initializing:
          - byExpression:
              expression: .status != null and (any(.status.conditions[]?; .status == "True" and (.type | IN("Ready", "Stopped"))) | not)
              expectedResult: "true"
          running:
          - byConditions: [{type: Ready, status: "True"}]
          suspending:
          - byExpression:
              expression: >-
                .metadata.annotations["serving.kserve.io/stop"] == "true" and .status != null
                and all(.status.conditions[]?; .type != "Stopped" or .status != "True")
              expectedResult: "true"
          suspended:
          - byConditions: [{type: Stopped, status: "True"}]
          resuming:
          - byConditions: [{type: Stopped, status: "True"}]
            byExpression:
              expression: .metadata.annotations["serving.kserve.io/stop"] // "" | ascii_downcase != "true"
              expectedResult: "true"
          degraded:
          - byConditions: [{type: Ready, status: "True"}]
            byExpression:
              expression: .status.modelStatus.transitionStatus | IN("InvalidSpec", "BlockedByFailedLoad")
              expectedResult: "true"
          failed:
          - byExpression:
              expression: >-
                (.status.modelStatus.transitionStatus | IN("InvalidSpec", "BlockedByFailedLoad"))
                and (any(.status.conditions[]?; .status == "True" and .type == "Ready") | not)
              expectedResult: "true"
    childComponents:
    - name: canary
      kind: {group: apps, version: v1, kind: Deployment}
      ownerRef: inferenceservice
      instanceIdPath: .spec.canary[]?.predictor.name
      specDefinition:
        fragmentedPodSpecDefinition:
          labelsPath: .spec.canary[]?.predictor.labels
          annotationsPath: .spec.canary[]?.predictor.annotations
          schedulerNamePath: .spec.canary[]?.predictor.schedulerName
          priorityClassNamePath: .spec.canary[]?.predictor.priorityClassName
          resourceClaimsPath: .spec.canary[]?.predictor.resourceClaims
          containersPath: .spec.canary[]?.predictor.containers
          containerPath: .spec.canary[]?.predictor.model
      scaleDefinition:
        replicasPath: >-
          (.spec.predictor.minReplicas // 1) as $all | .spec.canary[]?
          | .predictor.minReplicas // ($all * .trafficPercent / 100 | ceil)
      podSelector:
        componentTypeSelector:
          keyPath: .metadata.labels["component"]
          value: predictor
        componentInstanceSelector:
          idPath: >-
            .metadata.labels | .["serving.kserve.io/inferenceservice"] as $name
            | .app | strings | ltrimstr("isvc.\($name)-") | rtrimstr("-predictor")
    - name: predictor
      kind: {group: apps, version: v1, kind: Deployment}
      ownerRef: inferenceservice
      specDefinition:
        fragmentedPodSpecDefinition:
          labelsPath: .spec.predictor.labels
          annotationsPath: .spec.predictor.annotations
          schedulerNamePath: .spec.predictor.schedulerName
          priorityClassNamePath: .spec.predictor.priorityClassName
          podAffinityPath: .spec.predictor.affinity.podAffinity
          nodeAffinityPath: .spec.predictor.affinity.nodeAffinity
          resourceClaimsPath: .spec.predictor.resourceClaims
          containersPath: .spec.predictor.containers
          containerPath: >-
            first(.spec.predictor | (.model, .sklearn, .xgboost, .tensorflow, .pytorch, .triton, .onnx,
            .huggingface, .pmml, .lightgbm, .paddle)
            | objects)
      scaleDefinition:
        minReplicasPath: >-
          .spec.predictor.minReplicas as $all | if $all == null or (.spec.canary | length) == 0 then $all else
          [$all - ([.spec.canary[] | .predictor.minReplicas // ($all * .trafficPercent / 100 | ceil)] | add), 1] | max end
        maxReplicasPath: .spec.predictor.maxReplicas
      podSelector:
        componentTypeSelector:
          keyPath: .metadata.labels | select(.app // "" | endswith("-predictor-worker") | not) | .component
          value: predictor
    - name: transformer
      kind: {group: apps, version: v1, kind: Deployment}
      ownerRef: inferenceservice
      specDefinition:
        podSpecPath: .spec.transformer
        metadataPath: .spec.transformer
      scaleDefinition:
        minReplicasPath: .spec.transformer.minReplicas
        maxReplicasPath: .spec.transformer.maxReplicas
      podSelector:
        componentTypeSelector:
          keyPath: .metadata.labels["component"]
          value: transformer
    - name: explainer
      kind: {group: apps, version: v1, kind: Deployment}
      ownerRef: inferenceservice
      specDefinition:
        fragmentedPodSpecDefinition:
          labelsPath: .spec.explainer.labels
          annotationsPath: .spec.explainer.annotations
          schedulerNamePath: .spec.explainer.schedulerName
          priorityClassNamePath: .spec.explainer.priorityClassName
          podAffinityPath: .spec.explainer.affinity.podAffinity
          nodeAffinityPath: .spec.explainer.affinity.nodeAffinity
          resourceClaimsPath: .spec.explainer.resourceClaims
          containersPath: .spec.explainer.containers
          containerPath: >-
            first(.spec.explainer | (.art, .alibi)
            | objects)
      scaleDefinition:
        minReplicasPath: .spec.explainer.minReplicas
        maxReplicasPath: .spec.explainer.maxReplicas
      podSelector:
        componentTypeSelector:
          keyPath: .metadata.labels["component"]
          value: explainer
    - name: worker
      kind: {group: apps, version: v1, kind: Deployment}
      ownerRef: inferenceservice
      specDefinition:
        podSpecPath: .spec.predictor.workerSpec
      scaleDefinition:
        replicasPath: .spec.predictor.workerSpec | objects | (.pipelineParallelSize // 1) - 1
      podSelector:
        componentTypeSelector:
          keyPath: .metadata.labels["component"]
          value: predictor
    additionalChildKinds:
    - {group: "", version: v1, kind: Pod}
  optimizationInstructions:
    gangScheduling:
      podGroups:
      - name: service
        members:
        - componentName: predictor
          groupByKeyPaths:
          - .metadata.labels["serving.kserve.io/inferenceservice"]
        - componentName: transformer
          groupByKeyPaths:
          - .metadata.labels["serving.kserve.io/inferenceservice"]
        - componentName: explainer
          groupByKeyPaths:
          - .metadata.labels["serving.kserve.io/inferenceservice"]
        - componentName: worker
          groupByKeyPaths:
          - .metadata.labels["serving.kserve.io/inferenceservice"]
