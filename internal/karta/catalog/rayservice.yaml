# The pods are those of one cluster; an upgrade runs a second beside it. The suspend switch needs KubeRay 1.7.
apiVersion: run.ai/v1alpha1
kind: Karta
metadata:
  name: ray-io-rayservice-v1
  annotations:
    karta/resource: rayservices
    kite/components: |
      head:
        pod: >-
          [(.spec.rayClusterConfig | select(.enableInTreeAutoscaling)
          | {name: "autoscaler", resources: (.autoscalerOptions.resources // {requests: {cpu: "500m", memory: "512Mi"}})})]
          as $sidecars | .kite.template | values | . * {spec: {containers: (.spec.containers + $sidecars)}}
      worker:
        optional: true
        pod: >-
          .kite.template | values
          | overlay({spec: {initContainers: [{name: "wait-gcs-ready", resources: {requests: {cpu: "200m", memory: "256Mi"}}}]}})
        autoscaled: >-
          .kite.id as $id | .spec.rayClusterConfig | select(.enableInTreeAutoscaling) | .workerGroupSpecs[]
          | .groupName == $id and (.maxReplicas // infinite) > (.minReplicas // 0)
    kite/gaps: |
      - when: .spec.rayClusterConfig.historyServerOptions.collectorOptions != null
        reason: the history server's collector sidecars are not counted
      - when: '[.status | (.activeServiceStatus, .pendingServiceStatus).rayClusterName | values | select(. != "")] | length > 1'
        reason: an upgrade runs two clusters, and one is counted
    kite/suspend: |
      optIn: true
spec:
  structureDefinition:
    rootComponent:
      name: rayservice
      kind: {group: ray.io, version: v1, kind: RayService}
      suspendDefinition:
        suspendActions: [{path: .spec.suspend, value: "true"}]
        resumeActions: [{path: .spec.suspend, value: "false"}]
      statusDefinition:
        phaseDefinition: {path: .status.serviceStatus}
        conditionsDefinition: {path: .status.conditions}
        statusMappings:
          initializing:
          - byExpression:
              expression: .status != null and .spec.suspend != true and .status.serviceStatus != "Running"
              expectedResult: "true"
          running:
          - byPhase: Running
            byExpression:
              expression: .status.activeServiceStatus.rayClusterStatus | (.desiredWorkerReplicas // 0) == 0 or .readyWorkerReplicas > 0
              expectedResult: "true"
          degraded:
          - byPhase: Running
            byExpression:
              expression: .status.activeServiceStatus.rayClusterStatus | .desiredWorkerReplicas > 0 and (.readyWorkerReplicas // 0) == 0
              expectedResult: "true"
          - byConditions: [{type: Ready, status: "False", reason: ZeroServeEndpoints}]
          suspending:
          - byConditions: [{type: Suspending, status: "True"}]
          suspended:
          - byConditions: [{type: Suspended, status: "True"}]
          resuming:
          - byConditions: [{type: Suspended, status: "True"}]
            byExpression:
              expression: .spec.suspend != true
              expectedResult: "true"
          failed:
          - byConditions: [{type: Ready, status: "False", reason: InitializingTimeout}]
          - byConditions: [{type: Ready, status: "False", reason: ValidationFailed}]
    childComponents:
    - name: head
      kind: {group: "", version: v1, kind: Pod}
      ownerRef: rayservice
      specDefinition:
        podTemplateSpecPath: .spec.rayClusterConfig.headGroupSpec.template
      scaleDefinition:
        replicasPath: "1"
      podSelector:
        componentTypeSelector:
          keyPath: .metadata.labels["ray.io/node-type"]
          value: head
    - name: worker
      kind: {group: "", version: v1, kind: Pod}
      ownerRef: rayservice
      instanceIdPath: .spec.rayClusterConfig.workerGroupSpecs[]?.groupName
      specDefinition:
        podTemplateSpecPath: .spec.rayClusterConfig.workerGroupSpecs[]?.template
      scaleDefinition:
        replicasPath: >-
          .spec.rayClusterConfig.workerGroupSpecs[]? | if .suspend then 0 else
          ([([.replicas // 0, .minReplicas // 0] | max), .maxReplicas // empty] | min) * (.numOfHosts // 1) end
        minReplicasPath: >-
          .spec.rayClusterConfig.workerGroupSpecs[]?
          | if .suspend then 0 else (.minReplicas // 0) * (.numOfHosts // 1) end
        maxReplicasPath: >-
          .spec.rayClusterConfig.workerGroupSpecs[]?
          | if .maxReplicas then [.maxReplicas * (.numOfHosts // 1), 2147483647] | min else null end
      podSelector:
        componentTypeSelector:
          keyPath: .metadata.labels["ray.io/node-type"]
          value: worker
        componentInstanceSelector:
          idPath: .metadata.labels["ray.io/group"]
    additionalChildKinds:
    - {group: ray.io, version: v1, kind: RayCluster}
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
