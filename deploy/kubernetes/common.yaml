# Kafka and the search server are yours to run. Secrets go in a Secret named ysyry, as variables.
apiVersion: v1
kind: ConfigMap
metadata:
  name: ysyry
data:
  YSYRY_KAFKA: kafka:9092
  YSYRY_ELASTICSEARCH: http://elasticsearch:9200
  YSYRY_CORPUS: /data/corpus
  YSYRY_STATE: /data/state
  YSYRY_MONITOR: 0.0.0.0:9464
  YSYRY_LOG_FORMAT: json
---
# With a corpus in an object store, remove this and its mounts.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: ysyry-corpus
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 20Gi}
---
# Its name resolves to every daemon, ready or not, for Prometheus.
apiVersion: v1
kind: Service
metadata:
  name: ysyry-monitor
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: ysyry
  ports:
    - {name: monitor, port: 9464}
