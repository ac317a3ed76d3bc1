apiVersion: v1
kind: Service
metadata:
  name: pgnfs
spec:
  # Nodes do the mounting. They may not resolve a Service's name, and a mount keeps its address.
  clusterIP: CLUSTER_IP
  ports:
    - {name: nfs, port: 2049, targetPort: nfs}
