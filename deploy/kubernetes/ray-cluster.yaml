# Needs the KubeRay operator, 1.6 or later.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: covstab
spec:
  rayVersion: "2.61.0"
  authOptions:
    mode: token
    secretName: covstab-ray
  enableInTreeAutoscaling: true
  autoscalerOptions:
    version: v2
    idleTimeoutSeconds: 300
  headGroupSpec:
    rayStartParams:
      num-cpus: "0"
    template:
      spec:
        restartPolicy: Never  # Autoscaler v2 takes a pod for one Ray node.
        securityContext:
          runAsNonRoot: true
        containers:
          - name: ray-head
            image: covstab:0.2.0
            resources:
              requests: {cpu: "1", memory: 4Gi}
              limits: {cpu: "2", memory: 4Gi}
  workerGroupSpecs:
    - groupName: workers
      replicas: 1
      minReplicas: 1
      maxReplicas: 16
      rayStartParams: {}
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          securityContext:
            runAsNonRoot: true
          containers:
            - name: ray-worker
              image: covstab:0.2.0
              resources:
                requests: {cpu: "4", memory: 16Gi}
                limits: {cpu: "4", memory: 16Gi}
