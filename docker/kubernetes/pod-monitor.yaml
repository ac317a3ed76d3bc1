# For the Prometheus Operator, which ignores the pod's prometheus.io annotations.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: pgnfs
  namespace: pgnfs
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      app.kubernetes.io/name: pgnfs
  podMetricsEndpoints:
    - port: http
