"""Models as folders: the starter that comes with the package, and the reading and checking of every format."""
