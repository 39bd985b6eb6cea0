# replicas and parallelism are both optional. A Job counts as active before its pods are ready, so Running waits
# for a ready one.
apiVersion: run.ai/v1alpha1
kind: Karta
metadata:
  name: jobset-x-k8s-io-jobset-v1alpha2
  annotations:
    karta/resource: jobsets
    kite/suspend: |
      refusals:
      - when: any(.metadata.ownerReferences[]?; .controller and .kind == "TrainJob")
        reason: the TrainJob that controls it would resume it
spec:
  structureDefinition:
    rootComponent:
      name: jobset
      kind: {group: jobset.x-k8s.io, version: v1alpha2, kind: JobSet}
      suspendDefinition:
        suspendActions: [{path: .spec.suspend, value: "true"}]
        resumeActions: [{path: .spec.suspend, value: "false"}]
      statusDefinition:
        conditionsDefinition: {path: .status.conditions}
        statusMappings:
          initializing:
          - byExpression:
              expression: >-
                (.status.replicatedJobsStatus | length) > 0 and all(.status.replicatedJobsStatus[]; (.ready // 0) == 0)
                and (any(.status.conditions[]?; .status == "True" and (.type | IN("Completed", "Failed", "Suspended"))) | not)
              expectedResult: "true"
          running:
          - byExpression:
              expression: 'any(.status.replicatedJobsStatus[]?; .ready > 0)'
              expectedResult: "true"
          degraded:
          - byExpression:
              expression: 'any(.status.replicatedJobsStatus[]?; .failed > 0) and any(.status.replicatedJobsStatus[]?; .active > 0)'
              expectedResult: "true"
          suspending:
          - byExpression:
              expression: .spec.suspend == true and any(.status.replicatedJobsStatus[]?; .active > 0)
              expectedResult: "true"
          suspended:
          - byConditions: [{type: Suspended, status: "True"}]
          resuming:
          - byConditions: [{type: Suspended, status: "True"}]
            byExpression:
              expression: .spec.suspend != true
              expectedResult: "true"
          completed:
          - byConditions: [{type: Completed, status: "True"}]
          failed:
          - byConditions: [{type: Failed, status: "True"}]
    childComponents:
    - name: replicatedjob
      kind: {group: batch, version: v1, kind: Job}
      ownerRef: jobset
      instanceIdPath: .spec.replicatedJobs[]?.name
      specDefinition:
        podTemplateSpecPath: .spec.replicatedJobs[]?.template.spec.template
      scaleDefinition:
        replicasPath: >-
          .spec.replicatedJobs[]? | (.replicas // 1)
          * (.template.spec | ([.parallelism // 1, .completions // empty] | min))
      podSelector:
        componentInstanceSelector:
          idPath: .metadata.labels["jobset.sigs.k8s.io/replicatedjob-name"]
        replicaSelector:
          keyPath: .metadata.labels["jobset.sigs.k8s.io/job-index"]
    additionalChildKinds:
    - {group: "", version: v1, kind: Pod}
  optimizationInstructions:
    gangScheduling:
      podGroups:
      - name: jobset
        members:
        - componentName: replicatedjob
          groupByKeyPaths:
          - .metadata.labels["jobset.sigs.k8s.io/jobset-name"]
