# For clusters with csi-driver-nfs. Each claim is a directory of the one volume "data", so all share
# its size, snapshots and restores. For a claim with its own, use ../claim.
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: pgnfs-shared
provisioner: nfs.csi.k8s.io
parameters:
  server: CLUSTER_IP
  share: /data
reclaimPolicy: Delete
mountOptions: [nfsvers=4.2, hard]
