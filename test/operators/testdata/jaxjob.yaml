apiVersion: kubeflow.org/v1
kind: JAXJob
metadata: {name: train}
spec:
  jaxReplicaSpecs:
    Worker:
      replicas: 3
      restartPolicy: Never
      template:
        spec:
          containers: [{name: jax, image: "train:1", resources: {limits: {cpu: "2", memory: 4Gi, nvidia.com/gpu: 2}}}]
