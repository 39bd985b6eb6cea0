# Created stays true for life, so Initializing matches beside every later status.
apiVersion: run.ai/v1alpha1
kind: Karta
metadata:
  name: kubeflow-org-xgboostjob-v1
  annotations:
    karta/resource: xgboostjobs
    kite/components: |
      master: {fixed: true}
      worker: {optional: true}
    kite/gaps: |
      - when: (.spec.xgbReplicaSpecs // {} | keys) - ["Master", "Worker"] != []
        reason: only the roles spelt Master, Worker are counted
spec:
  structureDefinition:
    rootComponent:
      name: xgboostjob
      kind: {group: kubeflow.org, version: v1, kind: XGBoostJob}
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
      ownerRef: xgboostjob
      specDefinition:
        podTemplateSpecPath: .spec.xgbReplicaSpecs.Master.template
      scaleDefinition:
        replicasPath: .spec.xgbReplicaSpecs.Master.replicas // 1
      podSelector:
        componentTypeSelector:
          keyPath: .metadata.labels["training.kubeflow.org/replica-type"]
          value: master
    - name: worker
      kind: {group: "", version: v1, kind: Pod}
      ownerRef: xgboostjob
      specDefinition:
        podTemplateSpecPath: .spec.xgbReplicaSpecs.Worker.template
      scaleDefinition:
        replicasPath: .spec.xgbReplicaSpecs.Worker.replicas // 1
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
