"""Steps that fix what a run sees of MeSH and of the corpus."""
