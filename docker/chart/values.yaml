# docs/kubernetes.md explains these.

# Required: what docker/Dockerfile built, by a name that the nodes can find.
image: ""
imagePullSecrets: []

database:
  # A Secret that has the URL of your own database. Without one, PostgreSQL runs in the server's pod.
  secret: ""
  uriKey: uri
  # Optional in the Secret.
  passwordKey: password

# The PostgreSQL in the server's pod. Its claim holds every file of every volume.
postgres:
  image: postgres:18
  size: 50Gi
  # Empty for the cluster's default. It needs block or local storage.
  storageClass: ""
  # A claim of yours, in place of the one that the chart makes.
  existingClaim: ""
  # Runs it without pgnfs, so that a dump can be restored into an empty database.
  alone: false
  # docs/database.md gives the reasons.
  settings:
    shared_buffers: 256MB
    min_wal_size: 1GB
    checkpoint_timeout: 15min
    autovacuum_naptime: 10s
    autovacuum_vacuum_cost_limit: "2000"
  resources:
    requests: {cpu: 250m, memory: 1Gi}
    limits: {memory: 2Gi}

# A second pod that takes over. It needs database.secret.
standby: false

server:
  # Any flag of `pgnfs serve`, as its variable.
  env:
    PGNFS_LOG_FORMAT: json
  # Export rules, for volumes that are not claims. Claims need none.
  exports: []
  # No limit on CPU: every client waits while the server is throttled.
  resources:
    requests: {cpu: 250m, memory: 1Gi}
    limits: {memory: 1Gi}
  nodeSelector: {}
  tolerations: []
  priorityClassName: ""

service:
  # Empty for any free address. It cannot change while anything is mounted.
  clusterIP: ""

storageClass:
  # Empty for no class.
  name: pgnfs
  default: false
  reclaimPolicy: Delete
  # docs/kubernetes.md lists them.
  parameters: {}

# Here and for monitoring, auto means where the cluster has the custom resources.
snapshots:
  enabled: auto

monitoring:
  # The Prometheus Operator's PodMonitor and PrometheusRule.
  enabled: auto
  # Those by which your Prometheus selects the two.
  labels: {}
  # A ConfigMap that Grafana's sidecar loads.
  dashboard: true
  # The namespace whose pods may reach the HTTP port, which has no password.
  namespace: monitoring

node:
  kubeletDirectory: /var/lib/kubelet
  nodeSelector:
    kubernetes.io/os: linux
  tolerations:
    - operator: Exists
  priorityClassName: system-node-critical

driver:
  # For each of the driver's containers.
  resources:
    requests: {cpu: 20m, memory: 128Mi}
    limits: {memory: 512Mi}

sidecars:
  provisioner: registry.k8s.io/sig-storage/csi-provisioner:v6.4.1
  resizer: registry.k8s.io/sig-storage/csi-resizer:v2.3.1
  snapshotter: registry.k8s.io/sig-storage/csi-snapshotter:v8.7.1
  registrar: registry.k8s.io/sig-storage/csi-node-driver-registrar:v2.18.1
  resources:
    requests: {cpu: 10m, memory: 32Mi}
