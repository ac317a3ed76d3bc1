# pgnfs beside a PostgreSQL of its own, in one pod.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: pgnfs
resources:
  - ../base
  - database-claim.yaml
patches:
  - path: postgres.yaml
