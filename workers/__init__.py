"""Jobs that join the readers, the store and the method, and the two ways to run them."""
