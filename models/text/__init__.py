"""Text as words, as numbers and as sentences."""
