# Spark sizes its pods from cores and memory, in fields or in sparkConf, and adds an overhead to the memory. The
# suspend switch needs version 2.4 of the operator; resuming runs the application from the start.
apiVersion: run.ai/v1alpha1
kind: Karta
metadata:
  name: sparkoperator-k8s-io-sparkapplication-v1beta2
  annotations:
    karta/resource: sparkapplications
    kite/functions: |
      def conf($key): .spec.sparkConf["spark." + $key];
      def mebibytes:
        tostring | ascii_downcase | (capture("^(?<n>[0-9]+)(?<unit>[kmgtp]?)(?<b>b?)$") // error("\(.) is no size that Spark reads"))
        | (.n | tonumber) * pow(1024; {k: -1, m: 0, g: 1, t: 2, p: 3}[.unit] // (if .b == "b" then -2 else 0 end)) | floor;
      def memoryOf($own; $role):
        ($own.memory // conf($role + ".memory") // "1g" | mebibytes) as $heap
        | (conf($role + ".memoryOverheadFactor") // .spec.memoryOverheadFactor // conf("kubernetes.memoryOverheadFactor")
          // (if .spec.type | IN("Python", "R") then 0.4 else 0.1 end) | tonumber) as $factor
        | [$heap, ($own.memoryOverhead // conf($role + ".memoryOverhead") // ([$heap * $factor | floor, 384] | max) | mebibytes),
          (select($role == "executor")
            | (select(.spec.type == "Python") | conf("executor.pyspark.memory")),
              (select(conf("memory.offHeap.enabled") == "true") | conf("memory.offHeap.size"))
            | values | mebibytes)] | add;
      def resourcesOf($own; $role): {
        requests: {
          cpu: ($own.coreRequest // conf("kubernetes.\($role).request.cores") // $own.cores // conf($role + ".cores") // 1),
          memory: "\(memoryOf($own; $role))Mi"},
        limits: ([
          {key: (conf($role + ".resource.gpu.vendor") | values + "/gpu"), value: conf($role + ".resource.gpu.amount")},
          ($own.gpu | select(.name and .quantity > 0) | {key: .name, value: .quantity})] | from_entries)};
      def podOf($own; $role):
        resourcesOf($own; $role) as $resources | $own.template // {}
        | overlay({spec: {containers: ([{name: "spark-kubernetes-\($role)", $resources}] + $own.sidecars), initContainers: $own.initContainers}});
      def dynamic: .spec.dynamicAllocation.enabled or conf("dynamicAllocation.enabled") == "true";
    kite/components: |
      driver:
        fields:
          spec.nodeSelector: .spec.driver.nodeSelector
          spec.tolerations: .spec.driver.tolerations
          spec.affinity: .spec.driver.affinity
          spec.initContainers: .spec.driver.initContainers
          spec.containers[0].resources: resourcesOf(.spec.driver; "driver")
        pod: podOf(.spec.driver; "driver")
        covers: .spec.driver | .template, .sidecars
      executor:
        fields:
          spec.nodeSelector: .spec.executor.nodeSelector
          spec.tolerations: .spec.executor.tolerations
          spec.affinity: .spec.executor.affinity
          spec.initContainers: .spec.executor.initContainers
          spec.containers[0].resources: resourcesOf(.spec.executor; "executor")
        pod: podOf(.spec.executor; "executor")
        covers: .spec.executor | .template, .sidecars
        replicas: >-
          (.spec.executor.instances // conf("executor.instances")) as $instances | if dynamic | not then $instances // 1 else
          [0, $instances, .spec.dynamicAllocation.initialExecutors // conf("dynamicAllocation.initialExecutors"),
          .spec.dynamicAllocation.minExecutors // conf("dynamicAllocation.minExecutors") | values | tonumber] | max end
        autoscaled: dynamic
        scale: {path: .spec.executor.instances}
    kite/gaps: |
      - when: conf("kubernetes.driver.podTemplateFile") or conf("kubernetes.executor.podTemplateFile")
        reason: a podTemplateFile in its sparkConf cannot be read
      - when: .spec.sparkConfigMap != null
        reason: its sparkConfigMap may size the pods differently
spec:
  structureDefinition:
    rootComponent:
      name: sparkapplication
      kind: {group: sparkoperator.k8s.io, version: v1beta2, kind: SparkApplication}
      suspendDefinition:
        suspendActions: [{path: .spec.suspend, value: "true"}]
        resumeActions: [{path: .spec.suspend, value: "false"}]
      statusDefinition:
        phaseDefinition: {path: .status.applicationState.state}
        statusMappings:
          initializing:
          - byPhase: SUBMITTED
          - byPhase: PENDING_RERUN
          - byPhase: INVALIDATING
          running:
          - byPhase: RUNNING
          - byPhase: SUCCEEDING
          degraded:
          - byPhase: FAILING
          - byPhase: SUBMISSION_FAILED
          suspending:
          - byPhase: SUSPENDING
          suspended:
          - byPhase: SUSPENDED
          resuming:
          - byPhase: RESUMING
          completed:
          - byPhase: COMPLETED
          failed:
          - byPhase: FAILED
    childComponents:
    - name: driver
      kind: {group: "", version: v1, kind: Pod}
      ownerRef: sparkapplication
      specDefinition:
        fragmentedPodSpecDefinition:
          labelsPath: .spec.driver.labels
          annotationsPath: .spec.driver.annotations
          schedulerNamePath: .spec.driver.schedulerName
          priorityClassNamePath: .spec.driver.priorityClassName
          imagePath: .spec.driver.image
      scaleDefinition:
        replicasPath: if .spec.mode == "client" then 0 else 1 end
      podSelector:
        componentTypeSelector:
          keyPath: .metadata.labels["spark-role"]
          value: driver
    - name: executor
      kind: {group: "", version: v1, kind: Pod}
      ownerRef: sparkapplication
      specDefinition:
        fragmentedPodSpecDefinition:
          labelsPath: .spec.executor.labels
          annotationsPath: .spec.executor.annotations
          schedulerNamePath: .spec.executor.schedulerName
          priorityClassNamePath: .spec.executor.priorityClassName
          imagePath: .spec.executor.image
      scaleDefinition:
        replicasPath: .spec.executor.instances // 1
        minReplicasPath: .spec.dynamicAllocation | select(.enabled) | .minExecutors
        maxReplicasPath: .spec.dynamicAllocation | select(.enabled) | .maxExecutors
      podSelector:
        componentTypeSelector:
          keyPath: .metadata.labels["spark-role"]
          value: executor
