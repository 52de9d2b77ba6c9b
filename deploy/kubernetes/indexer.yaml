apiVersion: apps/v1
kind: Deployment
metadata:
  name: ysyry-indexer
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: ysyry
      app.kubernetes.io/component: indexer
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
        - name: indexer
          image: ysyry
          imagePullPolicy: IfNotPresent
          args: [indexer]
          envFrom:
            - configMapRef: {name: ysyry}
            - secretRef: {name: ysyry, optional: true}
          ports:
            - {name: monitor, containerPort: 9464}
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
