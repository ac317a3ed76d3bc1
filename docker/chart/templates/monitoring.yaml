{{- if include "pgnfs.wanted" (list .Values.monitoring.enabled . "monitoring.coreos.com/v1") }}
{{- $labels := dict "app.kubernetes.io/name" "pgnfs" }}
{{- range $name, $value := .Values.monitoring.labels }}
{{- $_ := set $labels $name (toString $value) }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: pgnfs
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ toJson $labels }}
spec:
  # The rules expect the job to be called pgnfs.
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels: {{ include "pgnfs.serverLabels" . }}
  podMetricsEndpoints:
    - port: http
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: pgnfs
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ toJson $labels }}
spec:
  {{- .Files.Get "monitoring/alerts.yml" | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: pgnfs-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels: {app.kubernetes.io/name: pgnfs, grafana_dashboard: "1"}
data:
  pgnfs.json: {{ .Files.Get "monitoring/dashboard.json" | quote }}
{{- end }}
