"""What every reader needs: opening a file, telling what it is, and streaming XML and JSON."""
