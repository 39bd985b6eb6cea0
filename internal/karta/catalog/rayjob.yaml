# A worker group runs numOfHosts pods for each replica, within its bounds, and none while it is suspended.
# jobStatus misses failures outside the Ray job, such as a missed deadline, so jobDeploymentStatus decides.
apiVersion: run.ai/v1alpha1
kind: Karta
metadata:
  name: ray-io-rayjob-v1
  annotations:
    karta/resource: rayjobs
    kite/functions: |
      def submitter: {name: "ray-job-submitter", resources: {requests: {cpu: "500m", memory: "200Mi"}}};
    kite/components: |
      head:
        optional: true
        pod: >-
          select(.spec.clusterSelector | length == 0) | [(.spec.rayClusterSpec | select(.enableInTreeAutoscaling)
          | {name: "autoscaler", resources: (.autoscalerOptions.resources // {requests: {cpu: "500m", memory: "512Mi"}})}),
          (select(.spec.submissionMode == "SidecarMode") | submitter)]
          as $sidecars | .kite.template | values | . * {spec: {containers: (.spec.containers + $sidecars)}}
      worker:
        optional: true
        pod: >-
          select(.spec.clusterSelector | length == 0) | .kite.template | values
          | overlay({spec: {initContainers: [{name: "wait-gcs-ready", resources: {requests: {cpu: "200m", memory: "256Mi"}}}]}})
        autoscaled: >-
          .kite.id as $id | .spec.rayClusterSpec | select(.enableInTreeAutoscaling) | .workerGroupSpecs[]
          | .groupName == $id and (.maxReplicas // infinite) > (.minReplicas // 0)
      submitter:
        optional: true
        pod: >-
          select((.spec.submissionMode // "K8sJobMode") == "K8sJobMode") | .kite.template // {spec: {containers: [submitter]}}
    kite/gaps: |
      - when: .spec.rayClusterSpec.historyServerOptions.collectorOptions != null
        reason: the history server's collector sidecars are not counted
      - when: .spec.rayClusterSpec == null and (.spec.clusterSelector | length == 0)
        reason: it has neither a rayClusterSpec nor a clusterSelector
    kite/suspend: |
      refusals:
      - when: .spec.shutdownAfterJobFinishes != true
        reason: KubeRay fails a suspended RayJob unless shutdownAfterJobFinishes is true
      - when: .spec.clusterSelector | length > 0
        reason: KubeRay fails a suspended RayJob that has a clusterSelector
      - when: .status.jobDeploymentStatus == "Waiting"
        reason: KubeRay does not suspend a RayJob that waits for its job to be submitted
spec:
  structureDefinition:
    rootComponent:
      name: rayjob
      kind: {group: ray.io, version: v1, kind: RayJob}
      suspendDefinition:
        suspendActions: [{path: .spec.suspend, value: "true"}]
        resumeActions: [{path: .spec.suspend, value: "false"}]
      statusDefinition:
        phaseDefinition: {path: .status.jobStatus}
        statusMappings:
          initializing:
          - byExpression:
              expression: .status.jobDeploymentStatus | IN("Initializing", "Waiting", "Retrying")
              expectedResult: "true"
          - byExpression:
              expression: .status.jobDeploymentStatus == "Running" and .status.jobStatus != "RUNNING"
              expectedResult: "true"
          running:
          - byPhase: RUNNING
            byExpression:
              expression: >-
                .status.jobDeploymentStatus == "Running"
                and (.status.rayClusterStatus | (.desiredWorkerReplicas // 0) == 0 or .readyWorkerReplicas > 0)
              expectedResult: "true"
          degraded:
          - byPhase: RUNNING
            byExpression:
              expression: >-
                .status.jobDeploymentStatus == "Running"
                and (.status.rayClusterStatus | .desiredWorkerReplicas > 0 and (.readyWorkerReplicas // 0) == 0)
              expectedResult: "true"
          suspending:
          - byExpression:
              expression: .status.jobDeploymentStatus == "Suspending"
              expectedResult: "true"
          suspended:
          - byExpression:
              expression: .status.jobDeploymentStatus == "Suspended"
              expectedResult: "true"
          resuming:
          - byExpression:
              expression: .status.jobDeploymentStatus == "Suspended" and .spec.suspend != true
              expectedResult: "true"
          completed:
          - byPhase: SUCCEEDED
          - byExpression:
              expression: .status.jobDeploymentStatus == "Complete" and .status.jobStatus != "FAILED"
              expectedResult: "true"
          failed:
          - byExpression:
              expression: .status.jobDeploymentStatus | IN("Failed", "ValidationFailed")
              expectedResult: "true"
          - byPhase: FAILED
            byExpression:
              expression: .status.jobDeploymentStatus == "Complete"
              expectedResult: "true"
    childComponents:
    - name: head
      kind: {group: "", version: v1, kind: Pod}
      ownerRef: rayjob
      specDefinition:
        podTemplateSpecPath: .spec.rayClusterSpec.headGroupSpec.template
      scaleDefinition:
        replicasPath: "1"
      podSelector:
        componentTypeSelector:
          keyPath: .metadata.labels["ray.io/node-type"]
          value: head
    - name: worker
      kind: {group: "", version: v1, kind: Pod}
      ownerRef: rayjob
      instanceIdPath: .spec.rayClusterSpec.workerGroupSpecs[]?.groupName
      specDefinition:
        podTemplateSpecPath: .spec.rayClusterSpec.workerGroupSpecs[]?.template
      scaleDefinition:
        replicasPath: >-
          .spec.rayClusterSpec.workerGroupSpecs[]? | if .suspend then 0 else
          ([([.replicas // 0, .minReplicas // 0] | max), .maxReplicas // empty] | min) * (.numOfHosts // 1) end
        minReplicasPath: >-
          .spec.rayClusterSpec.workerGroupSpecs[]?
          | if .suspend then 0 else (.minReplicas // 0) * (.numOfHosts // 1) end
        maxReplicasPath: >-
          .spec.rayClusterSpec.workerGroupSpecs[]?
          | if .maxReplicas then [.maxReplicas * (.numOfHosts // 1), 2147483647] | min else null end
      podSelector:
        componentTypeSelector:
          keyPath: .metadata.labels["ray.io/node-type"]
          value: worker
        componentInstanceSelector:
          idPath: .metadata.labels["ray.io/group"]
    - name: submitter
      kind: {group: batch, version: v1, kind: Job}
      ownerRef: rayjob
      specDefinition:
        podTemplateSpecPath: .spec.submitterPodTemplate
      scaleDefinition:
        replicasPath: if (.spec.submissionMode // "K8sJobMode") == "K8sJobMode" then 1 else 0 end
      podSelector:
        componentTypeSelector:
          keyPath: .metadata.labels["batch.kubernetes.io/job-name"]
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
