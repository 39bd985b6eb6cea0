# A Job never runs more pods at once than it has completions left. Without completions, it starts none after the
# first success.
apiVersion: run.ai/v1alpha1
kind: Karta
metadata:
  name: batch-job-v1
  annotations:
    karta/resource: jobs
    kite/components: |
      job:
        scale: {path: .spec.parallelism}
    kite/suspend: |
      refusals:
      - when: any(.metadata.ownerReferences[]?; .controller and (.kind | IN("JobSet", "MPIJob")))
        reason: the JobSet or MPIJob that controls it would resume it
spec:
  structureDefinition:
    rootComponent:
      name: job
      kind: {group: batch, version: v1, kind: Job}
      specDefinition:
        podTemplateSpecPath: .spec.template
      scaleDefinition:
        replicasPath: .spec | ([.parallelism // 1, .completions // empty] | min)
      suspendDefinition:
        suspendActions: [{path: .spec.suspend, value: "true"}]
        resumeActions: [{path: .spec.suspend, value: "false"}]
      statusDefinition:
        conditionsDefinition: {path: .status.conditions}
        statusMappings:
          initializing:
          - byExpression:
              expression: (.status.active // 0) > 0 and (.status.ready // 0) == 0
              expectedResult: "true"
          running:
          - byExpression:
              expression: (.status.ready // 0) > 0
              expectedResult: "true"
          degraded:
          - byExpression:
              expression: >-
                [.spec.parallelism // 1, (.spec.completions // empty) - (.status.succeeded // 0)] as $bounds
                | (if .spec.completions == null and .status.succeeded > 0 then .status.active else $bounds | min end) as $want
                | $want > 1 and (.status.active // 0) > 0 and (.status.ready // 0) < $want
                and (.status.succeeded // 0) + (.status.failed // 0) > 0
              expectedResult: "true"
          suspending:
          - byExpression:
              expression: .spec.suspend == true and (.status.active // 0) + (.status.terminating // 0) > 0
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
          - byConditions: [{type: SuccessCriteriaMet, status: "True"}]
          failed:
          - byConditions: [{type: Failed, status: "True"}]
          - byConditions: [{type: FailureTarget, status: "True"}]
    additionalChildKinds:
    - {group: "", version: v1, kind: Pod}
  optimizationInstructions:
    gangScheduling:
      podGroups:
      - name: job
        members:
        - componentName: job
          groupByKeyPaths:
          - .metadata.labels["batch.kubernetes.io/job-name"]
