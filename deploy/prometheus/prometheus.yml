global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: absa
    # Compose's DNS has a record for each replica, so scaling needs no change here.
    dns_sd_configs:
      - names: [tagger, learner]
        type: A
        port: 9464
        refresh_interval: 15s
