apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: pgnfs
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: pgnfs
  policyTypes: [Ingress]
  # Probes need no rule: a pod's own node can always reach it.
  ingress:
    # Mounts come from nodes, which no pod selector can name.
    - from:
        - ipBlock:
            cidr: ADMITTED_NETWORK
      ports:
        - port: 2049
    - from:
        - namespaceSelector:
            matchExpressions:
              - {key: kubernetes.io/metadata.name, operator: In, values: [MONITORING_NAMESPACE]}
      ports:
        - port: 9049
