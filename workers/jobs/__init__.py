"""One function for each kind of item: load, compute, store."""
