{{- $inPod := not .Values.database.secret }}
{{- if and $inPod .Values.standby }}
{{- fail "A standby needs a database that both pods reach: set database.secret." }}
{{- end }}
{{- if and .Values.postgres.alone (not $inPod) }}
{{- fail "postgres.alone runs the PostgreSQL in the pod, and database.secret names another." }}
{{- end }}
{{- $claim := .Values.postgres.existingClaim | default "pgnfs-database" }}
{{- $wanted := $inPod | ternary (print "claim " $claim) (print "Secret " .Values.database.secret) }}
{{- /* An upgrade that sets one value forgets all the others. */}}
{{- range dig "spec" "template" "spec" "volumes" list (lookup "apps/v1" "Deployment" .Release.Namespace "pgnfs") }}
{{- if eq .name "database" }}
{{- $used := hasKey . "secret" | ternary (print "Secret " (dig "secret" "secretName" "" .)) (print "claim " (dig "persistentVolumeClaim" "claimName" "" .)) }}
{{- if ne $used $wanted }}
{{- fail (printf "The files are in the database of the %s, and these values name the %s. Give the earlier values too, as by --reuse-values. To change the database, delete the Deployment pgnfs first." $used $wanted) }}
{{- end }}
{{- end }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: pgnfs
  {{- include "pgnfs.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.standby | ternary 2 1 }}
  strategy:
    {{- if $inPod }}
    type: Recreate
    {{- else }}
    # An old pod goes only once a new one stands by.
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
    {{- end }}
  selector:
    matchLabels: {{ include "pgnfs.serverLabels" . }}
  template:
    metadata:
      labels: {{ include "pgnfs.serverLabels" . }}
      annotations:
        kubectl.kubernetes.io/default-container: pgnfs
        prometheus.io/scrape: "true"
        prometheus.io/port: "9049"
    spec:
      serviceAccountName: pgnfs
      # The server, which clients reach, gets no token.
      automountServiceAccountToken: false
      # A Service called pgnfs-http would otherwise set PGNFS_HTTP_PORT, and so on.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 120
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      {{- include "pgnfs.placement" .Values.server | nindent 6 }}
      # Unlike anti-affinity, this ignores the pods that an upgrade is about to remove.
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels: {{ include "pgnfs.serverLabels" . }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 2049
        runAsGroup: 2049
        seccompProfile: {type: RuntimeDefault}
        {{- if $inPod }}
        fsGroup: 999
        fsGroupChangePolicy: OnRootMismatch
        {{- end }}
      {{- if .Values.postgres.alone }}
      containers:
        - {{- include "pgnfs.postgres" . | nindent 10 }}
      {{- else }}
      initContainers:
        {{- if $inPod }}
        - {{- include "pgnfs.postgres" . | nindent 10 }}
          # A sidecar stops after pgnfs, which can then still flush its buffered writes.
          restartPolicy: Always
        {{- end }}
        - {{- include "pgnfs.endpoint" . | nindent 10 }}
      containers:
        - {{- include "pgnfs.server" . | nindent 10 }}
        - {{- include "pgnfs.controller" . | nindent 10 }}
        - {{- include "pgnfs.sidecar" (list . "provisioner" "--extra-create-metadata") | nindent 10 }}
        - {{- include "pgnfs.sidecar" (list . "resizer" "--handle-volume-inuse-error=false") | nindent 10 }}
        {{- if include "pgnfs.snapshots" . }}
        - {{- include "pgnfs.sidecar" (list . "snapshotter" "--extra-create-metadata" "--feature-gates=CSIVolumeGroupSnapshot=false") | nindent 10 }}
        {{- end }}
      {{- end }}
      volumes:
        - {name: tmp, emptyDir: {}}
        - {name: controller-tmp, emptyDir: {}}
        - {name: endpoint-tmp, emptyDir: {}}
        - {name: socket, emptyDir: {}}
        - name: token
          projected:
            sources:
              - serviceAccountToken: {path: token}
              - configMap:
                  name: kube-root-ca.crt
                  items: [{key: ca.crt, path: ca.crt}]
              - downwardAPI:
                  items: [{path: namespace, fieldRef: {fieldPath: metadata.namespace}}]
        {{- if $inPod }}
        - {name: postgres-run, emptyDir: {}}
        - {name: postgres-tmp, emptyDir: {}}
        - name: database
          persistentVolumeClaim:
            claimName: {{ quote $claim }}
        {{- else }}
        - name: database
          secret:
            secretName: {{ .Values.database.secret | quote }}
        {{- end }}
{{- if .Values.standby }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: pgnfs
  {{- include "pgnfs.metadata" . | nindent 2 }}
spec:
  minAvailable: 1
  selector:
    matchLabels: {{ include "pgnfs.serverLabels" . }}
{{- end }}
