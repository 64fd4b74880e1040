# A backfill in four shards. Kubernetes tells each pod its index, but not their number.
apiVersion: batch/v1
kind: Job
metadata:
  name: bucketline-backfill
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  backoffLimitPerIndex: 3
  podFailurePolicy:
    rules:
      - action: FailJob
        onExitCodes: {operator: In, values: [2]}
      # This shard is done, with rejects. The others go on.
      - action: FailIndex
        onExitCodes: {operator: In, values: [3]}
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget}]
  template:
    spec:
      restartPolicy: Never
      serviceAccountName: bucketline
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      volumes:
        - {name: job, configMap: {name: bucketline-orders}}
        - {name: tmp, emptyDir: {}}
      containers:
        - name: bucketline
          image: bucketline:0.1.0
          args:
            - run
            - --config=/etc/bucketline/job.yaml
            - --state=gs://my-lake/state/orders-backfill
          env:
            # The same as completions.
            - {name: BUCKETLINE_SHARDS, value: "4"}
          resources:
            requests: {cpu: "1", memory: 768Mi}
            limits: {memory: 768Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: job, mountPath: /etc/bucketline, readOnly: true}
            - {name: tmp, mountPath: /tmp}
