# Copy this for another source. Keep one replica: a second would read everything again.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: ysyry-bluesky
spec:
  replicas: 1
  serviceName: ysyry-monitor
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: ysyry
      app.kubernetes.io/component: bluesky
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
        - name: bluesky
          image: ysyry
          imagePullPolicy: IfNotPresent
          args: [collect, bluesky, --json, --kafka, $(YSYRY_KAFKA)]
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
            requests: {cpu: 100m, memory: 300Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: state, mountPath: /data}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
