# Created stays true for life, so Initializing matches beside every later status. An elastic job has no Master.
apiVersion: run.ai/v1alpha1
kind: Karta
metadata:
  name: kubeflow-org-pytorchjob-v1
  annotations:
    karta/resource: pytorchjobs
    kite/components: |
      master: {optional: true, fixed: true}
      worker:
        optional: true
        # Where there is a master, an init container waits for it.
        pod: >-
          .spec.pytorchReplicaSpecs.Master as $master | .kite.template | values
          | overlay($master | values | {spec: {initContainers: [{name: "init-pytorch", resources: {requests: {cpu: "50m", memory: "10Mi"}}}]}}) // .
        # The operator makes an autoscaler only for a policy with metrics.
        autoscaled: .spec.elasticPolicy | .metrics != null and .maxReplicas > .minReplicas
    kite/gaps: |
      - when: (.spec.pytorchReplicaSpecs // {} | keys) - ["Master", "Worker"] != []
        reason: only the roles spelt Master, Worker are counted
spec:
  structureDefinition:
    rootComponent:
      name: pytorchjob
      kind: {group: kubeflow.org, version: v1, kind: PyTorchJob}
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
    - name: master
      kind: {group: "", version: v1, kind: Pod}
      ownerRef: pytorchjob
      specDefinition:
        podTemplateSpecPath: .spec.pytorchReplicaSpecs.Master.template
      scaleDefinition:
        replicasPath: .spec.pytorchReplicaSpecs.Master.replicas // 1
      podSelector:
        componentTypeSelector:
          keyPath: .metadata.labels["training.kubeflow.org/replica-type"]
          value: master
    - name: worker
      kind: {group: "", version: v1, kind: Pod}
      ownerRef: pytorchjob
      specDefinition:
        podTemplateSpecPath: .spec.pytorchReplicaSpecs.Worker.template
      scaleDefinition:
        replicasPath: .spec.pytorchReplicaSpecs.Worker.replicas // 1
        minReplicasPath: .spec.elasticPolicy.minReplicas
        maxReplicasPath: .spec.elasticPolicy.maxReplicas
      podSelector:
        componentTypeSelector:
          keyPath: .metadata.labels["training.kubeflow.org/replica-type"]
          value: worker
  optimizationInstructions:
    gangScheduling:
      podGroups:
      - name: job
        members:
        - componentName: master
          groupByKeyPaths:
          - .metadata.labels["training.kubeflow.org/job-name"]
        - componentName: worker
          groupByKeyPaths:
          - .metadata.labels["training.kubeflow.org/job-name"]
