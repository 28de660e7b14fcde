"""What an operator sees of the workers: logs, Prometheus metrics and health."""
