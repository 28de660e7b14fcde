"""How results and progress are shown to people."""
