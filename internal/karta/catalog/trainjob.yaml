# The pods are those of the JobSet in the runtime. The component node is its job named "node", or else the one
# labelled as the trainer; job holds the others, such as initializers and an MPI launcher.
apiVersion: run.ai/v1alpha1
kind: Karta
metadata:
  name: trainer-kubeflow-org-trainjob-v1alpha1
  annotations:
    karta/resource: trainjobs
    kite/references: |
      - name: runtime
        kind: {group: trainer.kubeflow.org, version: v1alpha1, kind: ClusterTrainingRuntime}
        resource: clustertrainingruntimes
        clusterScoped: true
        namePath: .spec.runtimeRef | select(.kind != "TrainingRuntime") | .name
      - name: runtime
        kind: {group: trainer.kubeflow.org, version: v1alpha1, kind: TrainingRuntime}
        resource: trainingruntimes
        namePath: .spec.runtimeRef | select(.kind == "TrainingRuntime") | .name
    kite/functions: |
      def jobs: .kite.runtime.spec.template.spec.replicatedJobs[]?;
      def isTrainer: .template.metadata.labels["trainer.kubeflow.org/trainjob-ancestor-step"] == "trainer";
      def nodeJob: first((jobs | select(.name == "node")), (jobs | select(isTrainer)));
      def otherJobs: (nodeJob.name // null) as $node | jobs | select(.name != $node);
      def podsOf($job):
        .spec.trainer.numNodes as $nodes | .kite.runtime.spec.mlPolicy as $policy
        | if $policy.mpi and $nodes and $job.name == "node" then
            (if $policy.mpi.runLauncherAsNode then [$nodes - 1, 1] | max else $nodes end)
          elif ($job | isTrainer) then (if $policy.mpi then null else $nodes end) // $policy.numNodes // 1
          else ($job.replicas // 1) * ($job.template.spec.parallelism // 1) end;
      def podOf($job):
        (($job | isTrainer) or .kite.runtime.spec.mlPolicy.mpi.runLauncherAsNode and $job.name == "node") as $trains
        | .spec.trainer.resourcesPerNode as $resources | $job.template.spec.template
        | if $trains and any(.spec.containers[]?; .name == "node")
          then overlay({spec: {containers: [{name: "node", resources: $resources}]}}) else . end;
    kite/components: |
      node:
        fixed: true
        replicas: podsOf(nodeJob) // .spec.trainer.numNodes // 1
        pod: podOf(nodeJob) // .kite.template // {}
      job:
        optional: true
        replicas: podsOf(otherJobs)
        pod: .kite.id as $id | podOf(jobs | select(.name == $id))
    kite/gaps: |
      - when: .kite.runtime.spec.mlPolicy.flux != null
        reason: the containers that the Flux policy adds are not counted
spec:
  structureDefinition:
    rootComponent:
      name: trainjob
      kind: {group: trainer.kubeflow.org, version: v1alpha1, kind: TrainJob}
      suspendDefinition:
        suspendActions: [{path: .spec.suspend, value: "true"}]
        resumeActions: [{path: .spec.suspend, value: "false"}]
      statusDefinition:
        conditionsDefinition: {path: .status.conditions}
        statusMappings:
          initializing:
          - byExpression:
              expression: .status != null and .spec.suspend != true and all(.status.jobsStatus[]?; (.ready // 0) == 0)
              expectedResult: "true"
          running:
          - byExpression:
              expression: any(.status.jobsStatus[]?; .ready > 0)
              expectedResult: "true"
          suspending:
          - byExpression:
              expression: .spec.suspend == true and any(.status.jobsStatus[]?; .active > 0)
              expectedResult: "true"
          suspended:
          - byConditions: [{type: Suspended, status: "True"}]
          resuming:
          - byConditions: [{type: Suspended, status: "True"}]
            byExpression:
              expression: .spec.suspend != true
              expectedResult: "true"
          completed:
          - byConditions: [{type: Complete, status: "True"}]
          failed:
          - byConditions: [{type: Failed, status: "True"}]
    childComponents:
    - name: job
      kind: {group: batch, version: v1, kind: Job}
      ownerRef: trainjob
      instanceIdPath: >-
        [.kite.runtime.spec.template.spec.replicatedJobs[]?] | any(.[]; .name == "node") as $named | .[]
        | select(if $named then .name != "node"
        else .template.metadata.labels["trainer.kubeflow.org/trainjob-ancestor-step"] != "trainer" end) | .name
      podSelector:
        componentTypeSelector:
          keyPath: .metadata.labels["jobset.sigs.k8s.io/replicatedjob-name"]
        componentInstanceSelector:
          idPath: .metadata.labels["jobset.sigs.k8s.io/replicatedjob-name"]
    - name: node
      kind: {group: batch, version: v1, kind: Job}
      ownerRef: trainjob
      specDefinition:
        fragmentedPodSpecDefinition:
          imagePath: .spec.trainer.image
          resourcesPath: .spec.trainer.resourcesPerNode
      scaleDefinition:
        replicasPath: .spec.trainer.numNodes // 1
      podSelector:
        componentTypeSelector:
          keyPath: .metadata.labels["jobset.sigs.k8s.io/replicatedjob-name"]
    additionalChildKinds:
    - {group: jobset.x-k8s.io, version: v1alpha2, kind: JobSet}
    - {group: "", version: v1, kind: Pod}
