apiVersion: v1
kind: Service
metadata:
  name: pgnfs
  {{- include "pgnfs.metadata" . | nindent 2 }}
spec:
  # There is no selector: the active pod writes the EndpointSlice.
  {{- with .Values.service.clusterIP }}
  clusterIP: {{ quote . }}
  {{- end }}
  ports:
    - {name: nfs, port: 2049, targetPort: nfs}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: pgnfs
  {{- include "pgnfs.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{ include "pgnfs.serverLabels" . }}
  policyTypes: [Ingress]
  # Probes need no rule: a pod's own node can always reach it.
  ingress:
    # A claim is guarded by its key, since a mount's address differs with each network plugin.
    - ports: [{port: 2049}]
    - ports: [{port: 9049}]
      from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: {{ .Values.monitoring.namespace | quote }}}
