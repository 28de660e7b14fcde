"""Runs and their items, and the processes that work on them."""
