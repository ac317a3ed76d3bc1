# What the checks share. pgnfs is in the namespace pgnfs, and its users are in the namespace team.
. "$CLUSTER/lib.sh"

step() { printf '%4d s  %s\n' $SECONDS "$*"; }

expect() { # WHAT FOUND WANTED
  [[ $2 == "$3" ]] || fail "$1 is '$2' and not '$3'"
}

# Keeps what explains a failure, since the logs of pods end with the node.
report() {
  (($? != 0)) || return 0
  set +e
  {
    kubectl get pods,pvc,pv,volumesnapshots,endpointslices,events --all-namespaces -o wide
    kubectl -n pgnfs logs -l app.kubernetes.io/name=pgnfs --all-containers --prefix --tail=100 --ignore-errors
  } >"$WORK/failure.log" 2>&1
}
trap report EXIT

team() { kubectl -n team "$@"; }
pgnfs() { kubectl -n pgnfs exec deployment/pgnfs -- pgnfs "$@"; }
chart() { helm "$1" pgnfs "$PROJECT/docker/chart" -n pgnfs --set image=pgnfs:local --wait --timeout 15m "${@:2}" >/dev/null; }
service_address() { kubectl -n pgnfs get service pgnfs -o 'jsonpath={.spec.clusterIP}'; }
active() { kubectl -n pgnfs get endpointslice pgnfs -o "jsonpath={.endpoints[0].$1}"; }

on_node() { # NAME SCRIPT
  echo "$2" >"$WORK/$1/command.part"
  mv "$WORK/$1"/command{.part,}
  await 60 test ! -e "$WORK/$1/command"
}

# Offers an empty local disk in the cluster's default class.
disk() { # NAME
  on_node node-1 "mkdir /var/lib/$1"
  kubectl apply -f - >/dev/null <<END
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: disk, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}
provisioner: kubernetes.io/no-provisioner
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: $1}
spec:
  storageClassName: disk
  capacity: {storage: 50Gi}
  accessModes: [ReadWriteOnce]
  local: {path: /var/lib/$1}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node-1]}]}]}}
END
}

claim_text() { # NAME SIZE [DATA_SOURCE]
  cat <<END
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: $1}
spec:
  storageClassName: pgnfs
  accessModes: [ReadWriteMany]
  resources: {requests: {storage: $2}}
  dataSource: ${3-null}
END
}

claim() { claim_text "$@" | team create -f - >/dev/null; }

# Starts a pod that waits for commands, with each claim at /CLAIM. Its group is 3000 by fsGroup alone.
# It is on node-1 if its uid is odd, and otherwise on node-2.
pod() { # NAME UID [CLAIM...]
  local mounts= volumes= name
  for name in "${@:3}"; do
    mounts+="{name: $name, mountPath: /$name}," volumes+="{name: $name, persistentVolumeClaim: {claimName: $name}},"
  done
  await 30 team get serviceaccount default
  team create -f - >/dev/null <<END
apiVersion: v1
kind: Pod
metadata: {name: $1}
spec:
  nodeName: node-$((2 - $2 % 2))
  terminationGracePeriodSeconds: 1
  securityContext: {runAsUser: $2, runAsGroup: $2, fsGroup: 3000}
  containers: [{name: client, image: "client:local", command: [sleep, inf], volumeMounts: [$mounts]}]
  volumes: [$volumes]
END
  team wait --for=condition=Ready --timeout=5m "pod/$1" >/dev/null
}

in_pod() { team exec "$1" -- bash -ec "$2"; }

holds_one_lock() { curl --noproxy '*' -fsS -m 5 "http://$(active 'addresses[0]'):9049/metrics" | grep -x 'pgnfs_locks\b.* 1.0'; }

# Runs a command while the pod "writer" writes under a lock, and sets $pause to its longest wait in seconds.
under_writer() { # FILE COMMAND...
  local writer input
  exec {input}> >(team exec -i writer -- python3 -c "$(cat "$CLUSTER/checks/writer.py")" "$1" >"$WORK/writer.out" 2>&1)
  writer=$!
  await 120 grep locked "$WORK/writer.out"
  "${@:2}"
  await 180 holds_one_lock
  exec {input}>&-
  wait $writer || fail "the writer failed: $(cat "$WORK/writer.out")"
  pause=$(sed -n 's/^longest pause //p' "$WORK/writer.out")
  rm "$WORK/writer.out"
}

# A time that is over its limit fails the check at its end, so that the others are still measured.
within() { # WHAT SECONDS LIMIT
  step "$1: $2 s (limit $3 s)"
  awk -v time="$2" -v limit="$3" 'BEGIN { exit !(time != "" && time < limit) }' || late+="$1; "
}

finish() {
  kubectl delete namespace team >/dev/null
  await 120 bash -c '! kubectl get pv -o yaml | grep csi.pgnfs.io'
  helm uninstall pgnfs -n pgnfs --wait >/dev/null
  kubectl delete namespace pgnfs >/dev/null
  kubectl delete pv --all >/dev/null
  [[ -z ${late-} ]] || fail "too slow: $late"
}
