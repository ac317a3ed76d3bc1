{{/* The driver's name is one in a cluster, so there is one release, and its objects have fixed names. */}}
{{- define "pgnfs.driver" -}} csi.pgnfs.io {{- end }}

{{- define "pgnfs.image" -}}
{{ required "Set image to what docker/Dockerfile built, by a name that the nodes can find." .Values.image | quote }}
{{- end }}

{{- define "pgnfs.metadata" -}}
namespace: {{ .Release.Namespace | quote }}
labels: {app.kubernetes.io/name: pgnfs}
{{- end }}

{{- define "pgnfs.serverLabels" -}}
{app.kubernetes.io/name: pgnfs, app.kubernetes.io/component: server}
{{- end }}

{{/* Takes a setting that is true, false or auto, the root, and an API. Gives "true" or nothing. */}}
{{- define "pgnfs.wanted" -}}
{{- $setting := index . 0 | toString }}
{{- if or (eq $setting "true") (and (eq $setting "auto") ((index . 1).Capabilities.APIVersions.Has (index . 2))) -}}
true
{{- end }}
{{- end }}

{{- define "pgnfs.snapshots" -}}
{{ include "pgnfs.wanted" (list .Values.snapshots.enabled . "snapshot.storage.k8s.io/v1") }}
{{- end }}

{{- define "pgnfs.confined" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: {drop: [ALL]}
{{- end }}

{{/* Takes the values of the server or of the node plugin. */}}
{{- define "pgnfs.placement" -}}
nodeSelector: {{ toJson .nodeSelector }}
tolerations: {{ toJson .tolerations }}
priorityClassName: {{ .priorityClassName | quote }}
{{- end }}

{{/* A setting as text. Helm would print a million as 1e+06, and reads an unquoted off as false. */}}
{{- define "pgnfs.plain" -}}
{{- if kindIs "bool" . }}{{ ternary "on" "off" . }}{{ else }}{{ kindIs "string" . | ternary . (toJson .) }}{{ end }}
{{- end }}

{{/* The kubelet starts a pod's next container once this has ended. A sidecar exits if it finds no driver for 30 s. */}}
{{- define "pgnfs.awaitSocket" -}}
postStart:
  exec: {command: [sh, -c, "until [ -S /csi/csi.sock ]; do sleep 1; done"]}
{{- end }}
