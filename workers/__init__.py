"""The steps of a run, which join the readers, the store and the method, and the ways to run them."""
