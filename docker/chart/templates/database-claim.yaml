{{- if not (or .Values.database.secret .Values.postgres.existingClaim) }}
{{- $own := .Values.storageClass }}
{{- if and $own.name (eq $own.name (.Values.postgres.storageClass | default ($own.default | ternary $own.name ""))) }}
{{- fail "The database cannot be on pgnfs's own class: set postgres.storageClass to one of block or local storage." }}
{{- end }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: pgnfs-database
  {{- include "pgnfs.metadata" . | nindent 2 }}
  # It holds every file, so no uninstall, upgrade or prune may delete it.
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.postgres.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests:
      storage: {{ .Values.postgres.size | quote }}
{{- end }}
