# gcloud batch jobs submit bucketline-orders --location REGION --config deploy/cloud-batch.yaml
# Each task finds its shard by itself. Replace the image, the account and the buckets.
taskGroups:
  - taskCount: 4
    parallelism: 4
    taskSpec:
      maxRetryCount: 3
      maxRunDuration: 21600s
      computeResource:
        cpuMilli: 2000
        memoryMib: 1024
      runnables:
        - container:
            imageUri: REGION-docker.pkg.dev/PROJECT/images/bucketline:0.1.0
            commands:
              - run
              - gs://my-drops/orders
              - gs://my-lake/shop
              - --to=parquet
              - --state=gs://my-lake/state/orders
              - --log-format=json
allocationPolicy:
  serviceAccount:
    email: bucketline@PROJECT.iam.gserviceaccount.com
  instances:
    - policy:
        # A task that is preempted goes on from its last commit.
        provisioningModel: SPOT
logsPolicy:
  destination: CLOUD_LOGGING
