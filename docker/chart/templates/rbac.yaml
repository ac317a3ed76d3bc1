# For the server's pod. The node plugin has no token.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: pgnfs
  {{- include "pgnfs.metadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: pgnfs
  labels: {app.kubernetes.io/name: pgnfs}
rules:
  - {apiGroups: [""], resources: [persistentvolumes], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [get, list, watch, update]}
  - {apiGroups: [""], resources: [persistentvolumeclaims/status], verbs: [patch]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses, volumeattributesclasses], verbs: [get, list, watch]}
  - {apiGroups: [snapshot.storage.k8s.io], resources: [volumesnapshotclasses], verbs: [get, list, watch]}
  - {apiGroups: [snapshot.storage.k8s.io], resources: [volumesnapshots], verbs: [get, list, watch, update]}
  - {apiGroups: [snapshot.storage.k8s.io], resources: [volumesnapshotcontents], verbs: [get, list, watch, update, patch]}
  - {apiGroups: [snapshot.storage.k8s.io], resources: [volumesnapshotcontents/status], verbs: [update, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: pgnfs
  labels: {app.kubernetes.io/name: pgnfs}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: pgnfs}
subjects:
  - {kind: ServiceAccount, name: pgnfs, namespace: {{ .Release.Namespace | quote }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: pgnfs
  {{- include "pgnfs.metadata" . | nindent 2 }}
rules:
  # The sidecars elect a leader.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}
  # The active pod publishes itself.
  - {apiGroups: [""], resources: [services], resourceNames: [pgnfs], verbs: [get]}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], resourceNames: [pgnfs], verbs: [get, create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: pgnfs
  {{- include "pgnfs.metadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: pgnfs}
subjects:
  - {kind: ServiceAccount, name: pgnfs, namespace: {{ .Release.Namespace | quote }}}
