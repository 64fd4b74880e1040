# What the three workloads share. Apply this and one of them: each keeps a state of its own, so two
# would deliver the same records twice.
apiVersion: v1
kind: ServiceAccount
metadata:
  # Grant its Workload Identity principal roles/storage.objectUser on the buckets.
  name: bucketline
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: bucketline-orders
data:
  job.yaml: |
    sources: gs://my-drops/orders
    destination: gs://my-lake/shop
    to: parquet
    memory: 512MiB
    log-format: json
