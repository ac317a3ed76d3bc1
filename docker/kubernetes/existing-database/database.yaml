apiVersion: apps/v1
kind: Deployment
metadata:
  name: pgnfs
spec:
  template:
    spec:
      containers:
        - name: pgnfs
          env:
            - name: PGNFS_DATABASE
              valueFrom:
                secretKeyRef: {name: database, key: uri}
            - name: PGPASSWORD
              valueFrom:
                secretKeyRef: {name: database, key: password, optional: true}
          volumeMounts:
            # For a certificate that the URL names: sslrootcert=/var/run/database/ca.crt.
            - {name: database, mountPath: /var/run/database, readOnly: true}
      volumes:
        - name: database
          secret:
            secretName: database
