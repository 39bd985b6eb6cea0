# Created stays true for life, so Initializing matches beside every later status. Master is the old name of Chief.
apiVersion: run.ai/v1alpha1
kind: Karta
metadata:
  name: kubeflow-org-tfjob-v1
  annotations:
    karta/resource: tfjobs
    kite/components: |
      chief: {optional: true, fixed: true}
      master: {optional: true, fixed: true}
      ps: {optional: true}
      worker: {optional: true}
      evaluator: {optional: true}
    kite/gaps: |
      - when: (.spec.tfReplicaSpecs // {} | keys) - ["Chief", "Master", "PS", "Worker", "Evaluator"] != []
        reason: only the roles spelt Chief, Master, PS, Worker, Evaluator are counted
spec:
  structureDefinition:
    rootComponent:
      name: tfjob
      kind: {group: kubeflow.org, version: v1, kind: TFJob}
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
    - name: chief
      kind: {group: "", version: v1, kind: Pod}
      ownerRef: tfjob
      specDefinition:
        podTemplateSpecPath: .spec.tfReplicaSpecs.Chief.template
      scaleDefinition:
        replicasPath: .spec.tfReplicaSpecs.Chief.replicas // 1
      podSelector:
        componentTypeSelector:
          keyPath: .metadata.labels["training.kubeflow.org/replica-type"]
          value: chief
    - name: master
      kind: {group: "", version: v1, kind: Pod}
      ownerRef: tfjob
      specDefinition:
        podTemplateSpecPath: .spec.tfReplicaSpecs.Master.template
      scaleDefinition:
        replicasPath: .spec.tfReplicaSpecs.Master.replicas // 1
      podSelector:
        componentTypeSelector:
          keyPath: .metadata.labels["training.kubeflow.org/replica-type"]
          value: master
    - name: ps
      kind: {group: "", version: v1, kind: Pod}
      ownerRef: tfjob
      specDefinition:
        podTemplateSpecPath: .spec.tfReplicaSpecs.PS.template
      scaleDefinition:
        replicasPath: .spec.tfReplicaSpecs.PS.replicas // 1
      podSelector:
        componentTypeSelector:
          keyPath: .metadata.labels["training.kubeflow.org/replica-type"]
          value: ps
    - name: worker
      kind: {group: "", version: v1, kind: Pod}
      ownerRef: tfjob
      specDefinition:
        podTemplateSpecPath: .spec.tfReplicaSpecs.Worker.template
      scaleDefinition:
        replicasPath: .spec.tfReplicaSpecs.Worker.replicas // 1
      podSelector:
        componentTypeSelector:
          keyPath: .metadata.labels["training.kubeflow.org/replica-type"]
          value: worker
    - name: evaluator
      kind: {group: "", version: v1, kind: Pod}
      ownerRef: tfjob
      specDefinition:
        podTemplateSpecPath: .spec.tfReplicaSpecs.Evaluator.template
      scaleDefinition:
        replicasPath: .spec.tfReplicaSpecs.Evaluator.replicas // 1
      podSelector:
        componentTypeSelector:
          keyPath: .metadata.labels["training.kubeflow.org/replica-type"]
          value: evaluator
  optimizationInstructions:
    gangScheduling:
      podGroups:
      - name: job
        members:
        - componentName: chief
          groupByKeyPaths:
          - .metadata.labels["training.kubeflow.org/job-name"]
        - componentName: master
          groupByKeyPaths:
          - .metadata.labels["training.kubeflow.org/job-name"]
        - componentName: ps
          groupByKeyPaths:
          - .metadata.labels["training.kubeflow.org/job-name"]
        - componentName: worker
          groupByKeyPaths:
          - .metadata.labels["training.kubeflow.org/job-name"]
        - componentName: evaluator
          groupByKeyPaths:
          - .metadata.labels["training.kubeflow.org/job-name"]
