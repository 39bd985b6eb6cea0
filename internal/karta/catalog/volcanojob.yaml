# Volcano stops a job through a Command object, not a field, so there is no suspend switch; an aborted job counts
# as Suspended because it can be resumed. Its webhook names a nameless task after its index.
apiVersion: run.ai/v1alpha1
kind: Karta
metadata:
  name: batch-volcano-sh-job-v1alpha1
  annotations:
    karta/resource: jobs
spec:
  structureDefinition:
    rootComponent:
      name: job
      kind: {group: batch.volcano.sh, version: v1alpha1, kind: Job}
      statusDefinition:
        phaseDefinition: {path: .status.state.phase}
        statusMappings:
          pending:
          - byPhase: Pending
          initializing:
          - byPhase: Restarting
          running:
          - byPhase: Running
          - byPhase: Completing
          suspending:
          - byPhase: Aborting
          suspended:
          - byPhase: Aborted
          completed:
          - byPhase: Completed
          failed:
          - byPhase: Failed
          - byPhase: Terminating
          - byPhase: Terminated
    childComponents:
    - name: task
      kind: {group: "", version: v1, kind: Pod}
      ownerRef: job
      instanceIdPath: .spec.tasks | to_entries[] | (.value.name | select(. != "")) // "default\(.key)"
      specDefinition:
        podTemplateSpecPath: .spec.tasks[]?.template
      scaleDefinition:
        replicasPath: .spec.tasks[]? | .replicas // 0
        minReplicasPath: .spec.tasks[]?.minAvailable
      podSelector:
        componentInstanceSelector:
          idPath: .metadata.labels["volcano.sh/task-spec"]
  optimizationInstructions:
    gangScheduling:
      podGroups:
      - name: job
        members:
        - componentName: task
          groupByKeyPaths:
          - .metadata.labels["volcano.sh/job-name"]
