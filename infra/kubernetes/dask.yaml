# A Dask cluster, at tcp://vsum-dask-scheduler:8786.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: vsum-dask-scheduler
spec:
  replicas: 1
  selector:
    matchLabels: { app: vsum-dask-scheduler }
  template:
    metadata:
      labels: { app: vsum-dask-scheduler, part-of: vsum }
    spec:
      automountServiceAccountToken: false
      securityContext: { runAsNonRoot: true, runAsUser: 10001, seccompProfile: { type: RuntimeDefault } }
      containers:
        - name: main
          image: vsum:0.2.0
          command: [dask, scheduler, --port, "8786", --no-dashboard]
          ports: [{ containerPort: 8786 }]
          resources:
            requests: { cpu: "1", memory: 2Gi }
            limits: { cpu: "1", memory: 2Gi }
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
---
apiVersion: v1
kind: Service
metadata:
  name: vsum-dask-scheduler
spec:
  selector: { app: vsum-dask-scheduler }
  ports: [{ port: 8786 }]
---
# Each thread works on one video, in a process of its own, so give it a core and 1 GiB.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: vsum-dask-worker
spec:
  replicas: 4
  selector:
    matchLabels: { app: vsum-dask-worker }
  template:
    metadata:
      labels: { app: vsum-dask-worker, part-of: vsum }
    spec:
      automountServiceAccountToken: false
      securityContext: { runAsNonRoot: true, runAsUser: 10001, seccompProfile: { type: RuntimeDefault } }
      containers:
        - name: main
          image: vsum:0.2.0
          command: [dask, worker, "tcp://vsum-dask-scheduler:8786", --nthreads, "4", --no-dashboard]
          envFrom: [{ secretRef: { name: vsum } }]
          resources:
            requests: { cpu: "4", memory: 6Gi }
            limits: { cpu: "4", memory: 6Gi }
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
---
# Dask runs whatever it is sent, so only vsum's own pods may reach it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: vsum
spec:
  podSelector:
    matchLabels: { part-of: vsum }
  ingress:
    - from: [{ podSelector: { matchLabels: { part-of: vsum } } }]
