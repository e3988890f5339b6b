apiVersion: 1
providers:
  - name: textgauge
    type: file
    options:
      path: /etc/grafana/provisioning/dashboards
