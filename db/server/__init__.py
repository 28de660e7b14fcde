"""The private PostgreSQL of a laptop."""
