global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: pgnfs
    static_configs:
      - targets: ["pgnfs:9049"]
