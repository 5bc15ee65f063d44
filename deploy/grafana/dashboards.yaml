apiVersion: 1
providers:
  - {name: absa, type: file, options: {path: /etc/grafana/dashboards}}
