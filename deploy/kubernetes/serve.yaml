# Needs YSYRY_TOKEN in the Secret.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ysyry-serve
spec:
  replicas: 1
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: ysyry
      app.kubernetes.io/component: serve
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      # They would be variables that begin with YSYRY_.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 90
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: serve
          image: ysyry
          imagePullPolicy: IfNotPresent
          args: [serve, --host, 0.0.0.0]
          envFrom:
            - configMapRef: {name: ysyry}
            - secretRef: {name: ysyry, optional: true}
          ports:
            - {name: monitor, containerPort: 9464}
            - {name: http, containerPort: 8000}
          startupProbe:
            httpGet: {path: /healthz, port: monitor}
            periodSeconds: 2
            failureThreshold: 30
          livenessProbe:
            httpGet: {path: /healthz, port: monitor}
            periodSeconds: 20
            timeoutSeconds: 10
          readinessProbe:
            httpGet: {path: /readyz, port: monitor}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 400Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: corpus, mountPath: /data}
      volumes:
        - name: corpus
          persistentVolumeClaim: {claimName: ysyry-corpus}
---
apiVersion: v1
kind: Service
metadata:
  name: ysyry-serve
spec:
  selector:
    app.kubernetes.io/name: ysyry
    app.kubernetes.io/component: serve
  ports:
    - {name: http, port: 80, targetPort: http}
