apiVersion: apps/v1
kind: Deployment
metadata: {name: absa-tagger}
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: absa-tagger}
  template:
    metadata:
      labels: {app.kubernetes.io/name: absa-tagger}
    spec:
      containers:
        - name: absa
          args: [run, --role, tagger]
          resources:
            requests: {cpu: "1", memory: 512Mi}
            limits: {memory: 1536Mi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: absa-tagger}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: absa-tagger}
