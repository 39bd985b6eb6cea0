# The pods are those of one run. Suspending stops new runs and lets the active ones finish.
apiVersion: run.ai/v1alpha1
kind: Karta
metadata:
  name: batch-cronjob-v1
  annotations:
    karta/resource: cronjobs
    kite/components: |
      cronjob:
        scale: {path: .spec.jobTemplate.spec.parallelism}
    kite/suspend: |
      letsPodsFinish: true
    kite/gaps: |
      - when: (.status.active | length) > 1
        reason: several of its runs are active, and one is counted
spec:
  structureDefinition:
    rootComponent:
      name: cronjob
      kind: {group: batch, version: v1, kind: CronJob}
      specDefinition:
        podTemplateSpecPath: .spec.jobTemplate.spec.template
      scaleDefinition:
        replicasPath: .spec.jobTemplate.spec | ([.parallelism // 1, .completions // empty] | min)
      suspendDefinition:
        suspendActions: [{path: .spec.suspend, value: "true"}]
        resumeActions: [{path: .spec.suspend, value: "false"}]
      statusDefinition:
        statusMappings:
          initializing:
          - byExpression:
              expression: .spec.suspend != true and .status.lastScheduleTime == null
              expectedResult: "true"
          running:
          - byExpression:
              expression: .spec.suspend != true and .status.lastScheduleTime != null
              expectedResult: "true"
          suspending:
          - byExpression:
              expression: .spec.suspend == true and (.status.active | length) > 0
              expectedResult: "true"
          suspended:
          - byExpression:
              expression: .spec.suspend == true and (.status.active | length) == 0
              expectedResult: "true"
    additionalChildKinds:
    - {group: batch, version: v1, kind: Job}
    - {group: "", version: v1, kind: Pod}
