apiVersion: apps/v1
kind: StatefulSet
metadata: {name: absa-redis}
spec:
  serviceName: absa-redis
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: absa-redis}
  template:
    metadata:
      labels: {app.kubernetes.io/name: absa-redis}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: redis
          image: redis:8.2
          command: [redis-server, --dir, /data, --appendonly, "yes", --requirepass, $(REDISCLI_AUTH)]
          args: [--maxmemory, 1gb, --maxmemory-policy, noeviction]
          env:
            - name: REDISCLI_AUTH
              valueFrom:
                secretKeyRef: {name: absa, key: ABSA_REDIS_PASSWORD}
          ports:
            - {name: redis, containerPort: 6379}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          livenessProbe:
            tcpSocket: {port: redis}
          readinessProbe:
            exec:
              command: [sh, -c, redis-cli ping | grep -q PONG]
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 2Gi}
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 4Gi}
---
apiVersion: v1
kind: Service
metadata: {name: absa-redis}
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: absa-redis}
  ports:
    - {name: redis, port: 6379, targetPort: redis}
