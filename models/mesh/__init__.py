"""One year of MeSH, how to find things in it, and what changes from year to year."""
