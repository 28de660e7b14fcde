"""The stages of a run. Each reads what earlier ones found, and returns the items that must finish next."""
