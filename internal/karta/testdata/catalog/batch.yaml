- object:
    apiVersion: batch.volcano.sh/v1alpha1
    kind: Job
    spec:
      tasks:
      - {replicas: 1, template: {spec: {containers: [{name: main, image: app, resources: {requests: {cpu: 100m}}}]}}}
      - {name: worker, replicas: 3, minAvailable: 2, template: {spec: {containers: [{name: main, image: app, resources: {limits: {cpu: 1, nvidia.com/gpu: 2}}}]}}}
  pods: task[default0]=1 task[worker]=3
  cpu: 3100m
  gpus: 6
  refusal: no suspendDefinition
  scale: [[task/worker, 5, "spec.tasks[1].replicas=5"]]
  locate: [[task/worker, {volcano.sh/task-spec: worker, volcano.sh/job-name: j}]]
  steps:
  - [Pending, {status: {state: {phase: Pending}}}]
  - [Running, {status: {state: {phase: Running}}}]
  - [Suspended, {status: {state: {phase: Aborted}}}]
  - [Failed, {status: {state: {phase: Terminated}}}]
- object:
    apiVersion: sparkoperator.k8s.io/v1beta2
    kind: SparkApplication
    spec:
      <<: &spark {type: Scala, sparkVersion: 4.0.0, mainApplicationFile: "local:///app"}
      driver: {coreRequest: 500m, memory: 512m}
      executor: {instances: 2, cores: 4, memory: 8g, gpu: {name: nvidia.com/gpu, quantity: 1}}
  pods: driver=1 executor=2
  cpu: 8500m
  memory: 18918Mi # 512 + 384, and twice 8192 + 819
  gpus: 2
  scale: [[executor, 4, spec.executor.instances=4]]
  locate: [[executor, {spark-role: executor}]]
  steps:
  - [Initializing, {status: {applicationState: {state: SUBMITTED}}}]
  - [Running, {status: {applicationState: {state: RUNNING}}}]
  - [Suspended, {status: {applicationState: {state: SUSPENDED}}}]
  - [Completed, {status: {applicationState: {state: COMPLETED}}}]
- object:
    apiVersion: sparkoperator.k8s.io/v1beta2
    kind: SparkApplication
    spec:
      <<: *spark
      type: Python
      sparkConf:
        spark.executor.memory: 2g
        spark.executor.pyspark.memory: "100"
        spark.executor.resource.gpu.amount: "2"
        spark.executor.resource.gpu.vendor: amd.com
      dynamicAllocation: {enabled: true, initialExecutors: 3, minExecutors: 1, maxExecutors: 10}
      driver:
        memoryOverhead: 1g
        template: {spec: {containers: [{name: spark-kubernetes-driver, resources: {limits: {nvidia.com/gpu: 1}}}]}}
      executor: {sidecars: [{name: logs, image: app, resources: {requests: {cpu: 100m}}}]}
  pods: driver=1 executor=3
  cpu: 4300m
  memory: 10949Mi # 1024 + 1024, and three times 2048 + 819 + 100
  gpus: 7
  gap: "executor is autoscaled: counted as 3, of at most 10"
