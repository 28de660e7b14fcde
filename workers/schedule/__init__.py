"""Start a run whenever the source has something new."""
