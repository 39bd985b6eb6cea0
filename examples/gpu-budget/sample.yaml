# Against a budget of 8 GPUs: the Deployment takes 2, the first Job 4, and the second waits.
# kite/simulate keeps the Jobs from finishing on the local cluster.
apiVersion: apps/v1
kind: Deployment
metadata: {name: inference}
spec:
  replicas: 2
  selector: {matchLabels: {app: inference}}
  template:
    metadata: {labels: {app: inference}}
    spec:
      containers: [{name: serve, image: "serve:1", resources: {limits: {nvidia.com/gpu: 1}}}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: pretrain}
spec:
  parallelism: 2
  template:
    metadata: {annotations: {kite/simulate: running}}
    spec:
      restartPolicy: Never
      containers: [{name: train, image: "train:1", resources: {limits: {nvidia.com/gpu: 2}}}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: tune}
spec:
  template:
    metadata: {annotations: {kite/simulate: running}}
    spec:
      restartPolicy: Never
      containers: [{name: train, image: "train:1", resources: {limits: {nvidia.com/gpu: 4}}}]
