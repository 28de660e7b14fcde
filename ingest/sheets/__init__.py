"""The lists and tables that people make."""
