# Each alert has a test in alerts.test.yml and an entry in docs/deployment.md.
# Figures are kept apart by `job`, so scrape each deployment as a job of its own.
groups:
  - name: absa
    rules:
      - alert: AbsaNoTagger
        # A worker's metrics die with it, so no other alert would fire.
        expr: absent(absa_loop_ready{loop="tagger"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No worker is reading reviews.
          runbook: docs/deployment.md#absanotagger

      - alert: AbsaLagHigh
        expr: sum by (job, topic) (max by (job, topic, partition) (absa_consumer_lag)) > 10000
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanize }} records of {{ $labels.topic }} are waiting."
          runbook: docs/deployment.md#absalaghigh

      - alert: AbsaPartitionStalled
        # Taken across workers, so that a restart or a rebalance does not hide it.
        expr: |
          max by (job, topic, partition) (absa_consumer_lag) > 0
          and
          max by (job, topic, partition) (absa_consumer_position)
            == max by (job, topic, partition) (absa_consumer_position offset 5m)
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "Partition {{ $labels.partition }} of {{ $labels.topic }} has records waiting and is not moving."
          runbook: docs/deployment.md#absapartitionstalled

      - alert: AbsaDeadLetters
        expr: |
          sum by (job) (rate(absa_events_total{outcome="dead_letter"}[15m]))
            / sum by (job) (rate(absa_events_total[15m])) > 0.01
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of records are dead letters."
          runbook: docs/deployment.md#absadeadletters

      - alert: AbsaDrift
        expr: max by (job, category, measure) (absa_drift_alarm) == 1
        for: 5m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.category }} has drifted from its reference ({{ $labels.measure }})."
          runbook: docs/deployment.md#absadrift

      - alert: AbsaModelStale
        expr: time() - max by (job) (absa_refresh_timestamp_seconds) > 900
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The learner has not been up to date for over 15 minutes.
          runbook: docs/deployment.md#absamodelstale

      - alert: AbsaModelRefused
        expr: absa_model_refused == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} refuses the live model and is tagging with an older one."
          runbook: docs/deployment.md#absamodelrefused

      - alert: AbsaCandidateRefused
        expr: sum by (job) (increase(absa_candidates_total{outcome="refused"}[1h])) > 0
        labels: {severity: info}
        annotations:
          summary: The learner refused a candidate model in the last hour, and set its feedback aside.
          runbook: docs/deployment.md#absacandidaterefused

      - alert: AbsaRedisDown
        expr: absa_redis_up == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot reach Redis. Tagging goes on; learning and drift do not."
          runbook: docs/deployment.md#absaredisdown
