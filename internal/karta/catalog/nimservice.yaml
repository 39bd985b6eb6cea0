# With multiNode, each replica is a group of parallelism.pipeline pods that request the same.
apiVersion: run.ai/v1alpha1
kind: Karta
metadata:
  name: apps-nvidia-com-nimservice-v1alpha1
  annotations:
    karta/resource: nimservices
    kite/components: |
      nimservice:
        fields:
          spec.nodeSelector: .spec.nodeSelector
          spec.tolerations: .spec.tolerations
          spec.affinity: .spec.affinity
          spec.runtimeClassName: .spec.runtimeClassName
        pod: >-
          [.spec.draResources[]? | if .claimCreationSpec then {name: "claimCreationSpec", spec: {devices: {requests:
          [.claimCreationSpec.devices[] | {count, deviceClassName: (.deviceClassName // "gpu.nvidia.com")}]}}} else . end] as $claims
          | .kite.template | values | . * {spec: {resourceClaims: $claims}}
        autoscaled: .spec.scale | .enabled and .hpa.maxReplicas > (.hpa.minReplicas // 1)
        scale:
          path: .spec.replicas
          value: .kite.replicas / (.spec.multiNode.parallelism.pipeline // 1)
        scaleToZero: true
    kite/suspend: |
      podsLeft: .status.availableReplicas > 0
      refusals:
      - when: .spec.scale.enabled
        reason: with scale.enabled its autoscaler keeps at least one pod
      - when: .spec.inferencePlatform == "kserve"
        reason: on KServe, replicas is only a minimum
    kite/gaps: |
      - when: >-
          .spec | .storage.nimCache.name != null and (.draResources | length) == 0
          and (.resources | .limits["nvidia.com/gpu"] // .requests["nvidia.com/gpu"]) == null
        reason: it asks for no GPU, so the operator may take their number from a profile of its NIMCache
      - when: .spec.inferencePlatform == "kserve"
        reason: what KServe adds to its pods is not counted
spec:
  structureDefinition:
    rootComponent:
      name: nimservice
      kind: {group: apps.nvidia.com, version: v1alpha1, kind: NIMService}
      specDefinition:
        fragmentedPodSpecDefinition:
          labelsPath: .spec.labels
          annotationsPath: .spec.annotations
          schedulerNamePath: .spec.schedulerName
          priorityClassNamePath: .spec.priorityClassName
          resourcesPath: .spec.resources
      scaleDefinition:
        replicasPath: >-
          .spec | ((if .scale.enabled then .scale.hpa.minReplicas else .replicas end) // 1)
          * (.multiNode.parallelism.pipeline // 1)
        maxReplicasPath: .spec | select(.scale.enabled) | (.scale.hpa.maxReplicas | values) * (.multiNode.parallelism.pipeline // 1)
      statusDefinition:
        phaseDefinition: {path: .status.state}
        conditionsDefinition: {path: .status.conditions}
        statusMappings:
          initializing:
          - byPhase: Pending
          - byPhase: NotReady
          running:
          - byPhase: Ready
          failed:
          - byPhase: Failed
    additionalChildKinds:
    - {group: apps, version: v1, kind: Deployment}
    - {group: apps, version: v1, kind: ReplicaSet}
    - {group: leaderworkerset.x-k8s.io, version: v1, kind: LeaderWorkerSet}
    - {group: apps, version: v1, kind: StatefulSet}
    - {group: "", version: v1, kind: Pod}
