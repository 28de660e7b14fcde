"""The parts of the term matcher. `concept_occurrence.Matcher` puts them together."""
