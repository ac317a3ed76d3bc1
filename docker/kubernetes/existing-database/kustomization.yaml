# pgnfs on a database of yours, which the Secret "database" in the namespace pgnfs names.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: pgnfs
resources:
  - ../base
patches:
  - path: database.yaml
