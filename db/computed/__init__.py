"""Results that are computed once and kept for later runs, models included."""
