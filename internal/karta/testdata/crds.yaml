# Where TestRealCRDs finds the CRDs of the built-in kinds. The definitions follow the operators at these commits.
# lacks lists the fields that a definition reads for other releases of the operator.
- repository: kubernetes-sigs/lws
  commit: 060ab4da17eea1f0865fcbd3236bb1075e2cea32
  files:
  - config/crd/bases/leaderworkerset.x-k8s.io_leaderworkersets.yaml
- repository: kubernetes-sigs/jobset
  commit: 08dfbdfd682714a9ab929633eca8dc95315187e7
  files:
  - config/components/crd/bases/jobset.x-k8s.io_jobsets.yaml
- repository: ray-project/kuberay
  commit: feeaf72facab4881ba2b179248bb67315634e229
  files:
  - ray-operator/config/crd/bases/ray.io_rayclusters.yaml
  - ray-operator/config/crd/bases/ray.io_rayjobs.yaml
  - ray-operator/config/crd/bases/ray.io_rayservices.yaml
- repository: kubeflow/trainer
  commit: 4445c12aa62e4345b0c2c6ac9b215a70eca46ed7 # the training operator 1.9.4
  files:
  - manifests/base/crds/kubeflow.org_jaxjobs.yaml
  - manifests/base/crds/kubeflow.org_mpijobs.yaml
  - manifests/base/crds/kubeflow.org_pytorchjobs.yaml
  - manifests/base/crds/kubeflow.org_tfjobs.yaml
  - manifests/base/crds/kubeflow.org_xgboostjobs.yaml
- repository: kubeflow/trainer
  commit: 8c0f5059bd51ec3ba6d6a6a7b2e1471de7bc13b3
  files:
  - manifests/base/crds/trainer.kubeflow.org_trainjobs.yaml
  - manifests/base/crds/trainer.kubeflow.org_trainingruntimes.yaml
  - manifests/base/crds/trainer.kubeflow.org_clustertrainingruntimes.yaml
- repository: kubeflow/mpi-operator
  commit: caa3c47fc42eb762635f78045ec0fcd1a89eb038
  files:
  - manifests/base/kubeflow.org_mpijobs.yaml
- repository: kubeflow/spark-operator
  commit: 38082f3318e9d33f3e4a940c7cf165df6e40b422
  files:
  - config/crd/bases/sparkoperator.k8s.io_sparkapplications.yaml
- repository: kserve/kserve
  commit: aaac4e294dae2c7b1aa1886447793f3aa1c30912
  files:
  - config/crd/full/serving.kserve.io_inferenceservices.yaml
  - config/crd/full/serving.kserve.io_clusterservingruntimes.yaml
  - config/crd/full/llmisvc/serving.kserve.io_llminferenceservices.yaml
  - config/crd/full/llmisvc/serving.kserve.io_llminferenceserviceconfigs.yaml
  lacks: [.spec.explainer.alibi]
- repository: volcano-sh/volcano
  commit: ed72c7c815a9fd547a787134676f73d42e9d049c
  files:
  - config/crd/volcano/bases/batch.volcano.sh_jobs.yaml
- repository: argoproj/argo-rollouts
  commit: 9f8d111d8f8e3e88b6d7f8bbdf62fd3cd863ef9d
  files:
  - manifests/crds/rollout-crd.yaml
- repository: knative/serving
  commit: 98e5ef90aa7033797aa0a61ef97f3ff7e49a3944
  files:
  - config/core/300-resources/service.yaml
- repository: openkruise/kruise
  commit: 07169cfac7b9cf7800dda1b8652f850cc3184132
  files:
  - config/crd/bases/apps.kruise.io_clonesets.yaml
- repository: NVIDIA/k8s-nim-operator
  commit: f63f74d7ad22eaea7943cc640e545f4ccdbb8077
  files:
  - config/crd/bases/apps.nvidia.com_nimservices.yaml
- repository: ai-dynamo/grove
  commit: fcc3b3bbbc5e6a2a797cd080bdbc6983b1ccec24
  files:
  - operator/api/core/v1alpha1/crds/grove.io_podcliquesets.yaml
