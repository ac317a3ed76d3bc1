apiVersion: apps/v1
kind: Deployment
metadata:
  name: pgnfs
spec:
  replicas: 1
  # A second process stands by and is not ready, so a rolling update would never finish.
  strategy:
    type: Recreate
  template:
    metadata:
      annotations:
        kubectl.kubernetes.io/default-container: pgnfs
        prometheus.io/scrape: "true"
        prometheus.io/port: "9049"
    spec:
      automountServiceAccountToken: false
      # A Service called pgnfs-http would otherwise set PGNFS_HTTP_PORT, and so on.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 120
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: pgnfs
          image: IMAGE
          args:
            - serve
            - --wait-for-database
            # Root is not squashed, since the kubelet and CSI drivers make and chown directories.
            # Mounts must come from a port below 1024. If the network changes ports, add insecure to
            # the options. Every user of an admitted node can then act as root.
            - --export=/ -rw,no_root_squash $(ADMITTED_NETWORK)
          envFrom:
            - configMapRef:
                name: settings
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
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 5
          # No limit on CPU: every client waits while the server is throttled.
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            # The zstd library runs code that it unpacks here.
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {}
