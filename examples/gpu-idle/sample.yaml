# A notebook that someone has left running is scaled to zero.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: notebook}
spec:
  selector: {matchLabels: {app: notebook}}
  template:
    metadata: {labels: {app: notebook}}
    spec:
      containers: [{name: jupyter, image: "jupyter:1", resources: {limits: {nvidia.com/gpu: 1}}}]
---
# A Pod has no switch, so this one only gets a warning.
apiVersion: v1
kind: Pod
metadata: {name: shell}
spec:
  containers: [{name: shell, image: "cuda:1", resources: {limits: {nvidia.com/gpu: 1}}}]
