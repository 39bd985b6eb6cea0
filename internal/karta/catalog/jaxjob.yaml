# Created stays true for life, so Initializing matches beside every later status.
apiVersion: run.ai/v1alpha1
kind: Karta
metadata:
  name: kubeflow-org-jaxjob-v1
  annotations:
    karta/resource: jaxjobs
    kite/gaps: |
      - when: (.spec.jaxReplicaSpecs // {} | keys) - ["Worker"] != []
        reason: only the roles spelt Worker are counted
spec:
  structureDefinition:
    rootComponent:
      name: jaxjob
      kind: {group: kubeflow.org, version: v1, kind: JAXJob}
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
    - name: worker
      kind: {group: "", version: v1, kind: Pod}
      ownerRef: jaxjob
      specDefinition:
        podTemplateSpecPath: .spec.jaxReplicaSpecs.Worker.template
      scaleDefinition:
        replicasPath: .spec.jaxReplicaSpecs.Worker.replicas // 1
      podSelector:
        componentTypeSelector:
          keyPath: .metadata.labels["training.kubeflow.org/replica-type"]
          value: worker
  optimizationInstructions:
    gangScheduling:
      podGroups:
      - name: job
        members:
        - componentName: worker
          groupByKeyPaths:
          - .metadata.labels["training.kubeflow.org/job-name"]
