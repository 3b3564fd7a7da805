# Carries out the deployments. The Secret "vsum" holds PREFECT_API_URL and the AWS variables.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: vsum-worker
spec:
  replicas: 1
  selector:
    matchLabels: { app: vsum-worker }
  template:
    metadata:
      labels: { app: vsum-worker, part-of: vsum }
    spec:
      automountServiceAccountToken: false
      securityContext: { runAsNonRoot: true, runAsUser: 10001, seccompProfile: { type: RuntimeDefault } }
      containers:
        - name: main
          image: vsum:0.2.0
          command: [prefect, worker, start, --pool, vsum, --type, process]
          envFrom: [{ secretRef: { name: vsum } }]
          resources:
            requests: { cpu: "4", memory: 6Gi }
            limits: { cpu: "4", memory: 6Gi }
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
