apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: covstab-state
spec:
  # Block storage: SQLite's write-ahead log does not work on a network file system.
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 50Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: covstab
spec:
  # A state folder has one server.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: covstab-service}
  template:
    metadata:
      labels: {app: covstab-service}
    spec:
      automountServiceAccountToken: false
      # Otherwise the Service below sets COVSTAB_PORT to a URL.
      enableServiceLinks: false
      # So that the pod's first process reaps what a killed runner leaves.
      shareProcessNamespace: true
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
      containers:
        - name: service
          image: covstab:0.2.0
          command: [covstab, serve, --host, 0.0.0.0, --ray, "covstab-head-svc:6379"]
          env:
            - name: COVSTAB_TOKEN
              valueFrom:
                secretKeyRef: {name: covstab-api, key: token}
            - name: RAY_AUTH_TOKEN
              valueFrom:
                secretKeyRef: {name: covstab-ray, key: auth_token}
          ports:
            - {name: http, containerPort: 8000}
          # Not /readyz: while Ray is away, the server still takes jobs and serves results.
          readinessProbe:
            httpGet: {path: /healthz, port: http}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            initialDelaySeconds: 30
            timeoutSeconds: 5
          resources:
            requests: {cpu: "2", memory: 8Gi}
            limits: {memory: 8Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: state, mountPath: /var/lib/covstab}
            - {name: object-store, mountPath: /dev/shm}
      volumes:
        - name: state
          persistentVolumeClaim: {claimName: covstab-state}
        - name: object-store
          emptyDir: {medium: Memory}
---
apiVersion: v1
kind: Service
metadata:
  name: covstab
spec:
  selector: {app: covstab-service}
  ports:
    - {name: http, port: 8000, targetPort: http}
---
# Ray's ports are for the cluster's own pods and the service.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: covstab-ray
spec:
  podSelector:
    matchLabels: {ray.io/cluster: covstab}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {ray.io/cluster: covstab}
        - podSelector:
            matchLabels: {app: covstab-service}
