apiVersion: apps/v1
kind: Deployment
metadata: {name: absa-dashboard}
spec:
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: absa-dashboard}
  template:
    metadata:
      labels: {app.kubernetes.io/name: absa-dashboard}
    spec:
      containers:
        - name: absa
          args: [dashboard]
          ports:
            - {name: http, containerPort: 8050}
          # It is ready without Kafka too: the page then says what is wrong.
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 10
          resources:
            requests: {cpu: 250m, memory: 1Gi, ephemeral-storage: 2Gi}
            limits: {memory: 2Gi, ephemeral-storage: 5Gi}
---
apiVersion: v1
kind: Service
metadata: {name: absa-dashboard}
spec:
  selector: {app.kubernetes.io/name: absa-dashboard}
  ports:
    - {name: http, port: 8050, targetPort: http}
