apiVersion: apps/v1
kind: Deployment
metadata:
  name: pgnfs
spec:
  template:
    spec:
      securityContext:
        fsGroup: 999
        fsGroupChangePolicy: OnRootMismatch
      containers:
        - name: pgnfs
          env:
            - {name: PGNFS_DATABASE, value: "postgres://pgnfs@127.0.0.1/pgnfs"}
      initContainers:
        - name: postgres
          image: postgres:18
          # A sidecar stops after pgnfs, which can then still flush its buffered writes.
          restartPolicy: Always
          # A deleted pod's successor may start on the same node before it has ended, and
          # PostgreSQL's own lock does not hold between containers.
          command: [flock, --no-fork, /var/lib/postgresql, docker-entrypoint.sh]
          args:
            - postgres
            # There is no password, so nothing outside the pod may connect.
            - --listen_addresses=127.0.0.1
            # docs/tuning.md gives the reasons.
            - --shared_buffers=256MB
            - --min_wal_size=1GB
            - --checkpoint_timeout=15min
            - --autovacuum_naptime=10s
            - --autovacuum_vacuum_cost_limit=2000
          env:
            - {name: POSTGRES_USER, value: pgnfs}
            - {name: POSTGRES_DB, value: pgnfs}
            - {name: POSTGRES_HOST_AUTH_METHOD, value: trust}
          # It has no probe, which could only interrupt a long recovery. pgnfs waits for it.
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 2Gi}
          securityContext:
            runAsUser: 999
            runAsGroup: 999
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            # From version 18 on, the image keeps its cluster in 18/docker below this directory.
            - {name: database, mountPath: /var/lib/postgresql}
            - {name: postgres-run, mountPath: /var/run/postgresql}
            - {name: postgres-tmp, mountPath: /tmp}
      volumes:
        - name: database
          persistentVolumeClaim:
            claimName: database
        - name: postgres-run
          emptyDir: {}
        - name: postgres-tmp
          emptyDir: {}
