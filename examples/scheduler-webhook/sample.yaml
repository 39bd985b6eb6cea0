apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly}
spec:
  schedule: 0 3 * * *
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
          - {name: train, image: example.com/train:1}
---
apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata: {name: train}
spec:
  pytorchReplicaSpecs:
    Master:
      replicas: 1
      template:
        spec:
          schedulerName: gang-scheduler
          containers:
          - {name: pytorch, image: example.com/train:1}
    Worker:
      replicas: 4
      template:
        spec:
          containers:
          - {name: pytorch, image: example.com/train:1}
