"""Models as folders: the starter that comes with the package, and the reading of every format."""
