"""SemMedDB's tables as MySQL exports them, and the UMLS table that ties them to MeSH."""
