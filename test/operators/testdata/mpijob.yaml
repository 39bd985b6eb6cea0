apiVersion: kubeflow.org/v1
kind: MPIJob
metadata: {name: train}
spec:
  mpiReplicaSpecs:
    Launcher:
      replicas: 1
      restartPolicy: Never
      template:
        spec:
          containers: [{name: mpi, image: "train:1", resources: {requests: {cpu: 500m, memory: 1Gi}}}]
    Worker:
      replicas: 2
      restartPolicy: Never
      template:
        spec:
          containers: [{name: mpi, image: "train:1", resources: {limits: {cpu: "2", memory: 4Gi, nvidia.com/gpu: 2}}}]
