# Reads what is new every fifteen minutes.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: bucketline-orders
spec:
  schedule: "*/15 * * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 3
      podFailurePolicy:
        rules:
          # A retry cures neither a wrong setting (2) nor rejects (3), and would hide the rejects.
          - action: FailJob
            onExitCodes: {operator: In, values: [2, 3]}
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
                - --state=gs://my-lake/state/orders-cron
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
