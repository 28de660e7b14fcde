apiVersion: 1
providers:
  - name: pnrelabel
    type: file
    options:
      path: /etc/grafana/dashboards
