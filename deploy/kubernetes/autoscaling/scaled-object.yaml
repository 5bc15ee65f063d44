apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: absa-tagger}
spec:
  scaleTargetRef: {name: absa-tagger}
  minReplicaCount: 1
  maxReplicaCount: 6  # One for each input partition; more would sit idle.
  triggers:
    - type: kafka
      metadata:
        # These three are read from the taggers' own settings.
        bootstrapServersFromEnv: ABSA_KAFKA_BOOTSTRAP
        consumerGroupFromEnv: ABSA_GROUP
        topicFromEnv: ABSA_INPUT_TOPIC
        offsetResetPolicy: earliest
        lagThreshold: "2000"
