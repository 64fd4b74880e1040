# gcloud run jobs replace deploy/cloud-run-job.yaml --region REGION
# Each task finds its shard by itself. Replace the image, the account and the buckets.
apiVersion: run.googleapis.com/v1
kind: Job
metadata:
  name: bucketline-orders
spec:
  template:
    spec:
      taskCount: 4
      parallelism: 4
      template:
        spec:
          serviceAccountName: bucketline@PROJECT.iam.gserviceaccount.com
          maxRetries: 3
          timeoutSeconds: 3600
          containers:
            - image: REGION-docker.pkg.dev/PROJECT/images/bucketline:0.1.0
              args:
                - run
                - gs://my-drops/orders
                - gs://my-lake/shop
                - --to=parquet
                - --state=gs://my-lake/state/orders
                - --log-format=json
                # Cloud Run kills a task ten seconds after SIGTERM.
                - --shutdown-grace=8s
              resources:
                limits:
                  cpu: "2"
                  # Temporary files count as memory here.
                  memory: 2Gi
