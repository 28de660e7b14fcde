"""What was loaded from files: MeSH, citations, SemMedDB and users' predictions."""
