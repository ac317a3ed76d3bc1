apiVersion: v2
name: pgnfs
description: ReadWriteMany volumes that are kept in PostgreSQL and served by NFS
type: application
version: 0.1.0
# Earlier versions do not run sidecar containers.
kubeVersion: ">=1.29.0-0"
