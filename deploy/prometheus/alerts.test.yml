# promtool test rules alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: the last tagger dies, and the learner lives
    interval: 1m
    input_series:
      - {series: 'absa_loop_ready{job="absa", loop="tagger"}', values: 1x10 0x2 stale}
      - {series: 'absa_loop_ready{job="absa", loop="learner"}', values: 1x20}
    alert_rule_test:
      - {eval_time: 14m, alertname: AbsaNoTagger}
      - eval_time: 17m
        alertname: AbsaNoTagger
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: No worker is reading reviews., runbook: "docs/deployment.md#absanotagger"}

  - name: lag adds up over partitions, and one that two workers report counts once
    interval: 1m
    input_series:
      - {series: 'absa_consumer_lag{job="absa", instance="a", topic="reviews", partition="0"}', values: 6000x40}
      - {series: 'absa_consumer_lag{job="absa", instance="b", topic="reviews", partition="0"}', values: 6000x40}
      - {series: 'absa_consumer_lag{job="absa", instance="b", topic="reviews", partition="1"}', values: 0x19 6000x20}
    alert_rule_test:
      - {eval_time: 25m, alertname: AbsaLagHigh}
      - eval_time: 31m
        alertname: AbsaLagHigh
        exp_alerts:
          - exp_labels: {severity: warning, job: absa, topic: reviews}
            exp_annotations: {summary: 12k records of reviews are waiting., runbook: "docs/deployment.md#absalaghigh"}

  - name: a stuck partition stalls even as it changes hands; a moving one and an idle one do not
    interval: 1m
    input_series:
      - {series: 'absa_consumer_lag{job="absa", instance="a", topic="reviews", partition="0"}', values: 9x5 stale}
      - {series: 'absa_consumer_position{job="absa", instance="a", topic="reviews", partition="0"}', values: 70x5 stale}
      - {series: 'absa_consumer_lag{job="absa", instance="b", topic="reviews", partition="0"}', values: _x6 9x10}
      - {series: 'absa_consumer_position{job="absa", instance="b", topic="reviews", partition="0"}', values: _x6 70x10}
      - {series: 'absa_consumer_lag{job="absa", topic="reviews", partition="1"}', values: 9x15}
      - {series: 'absa_consumer_position{job="absa", topic="reviews", partition="1"}', values: 0+5x15}
      - {series: 'absa_consumer_lag{job="absa", topic="reviews", partition="2"}', values: 0x15}
      - {series: 'absa_consumer_position{job="absa", topic="reviews", partition="2"}', values: 70x15}
    alert_rule_test:
      - {eval_time: 7m, alertname: AbsaPartitionStalled}
      - eval_time: 9m
        alertname: AbsaPartitionStalled
        exp_alerts:
          - exp_labels: {severity: critical, job: absa, topic: reviews, partition: "0"}
            exp_annotations:
              summary: Partition 0 of reviews has records waiting and is not moving.
              runbook: docs/deployment.md#absapartitionstalled

  - name: dead letters count as a share of all records
    interval: 1m
    input_series:
      - {series: 'absa_events_total{job="bad", outcome="labelled"}', values: 0+75x30}
      - {series: 'absa_events_total{job="bad", outcome="dead_letter"}', values: 0+25x30}
      - {series: 'absa_events_total{job="busy", outcome="labelled"}', values: 0+10000x30}
      - {series: 'absa_events_total{job="busy", outcome="dead_letter"}', values: 0+25x30}
      - {series: 'absa_events_total{job="idle", outcome="dead_letter"}', values: 3x30}
    alert_rule_test:
      - eval_time: 20m
        alertname: AbsaDeadLetters
        exp_alerts:
          - exp_labels: {severity: warning, job: bad}
            exp_annotations: {summary: 25% of records are dead letters., runbook: "docs/deployment.md#absadeadletters"}

  - name: drift that every worker reports is one alert
    interval: 1m
    input_series:
      - {series: 'absa_drift_alarm{job="absa", instance="a", category="service", measure="share"}', values: 1x10}
      - {series: 'absa_drift_alarm{job="absa", instance="b", category="service", measure="share"}', values: 1x10}
      - {series: 'absa_drift_alarm{job="absa", instance="a", category="food", measure="share"}', values: 0x10}
    alert_rule_test:
      - eval_time: 6m
        alertname: AbsaDrift
        exp_alerts:
          - exp_labels: {severity: info, job: absa, category: service, measure: share}
            exp_annotations:
              summary: service has drifted from its reference (share).
              runbook: docs/deployment.md#absadrift

  - name: the learner stops after half an hour
    interval: 1m
    input_series:
      - {series: 'absa_refresh_timestamp_seconds{job="absa"}', values: 0+60x30 1800x30}
    alert_rule_test:
      - {eval_time: 45m, alertname: AbsaModelStale}
      - eval_time: 52m
        alertname: AbsaModelStale
        exp_alerts:
          - exp_labels: {severity: warning, job: absa}
            exp_annotations:
              summary: The learner has not been up to date for over 15 minutes.
              runbook: docs/deployment.md#absamodelstale

  - name: a worker goes on refusing the live model; another did so for a moment
    interval: 1m
    input_series:
      - {series: 'absa_model_refused{job="absa", instance="a"}', values: 1x10}
      - {series: 'absa_model_refused{job="absa", instance="b"}', values: 0x4 1x5}
    alert_rule_test:
      - eval_time: 6m
        alertname: AbsaModelRefused
        exp_alerts:
          - exp_labels: {severity: warning, job: absa, instance: a}
            exp_annotations:
              summary: a refuses the live model and is tagging with an older one.
              runbook: docs/deployment.md#absamodelrefused

  - name: one refused candidate among accepted ones
    interval: 1m
    input_series:
      - {series: 'absa_candidates_total{job="absa", outcome="accepted"}', values: 0+1x90}
      - {series: 'absa_candidates_total{job="absa", outcome="refused"}', values: 0x10 1x80}
    alert_rule_test:
      - {eval_time: 9m, alertname: AbsaCandidateRefused}
      - eval_time: 12m
        alertname: AbsaCandidateRefused
        exp_alerts:
          - exp_labels: {severity: info, job: absa}
            exp_annotations:
              summary: The learner refused a candidate model in the last hour, and set its feedback aside.
              runbook: docs/deployment.md#absacandidaterefused
      - {eval_time: 80m, alertname: AbsaCandidateRefused}

  - name: Redis goes away
    interval: 1m
    input_series:
      - {series: 'absa_redis_up{job="absa", instance="a"}', values: 1x9 0x10}
    alert_rule_test:
      - {eval_time: 12m, alertname: AbsaRedisDown}
      - eval_time: 16m
        alertname: AbsaRedisDown
        exp_alerts:
          - exp_labels: {severity: warning, job: absa, instance: a}
            exp_annotations:
              summary: a cannot reach Redis. Tagging goes on; learning and drift do not.
              runbook: docs/deployment.md#absaredisdown
