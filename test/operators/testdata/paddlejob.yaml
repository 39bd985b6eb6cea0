apiVersion: kubeflow.org/v1
kind: PaddleJob
metadata: {name: train}
spec:
  paddleReplicaSpecs:
    Worker:
      replicas: 2
      restartPolicy: Never
      template:
        spec:
          containers: [{name: paddle, image: "train:1", resources: {limits: {cpu: "2", memory: 4Gi, nvidia.com/gpu: 2}}}]
