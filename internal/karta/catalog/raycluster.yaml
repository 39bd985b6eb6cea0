# A worker group runs numOfHosts pods for each replica, within its bounds, and none while it is suspended. The
# operator never sets the state "failed", and leaves it "ready" when workers are lost.
apiVersion: run.ai/v1alpha1
kind: Karta
metadata:
  name: ray-io-raycluster-v1
  annotations:
    karta/resource: rayclusters
    kite/components: |
      head:
        pod: >-
          [(.spec | select(.enableInTreeAutoscaling)
          | {name: "autoscaler", resources: (.autoscalerOptions.resources // {requests: {cpu: "500m", memory: "512Mi"}})})]
          as $sidecars | .kite.template | values | . * {spec: {containers: (.spec.containers + $sidecars)}}
      worker:
        optional: true
        pod: >-
          .kite.template | values
          | overlay({spec: {initContainers: [{name: "wait-gcs-ready", resources: {requests: {cpu: "200m", memory: "256Mi"}}}]}})
        autoscaled: >-
          .kite.id as $id | .spec | select(.enableInTreeAutoscaling) | .workerGroupSpecs[]
          | .groupName == $id and (.maxReplicas // infinite) > (.minReplicas // 0)
        scale:
          path: .spec.workerGroupSpecs[]?.replicas
          value: .kite as $kite | .spec.workerGroupSpecs[] | select(.groupName == $kite.id) | $kite.replicas / (.numOfHosts // 1)
    kite/gaps: |
      - when: .spec.historyServerOptions.collectorOptions != null
        reason: the history server's collector sidecars are not counted
spec:
  structureDefinition:
    rootComponent:
      name: raycluster
      kind: {group: ray.io, version: v1, kind: RayCluster}
      suspendDefinition:
        suspendActions: [{path: .spec.suspend, value: "true"}]
        resumeActions: [{path: .spec.suspend, value: "false"}]
      statusDefinition:
        phaseDefinition: {path: .status.state}
        conditionsDefinition: {path: .status.conditions}
        statusMappings:
          initializing:
          - byExpression:
              expression: .spec.suspend != true and .status.state != "ready" and .status.state != "suspended"
              expectedResult: "true"
          running:
          - byPhase: ready
            byExpression:
              expression: (.status.desiredWorkerReplicas // 0) == 0 or .status.readyWorkerReplicas > 0
              expectedResult: "true"
          degraded:
          - byPhase: ready
            byExpression:
              expression: >-
                (.status.readyWorkerReplicas // 0) as $ready | .spec.suspend != true
                and $ready < .status.desiredWorkerReplicas and ($ready == 0 or .spec.enableInTreeAutoscaling != true)
              expectedResult: "true"
          - byConditions: [{type: ReplicaFailure, status: "True"}]
          - byConditions: [{type: RayClusterProvisioned, status: "True"}, {type: HeadPodReady, status: "False"}]
            byExpression:
              expression: .spec.suspend != true
              expectedResult: "true"
          suspending:
          - byConditions: [{type: RayClusterSuspending, status: "True"}]
          - byPhase: ready
            byExpression:
              expression: .spec.suspend == true
              expectedResult: "true"
          suspended:
          - byConditions: [{type: RayClusterSuspended, status: "True"}]
          - byExpression:
              expression: .spec.suspend == true and .status.state != "ready"
              expectedResult: "true"
          resuming:
          - byPhase: suspended
            byExpression:
              expression: .spec.suspend != true
              expectedResult: "true"
    childComponents:
    - name: head
      kind: {group: "", version: v1, kind: Pod}
      ownerRef: raycluster
      specDefinition:
        podTemplateSpecPath: .spec.headGroupSpec.template
      scaleDefinition:
        replicasPath: "1"
      podSelector:
        componentTypeSelector:
          keyPath: .metadata.labels["ray.io/node-type"]
          value: head
    - name: worker
      kind: {group: "", version: v1, kind: Pod}
      ownerRef: raycluster
      instanceIdPath: .spec.workerGroupSpecs[]?.groupName
      specDefinition:
        podTemplateSpecPath: .spec.workerGroupSpecs[]?.template
      scaleDefinition:
        replicasPath: >-
          .spec.workerGroupSpecs[]? | if .suspend then 0 else
          ([([.replicas // 0, .minReplicas // 0] | max), .maxReplicas // empty] | min) * (.numOfHosts // 1) end
        minReplicasPath: >-
          .spec.workerGroupSpecs[]?
          | if .suspend then 0 else (.minReplicas // 0) * (.numOfHosts // 1) end
        maxReplicasPath: >-
          .spec.workerGroupSpecs[]?
          | if .maxReplicas then [.maxReplicas * (.numOfHosts // 1), 2147483647] | min else null end
      podSelector:
        componentTypeSelector:
          keyPath: .metadata.labels["ray.io/node-type"]
          value: worker
        componentInstanceSelector:
          idPath: .metadata.labels["ray.io/group"]
  optimizationInstructions:
    gangScheduling:
      podGroups:
      - name: cluster
        members:
        - componentName: head
          groupByKeyPaths:
          - .metadata.labels["ray.io/cluster"]
        - componentName: worker
          groupByKeyPaths:
          - .metadata.labels["ray.io/cluster"]
