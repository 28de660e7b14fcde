"""The labels and pairs that a model learns from."""
