"""Steps that load a run's files."""
