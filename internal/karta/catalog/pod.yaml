# A pod is its own template. One that runs but is not ready is still starting, unless a container has restarted.
apiVersion: run.ai/v1alpha1
kind: Karta
metadata:
  name: core-pod-v1
  annotations: {karta/resource: pods}
spec:
  structureDefinition:
    rootComponent:
      name: pod
      kind: {group: "", version: v1, kind: Pod}
      specDefinition:
        podTemplateSpecPath: .
      scaleDefinition:
        replicasPath: "1"
      statusDefinition:
        phaseDefinition: {path: .status.phase}
        conditionsDefinition: {path: .status.conditions}
        statusMappings:
          initializing:
          - byPhase: Pending
          - byPhase: Running
            byConditions: [{type: Ready, status: "False"}]
          running:
          - byPhase: Running
            byExpression:
              expression: 'all(.status.conditions[]?; .type != "Ready" or .status != "False")'
              expectedResult: "true"
          degraded:
          - byPhase: Running
            byExpression:
              expression: 'any(.status.containerStatuses[]?; .ready != true and .restartCount > 0 and .state.terminated.exitCode != 0)'
              expectedResult: "true"
          completed:
          - byPhase: Succeeded
          failed:
          - byPhase: Failed
