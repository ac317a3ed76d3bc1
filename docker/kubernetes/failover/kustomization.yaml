# Like ../existing-database, with a second pod that stands by. docs/failover.md says how to upgrade it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: pgnfs
resources:
  - ../existing-database
patches:
  - path: two-pods.yaml
    target: {kind: Deployment, name: pgnfs}
    options: {allowKindChange: true}
