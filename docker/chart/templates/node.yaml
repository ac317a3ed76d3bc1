{{- $kubelet := clean .Values.node.kubeletDirectory }}
{{- $plugin := printf "%s/plugins/%s" $kubelet (include "pgnfs.driver" .) }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: pgnfs-node
  {{- include "pgnfs.metadata" . | nindent 2 }}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: pgnfs, app.kubernetes.io/component: node}
  template:
    metadata:
      labels: {app.kubernetes.io/name: pgnfs, app.kubernetes.io/component: node}
      annotations:
        kubectl.kubernetes.io/default-container: driver
    spec:
      # A mount keeps the network that it was made in, and must outlive this pod.
      hostNetwork: true
      automountServiceAccountToken: false
      # They give the Service's address, which a node may be unable to resolve.
      enableServiceLinks: true
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      {{- include "pgnfs.placement" .Values.node | nindent 6 }}
      securityContext: {runAsUser: 0, runAsGroup: 0}
      containers:
        - name: driver
          image: {{ include "pgnfs.image" . }}
          command: [pgnfs-csi, node, --endpoint=unix:///csi/csi.sock, --node-id=$(NODE), --server=$(PGNFS_SERVICE_HOST)]
          lifecycle:
            {{- include "pgnfs.awaitSocket" . | nindent 12 }}
          env:
            - {name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
          resources: {{ toJson .Values.driver.resources }}
          securityContext:
            privileged: true
          volumeMounts:
            - {name: socket, mountPath: /csi}
            - {name: pods, mountPath: {{ print $kubelet "/pods" | quote }}, mountPropagation: Bidirectional}
        - name: registrar
          image: {{ .Values.sidecars.registrar | quote }}
          args:
            - --csi-address=/csi/csi.sock
            - {{ print "--kubelet-registration-path=" $plugin "/csi.sock" | quote }}
          resources: {{ toJson .Values.sidecars.resources }}
          securityContext:
            {{- include "pgnfs.confined" . | nindent 12 }}
            # Under SELinux, only this type may use the socket of a privileged container.
            seLinuxOptions: {type: spc_t}
          volumeMounts:
            - {name: socket, mountPath: /csi}
            - {name: registration, mountPath: /registration}
      volumes:
        - name: socket
          hostPath: {path: {{ quote $plugin }}, type: DirectoryOrCreate}
        - name: pods
          hostPath: {path: {{ print $kubelet "/pods" | quote }}, type: Directory}
        - name: registration
          hostPath: {path: {{ print $kubelet "/plugins_registry" | quote }}, type: Directory}
{{- if hasPrefix "system-" .Values.node.priorityClassName }}
---
# GKE admits a pod of such a class outside kube-system only under a quota.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: pgnfs-node
  {{- include "pgnfs.metadata" . | nindent 2 }}
spec:
  hard: {pods: 1G}
  scopeSelector:
    matchExpressions:
      - {scopeName: PriorityClass, operator: In, values: [{{ quote .Values.node.priorityClassName }}]}
{{- end }}
