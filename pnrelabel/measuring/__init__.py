"""Measure labels against users' own answers, and write the pairs that measures come from."""
