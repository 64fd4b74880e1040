# Reads objects as they come.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: bucketline-orders
spec:
  # The state has one owner: a second pod would exit with 75.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: bucketline, app.kubernetes.io/instance: orders}
  template:
    metadata:
      labels: {app.kubernetes.io/name: bucketline, app.kubernetes.io/instance: orders}
    spec:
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
            - --state=gs://my-lake/state/orders-watch
            - --watch
            - --metrics=0.0.0.0:9464
          ports:
            - {name: metrics, containerPort: 9464}
          readinessProbe:
            httpGet: {path: /healthz, port: metrics}
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 20
            timeoutSeconds: 10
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
