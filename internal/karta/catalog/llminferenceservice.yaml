# $VERSION: v1alpha1 v1alpha2
# The spec is laid over the configs that baseRefs names. With a worker, each replica is a group whose leader is
# made from template. KServe's own presets request nothing for the model's pods.
apiVersion: run.ai/v1alpha1
kind: Karta
metadata:
  name: serving-kserve-io-llminferenceservice-$VERSION
  annotations:
    karta/resource: llminferenceservices
    kite/references: |
      - name: base
        kind: {group: serving.kserve.io, version: $VERSION, kind: LLMInferenceServiceConfig}
        resource: llminferenceserviceconfigs
        when: .spec.baseRefs | length > 0
        choose: >-
          .kite.candidates as $all | [.spec.baseRefs[].name as $name | [$all[] | select(.metadata.name == $name)][0]]
          | select(all) | reduce .[].spec as $spec ({}; overlay($spec))
    kite/functions: |
      def merged: .spec as $own | .kite.base // {} | overlay($own);
      def groups: .replicas // .scaling.minReplicas // 1;
      def size: .parallelism | if .data or .dataLocal then [(.data // 1) / (.dataLocal // 1) | floor, 1] | max else .pipeline // 1 end;
      # Two annotations give each of the model's pods a claim.
      def claims:
        .metadata.annotations | .["serving.kserve.io/exp-dra-device-count"] as $count | .["serving.kserve.io/exp-dra-device-class"]
        | values | [{name: "managed-device", spec: {devices: {requests: [{deviceClassName: trim, count: ($count // "1" | trim)}]}}}];
      def podOf($spec): (claims // null) as $claims | {spec: $spec} | overlay($claims | values | {spec: {resourceClaims: .}}) // .;
      def scheduler: merged.router.scheduler | objects | select(.pool.ref == null);
    kite/components: |
      decode:
        optional: true
        fields:
          metadata.labels: .spec | select(.template) | .labels
          metadata.annotations: .spec | select(.template) | .annotations
        replicas: merged | groups
        pod: podOf(merged | objects | .template)
        autoscaled: merged.scaling | .maxReplicas > (.minReplicas // 1)
        scale: {path: .spec.replicas}
      worker:
        optional: true
        fields:
          metadata.labels: .spec | select(.worker) | .labels
          metadata.annotations: .spec | select(.worker) | .annotations
        replicas: merged | groups * (size - 1)
        pod: podOf(merged.worker | objects)
      prefill:
        optional: true
        fields:
          metadata.labels: .spec.prefill | select(.template) | .labels
          metadata.annotations: .spec.prefill | select(.template) | .annotations
        replicas: merged.prefill | groups
        pod: podOf(merged.prefill | objects | .template)
        autoscaled: merged.prefill.scaling | .maxReplicas > (.minReplicas // 1)
        scale: {path: .spec.prefill.replicas}
      prefill-worker:
        optional: true
        fields:
          metadata.labels: .spec.prefill | select(.worker) | .labels
          metadata.annotations: .spec.prefill | select(.worker) | .annotations
        replicas: merged.prefill | groups * (size - 1)
        pod: podOf(merged.prefill.worker | objects)
      scheduler:
        optional: true
        fixed: true
        fields:
          metadata.labels: .spec.router.scheduler | select(.template) | .labels
          metadata.annotations: .spec.router.scheduler | select(.template) | .annotations
        replicas: scheduler | .replicas // 1
        pod: 'scheduler | {spec: .template}'
    kite/suspend: |
      optIn: true
    kite/gaps: |
      - when: scheduler
        reason: the CPU, memory and tokenizer pods that KServe's presets give its scheduler are not counted
      - when: merged | any(., .prefill; .worker != null and .template == null)
        reason: it has a worker and no template, so KServe's presets decide what a leader requests
spec:
  structureDefinition:
    rootComponent:
      name: llminferenceservice
      kind: {group: serving.kserve.io, version: $VERSION, kind: LLMInferenceService}
      suspendDefinition:
        suspendActions: [{path: '.metadata.annotations["serving.kserve.io/stop"]', value: '"true"'}]
        resumeActions: [{path: '.metadata.annotations["serving.kserve.io/stop"]', value: "null"}]
      statusDefinition:
        conditionsDefinition: {path: .status.conditions}
        statusMappings:
          initializing:
          - byExpression:
              expression: .status != null and all(.status.conditions[]?; .type != "Ready" or .status != "True")
              expectedResult: "true"
          running:
          - byConditions: [{type: Ready, status: "True"}]
          suspending:
          - byConditions: [{type: Ready, status: "True"}]
            byExpression:
              expression: .metadata.annotations["serving.kserve.io/stop"] == "true"
              expectedResult: "true"
          suspended:
          - byExpression:
              expression: any(.status.conditions[]?; .reason == "Stopped")
              expectedResult: "true"
          resuming:
          - byExpression:
              expression: >-
                any(.status.conditions[]?; .reason == "Stopped")
                and (.metadata.annotations["serving.kserve.io/stop"] // "" | ascii_downcase != "true")
              expectedResult: "true"
    childComponents:
    - name: decode
      ownerRef: llminferenceservice
      specDefinition:
        podSpecPath: .spec.template
      scaleDefinition:
        replicasPath: .spec.replicas // 1
      podSelector:
        componentTypeSelector:
          keyPath: .metadata.labels["app.kubernetes.io/component"] | strings | sub("-leader"; "")
          value: llminferenceservice-workload
    - name: worker
      ownerRef: llminferenceservice
      specDefinition:
        podSpecPath: .spec.worker
      scaleDefinition:
        replicasPath: >-
          .spec | (.replicas // 1) * ((.parallelism | if .data or .dataLocal
          then [(.data // 1) / (.dataLocal // 1) | floor, 1] | max else .pipeline // 1 end) - 1)
      podSelector:
        componentTypeSelector:
          keyPath: .metadata.labels["app.kubernetes.io/component"]
          value: llminferenceservice-workload-worker
    - name: prefill
      ownerRef: llminferenceservice
      specDefinition:
        podSpecPath: .spec.prefill.template
      scaleDefinition:
        replicasPath: .spec.prefill.replicas // 1
      podSelector:
        componentTypeSelector:
          keyPath: .metadata.labels["app.kubernetes.io/component"] | strings | sub("-leader"; "")
          value: llminferenceservice-workload-prefill
    - name: prefill-worker
      ownerRef: llminferenceservice
      specDefinition:
        podSpecPath: .spec.prefill.worker
      scaleDefinition:
        replicasPath: >-
          .spec.prefill | (.replicas // 1) * ((.parallelism | if .data or .dataLocal
          then [(.data // 1) / (.dataLocal // 1) | floor, 1] | max else .pipeline // 1 end) - 1)
      podSelector:
        componentTypeSelector:
          keyPath: .metadata.labels["app.kubernetes.io/component"]
          value: llminferenceservice-workload-worker-prefill
    - name: scheduler
      ownerRef: llminferenceservice
      specDefinition:
        podSpecPath: .spec.router.scheduler.template
      scaleDefinition:
        replicasPath: .spec.router.scheduler.replicas // 1
      podSelector:
        componentTypeSelector:
          keyPath: .metadata.labels["app.kubernetes.io/component"]
          value: llminferenceservice-router-scheduler
    additionalChildKinds:
    - {group: apps, version: v1, kind: Deployment}
    - {group: apps, version: v1, kind: ReplicaSet}
    - {group: leaderworkerset.x-k8s.io, version: v1, kind: LeaderWorkerSet}
    - {group: apps, version: v1, kind: StatefulSet}
    - {group: "", version: v1, kind: Pod}
