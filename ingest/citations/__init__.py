"""Citations, in each of their formats. `formats` has the table of them."""
