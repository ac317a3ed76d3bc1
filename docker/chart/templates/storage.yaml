apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata:
  name: {{ include "pgnfs.driver" . }}
  labels: {app.kubernetes.io/name: pgnfs}
spec:
  attachRequired: false
  # The driver applies a pod's fsGroup, so the kubelet walks no tree.
  fsGroupPolicy: File
  volumeLifecycleModes: [Persistent]
{{- with .Values.storageClass }}
{{- if .name }}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: {{ quote .name }}
  labels: {app.kubernetes.io/name: pgnfs}
  {{- if .default }}
  annotations:
    storageclass.kubernetes.io/is-default-class: "true"
  {{- end }}
provisioner: {{ include "pgnfs.driver" $ }}
allowVolumeExpansion: true
reclaimPolicy: {{ .reclaimPolicy }}
{{- /* The API server would take an empty map for a change, and refuse each upgrade. */}}
{{- with .parameters }}
parameters:
  {{- range $name, $value := . }}
  {{ quote $name }}: {{ include "pgnfs.plain" $value | quote }}
  {{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- if include "pgnfs.snapshots" . }}
---
apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshotClass
metadata:
  name: pgnfs
  labels: {app.kubernetes.io/name: pgnfs}
  # A default class is that of its own driver alone.
  annotations:
    snapshot.storage.kubernetes.io/is-default-class: "true"
driver: {{ include "pgnfs.driver" . }}
deletionPolicy: {{ .Values.storageClass.reclaimPolicy }}
{{- end }}
