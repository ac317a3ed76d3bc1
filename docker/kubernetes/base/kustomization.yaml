# All but the database. Apply ../with-postgres or ../existing-database, after editing settings.env.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: pgnfs
labels:
  - pairs: {app.kubernetes.io/name: pgnfs}
    includeSelectors: true
resources:
  - namespace.yaml
  - deployment.yaml
  - service.yaml
  - network-policy.yaml
  - storage-class.yaml
configMapGenerator:
  - name: settings
    envs: [settings.env]

# A setting that is missing stops the build.
replacements:
  - source: {kind: ConfigMap, fieldPath: data.ADMITTED_NETWORK}
    targets:
      - select: {kind: NetworkPolicy}
        fieldPaths: [spec.ingress.0.from.0.ipBlock.cidr]
  - source: {kind: ConfigMap, fieldPath: data.MONITORING_NAMESPACE}
    targets:
      - select: {kind: NetworkPolicy}
        fieldPaths: [spec.ingress.1.from.0.namespaceSelector.matchExpressions.0.values.0]
  - source: {kind: ConfigMap, fieldPath: data.CLUSTER_IP}
    targets:
      - select: {kind: Service}
        fieldPaths: [spec.clusterIP]
      - select: {kind: StorageClass}
        fieldPaths: [parameters.server]
  - source: {kind: ConfigMap, fieldPath: data.IMAGE}
    targets:
      - select: {kind: Deployment}
        fieldPaths: ["spec.template.spec.containers.[name=pgnfs].image"]
