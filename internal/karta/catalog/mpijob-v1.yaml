# The training operator's MPIJob. Its one launcher is a Pod, with an init container that delivers kubectl.
# Workers default to none.
apiVersion: run.ai/v1alpha1
kind: Karta
metadata:
  name: kubeflow-org-mpijob-v1
  annotations:
    karta/resource: mpijobs
    kite/components: |
      launcher:
        pod: >-
          .kite.template | values
          | overlay({spec: {initContainers: [{name: "kubectl-delivery", resources: {requests: {cpu: "100m", memory: "512Mi", "ephemeral-storage": "5Gi"}}}]}})
      worker: {optional: true}
    kite/gaps: |
      - when: (.spec.mpiReplicaSpecs // {} | keys) - ["Launcher", "Worker"] != []
        reason: only the roles spelt Launcher, Worker are counted
spec:
  structureDefinition:
    rootComponent:
      name: mpijob
      kind: {group: kubeflow.org, version: v1, kind: MPIJob}
      suspendDefinition:
        suspendActions: [{path: .spec.runPolicy.suspend, value: "true"}]
        resumeActions: [{path: .spec.runPolicy.suspend, value: "false"}]
      statusDefinition:
        conditionsDefinition: {path: .status.conditions}
        statusMappings:
          initializing:
          - byConditions: [{type: Created, status: "True"}]
          running:
          - byConditions: [{type: Running, status: "True"}]
          degraded:
          - byConditions: [{type: Restarting, status: "True"}]
          suspending:
          - byConditions: [{type: Running, status: "True"}]
            byExpression:
              expression: .spec.runPolicy.suspend == true
              expectedResult: "true"
          suspended:
          - byConditions: [{type: Suspended, status: "True"}]
          resuming:
          - byConditions: [{type: Suspended, status: "True"}]
            byExpression:
              expression: .spec.runPolicy.suspend != true
              expectedResult: "true"
          completed:
          - byConditions: [{type: Succeeded, status: "True"}]
          failed:
          - byConditions: [{type: Failed, status: "True"}]
    childComponents:
    - name: launcher
      kind: {group: "", version: v1, kind: Pod}
      ownerRef: mpijob
      specDefinition:
        podTemplateSpecPath: .spec.mpiReplicaSpecs.Launcher.template
      scaleDefinition:
        replicasPath: "1"
      podSelector:
        componentTypeSelector:
          keyPath: .metadata.labels["training.kubeflow.org/replica-type"]
          value: launcher
    - name: worker
      kind: {group: "", version: v1, kind: Pod}
      ownerRef: mpijob
      specDefinition:
        podTemplateSpecPath: .spec.mpiReplicaSpecs.Worker.template
      scaleDefinition:
        replicasPath: .spec.mpiReplicaSpecs.Worker.replicas // 0
      podSelector:
        componentTypeSelector:
          keyPath: .metadata.labels["training.kubeflow.org/replica-type"]
          value: worker
  optimizationInstructions:
    gangScheduling:
      podGroups:
      - name: job
        members:
        - componentName: launcher
          groupByKeyPaths:
          - .metadata.labels["training.kubeflow.org/job-name"]
        - componentName: worker
          groupByKeyPaths:
          - .metadata.labels["training.kubeflow.org/job-name"]
