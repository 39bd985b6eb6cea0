apiVersion: run.ai/v1alpha1
kind: Karta
metadata: {name: pipeline}
spec:
  structureDefinition:
    rootComponent:
      name: pipeline
      kind: {group: example.com, version: v1, kind: Pipeline}
      statusDefinition:
        phaseDefinition: {path: .status.phase}
        statusMappings:
          running: [{byPhase: Active}]
    childComponents:
    - name: stage
      ownerRef: pipeline
      instanceIdPath: .spec.stages[].name
      specDefinition: {podSpecPath: ".spec.stages[].pod"}
      scaleDefinition: {replicasPath: ".spec.stages[].workers // 1"}
      podSelector:
        componentInstanceSelector: {idPath: .metadata.labels.stage}
