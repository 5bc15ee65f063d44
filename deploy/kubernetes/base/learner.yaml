apiVersion: apps/v1
kind: Deployment
metadata: {name: absa-learner}
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: absa-learner}
  template:
    metadata:
      labels: {app.kubernetes.io/name: absa-learner}
    spec:
      containers:
        - name: absa
          args: [run, --role, learner]
          resources:
            requests: {cpu: 250m, memory: 1Gi}
            limits: {memory: 3Gi}
