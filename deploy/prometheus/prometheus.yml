global:
  scrape_interval: 15s
  evaluation_interval: 1m

rule_files: [alerts.yml]

scrape_configs:
  - job_name: pnrelabel
    static_configs:
      - targets: ["scheduler:9464"]
    # By DNS, which finds every replica, and nothing for the service whose profile is off.
    dns_sd_configs:
      - names: [worker-ingest, worker-cpu, worker-gpu, worker-gpu-on-cpu]
        type: A
        port: 9464
