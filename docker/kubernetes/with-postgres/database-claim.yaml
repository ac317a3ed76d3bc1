# Holds every file of every volume. It needs block or local storage, and never pgnfs's own class.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: database
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 50Gi
