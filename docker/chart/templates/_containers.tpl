{{/* The containers of the server's pod. */}}

{{- define "pgnfs.variables" -}}
{{- with .Values.database.secret -}}
- name: PGNFS_DATABASE
  valueFrom:
    secretKeyRef: {name: {{ quote . }}, key: {{ quote $.Values.database.uriKey }}}
- name: PGPASSWORD
  valueFrom:
    secretKeyRef: {name: {{ quote . }}, key: {{ quote $.Values.database.passwordKey }}, optional: true}
{{- else -}}
- {name: PGNFS_DATABASE, value: "postgres://pgnfs@127.0.0.1/pgnfs"}
{{- end }}
{{- range $name, $value := .Values.server.env }}
- {name: {{ quote $name }}, value: {{ include "pgnfs.plain" $value | quote }}}
{{- end }}
{{- end }}

{{- define "pgnfs.databaseMount" -}}
{{- if .Values.database.secret -}}
# For a certificate that the URL names: sslrootcert=/var/run/database/ca.crt.
- {name: database, mountPath: /var/run/database, readOnly: true}
{{- end }}
{{- end }}

{{- define "pgnfs.tokenMount" -}}
{name: token, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
{{- end }}

{{- define "pgnfs.server" -}}
name: pgnfs
image: {{ include "pgnfs.image" . }}
args:
  - serve
  - --wait-for-database
  # Whoever has a claim's key gets in, from any address and port. The rule applies to no other volume.
  - --export=@keys *(rw,no_root_squash,insecure)
  {{- range .Values.server.exports }}
  - {{ print "--export=" . | quote }}
  {{- end }}
env:
  {{- include "pgnfs.variables" . | nindent 2 }}
ports:
  - {name: nfs, containerPort: 2049}
  - {name: http, containerPort: 9049}
# /livez does not depend on the database: a restart would not bring that back.
startupProbe:
  httpGet: {path: /livez, port: http}
  periodSeconds: 2
  failureThreshold: 150
livenessProbe:
  httpGet: {path: /livez, port: http}
  timeoutSeconds: 5
  failureThreshold: 6
# A standby is ready too. Readiness paces upgrades and evictions, and steers no client.
readinessProbe:
  httpGet: {path: /role, port: http}
  periodSeconds: 2
  timeoutSeconds: 2
  failureThreshold: 5
resources: {{ toJson .Values.server.resources }}
securityContext:
  {{- include "pgnfs.confined" . | nindent 2 }}
volumeMounts:
  # The zstd library runs code that it unpacks here.
  - {name: tmp, mountPath: /tmp}
  {{- include "pgnfs.databaseMount" . | nindent 2 }}
{{- end }}

{{- define "pgnfs.endpoint" -}}
name: endpoint
image: {{ include "pgnfs.image" . }}
# A sidecar stops after the server, and then takes the pod out of the Service.
restartPolicy: Always
command: [pgnfs-csi, endpoint]
args: [--service=pgnfs, --pod=$(POD), --address=$(ADDRESS), --node=$(NODE), --ready-file=/tmp/ready]
env:
  - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
  - {name: ADDRESS, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
  - {name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
# The server starts only once the pod could be published, or it might take over and not be found.
startupProbe:
  exec: {command: [test, -e, /tmp/ready]}
  periodSeconds: 2
  timeoutSeconds: 5
  failureThreshold: 150
resources: {{ toJson .Values.driver.resources }}
securityContext:
  {{- include "pgnfs.confined" . | nindent 2 }}
volumeMounts:
  - {name: endpoint-tmp, mountPath: /tmp}
  - {{ include "pgnfs.tokenMount" . }}
{{- end }}

{{- define "pgnfs.controller" -}}
name: controller
image: {{ include "pgnfs.image" . }}
command: [pgnfs-csi, controller, --endpoint=unix:///csi/csi.sock]
lifecycle:
  {{- include "pgnfs.awaitSocket" . | nindent 2 }}
env:
  {{- include "pgnfs.variables" . | nindent 2 }}
resources: {{ toJson .Values.driver.resources }}
securityContext:
  {{- include "pgnfs.confined" . | nindent 2 }}
volumeMounts:
  - {name: socket, mountPath: /csi}
  - {name: controller-tmp, mountPath: /tmp}
  {{- include "pgnfs.databaseMount" . | nindent 2 }}
{{- end }}

{{/* Takes the root, a sidecar's name, and its own arguments. */}}
{{- define "pgnfs.sidecar" -}}
{{- $root := first . }}
{{- $name := index . 1 -}}
name: {{ $name }}
image: {{ get $root.Values.sidecars $name | quote }}
args:
  - --csi-address=/csi/csi.sock
  - --leader-election
  - --timeout=1m
  # At the default of 5 calls a second, fifty claims would wait for most of a minute.
  - --kube-api-qps=50
  - --kube-api-burst=100
  {{- range slice . 2 }}
  - {{ . }}
  {{- end }}
resources: {{ toJson $root.Values.sidecars.resources }}
securityContext:
  {{- include "pgnfs.confined" . | nindent 2 }}
volumeMounts:
  - {name: socket, mountPath: /csi}
  - {{ include "pgnfs.tokenMount" . }}
{{- end }}

{{- define "pgnfs.postgres" -}}
name: postgres
image: {{ .Values.postgres.image | quote }}
# A deleted pod's successor may start on the same node before it has ended, and
# PostgreSQL's own lock does not hold between containers.
command: [flock, --no-fork, /var/lib/postgresql, docker-entrypoint.sh]
args:
  - postgres
  {{- range $name, $value := .Values.postgres.settings }}
  - {{ printf "--%s=%s" $name (include "pgnfs.plain" $value) | quote }}
  {{- end }}
  # There is no password, so nothing outside the pod may connect.
  - --listen_addresses=127.0.0.1
env:
  - {name: POSTGRES_USER, value: pgnfs}
  - {name: POSTGRES_DB, value: pgnfs}
  - {name: POSTGRES_HOST_AUTH_METHOD, value: trust}
# It has no probe, which could only interrupt a long recovery. pgnfs waits for it.
resources: {{ toJson .Values.postgres.resources }}
securityContext:
  runAsUser: 999
  runAsGroup: 999
  {{- include "pgnfs.confined" . | nindent 2 }}
volumeMounts:
  # From version 18 on, the image keeps its cluster in 18/docker below this directory.
  - {name: database, mountPath: /var/lib/postgresql}
  - {name: postgres-run, mountPath: /var/run/postgresql}
  - {name: postgres-tmp, mountPath: /tmp}
{{- end }}
