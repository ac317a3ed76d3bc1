# A standby is never ready, so a rolling update would wait for ever, and a Deployment's other strategy
# stops both pods at once. A StatefulSet can leave the order to whoever upgrades it.
- {op: replace, path: /kind, value: StatefulSet}
- {op: remove, path: /spec/strategy}
- {op: replace, path: /spec/replicas, value: 2}
- {op: add, path: /spec/serviceName, value: pgnfs}
- {op: add, path: /spec/podManagementPolicy, value: Parallel}
- {op: add, path: /spec/updateStrategy, value: {type: OnDelete}}
- op: add
  path: /spec/template/spec/affinity
  value:
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 100
          podAffinityTerm:
            topologyKey: kubernetes.io/hostname
            labelSelector:
              matchLabels: {app.kubernetes.io/name: pgnfs}
# Clients wait for as long as the Service takes to follow a takeover.
- {op: replace, path: /spec/template/spec/containers/0/readinessProbe/periodSeconds, value: 1}
- {op: replace, path: /spec/template/spec/containers/0/readinessProbe/failureThreshold, value: 2}
