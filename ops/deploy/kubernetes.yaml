# Three nodes, on a NATS cluster with JetStream that you run already. Build and push the image, and make the secret:
#
#   coppice access init keys --hosts coppice,nats
#   kubectl create secret generic coppice --from-file=keys --from-literal=nats=tls://ingest:SECRET@nats:4222
apiVersion: v1
kind: Service
metadata:
  name: coppice
spec:
  selector: {app: coppice}
  ports:
    - {name: https, port: 8422}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: coppice
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: coppice}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: coppice
spec:
  serviceName: coppice
  replicas: 3
  # A node that has to copy from another must not keep that one from starting.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: coppice}
  template:
    metadata:
      labels: {app: coppice}
    spec:
      # A service named coppice would otherwise set variables that begin with COPPICE_.
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, fsGroup: 65532}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {app: coppice}
      containers:
        - name: ingest
          image: coppice
          args: [--cluster, --http, "0.0.0.0:8422", --http-host, coppice, --access, /keys/access.yaml, --ca, /keys/coppice.crt, --feed]
          env:
            - name: COPPICE_NODE
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: COPPICE_NATS
              valueFrom: {secretKeyRef: {name: coppice, key: nats}}
          ports:
            - {name: https, containerPort: 8422}
          startupProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            failureThreshold: 30
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
          readinessProbe:
            httpGet: {path: /readyz, port: https, scheme: HTTPS}
          resources:
            requests: {cpu: "2", memory: 4Gi}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: keys, mountPath: /keys, readOnly: true}
      volumes:
        - name: keys
          secret: {secretName: coppice}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 100Gi}
