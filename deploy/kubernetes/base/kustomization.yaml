# Needs a Kafka cluster, the image, and a Secret named absa: see docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: absa

resources: [tagger.yaml, learner.yaml, dashboard.yaml, redis.yaml]

images:
  - {name: absa-streamer, newName: absa-streamer, newTag: 0.2.0}

configMapGenerator:
  - name: absa
    literals:
      - ABSA_KAFKA_BOOTSTRAP=kafka.kafka.svc:9092
      - ABSA_INPUT_TOPIC=reviews
      - ABSA_GROUP=absa
      - ABSA_MODEL=restaurants
      - ABSA_REDIS_URL=redis://absa-redis:6379/0

patches:
  - {path: every-pod.yaml, target: {kind: Deployment}}
  - {path: every-worker.yaml, target: {kind: Deployment, name: absa-(tagger|learner)}}
