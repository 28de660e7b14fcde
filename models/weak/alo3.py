"""ALO3, "at least one of three": CO, the name in the text, or a synonym in the text."""

from pnrelabel.models.label import Label


def substrings(label: Label) -> tuple[str, ...]:
    return tuple(dict.fromkeys(text.lower() for text in (label.name, *(term.text for term in label.concept.terms))))


def first_substring(wanted: tuple[str, ...], text: str) -> str | None:
    """Plain lower-cased substrings, as the paper defines it: `ALS` is found in "trials"."""
    lowered = text.lower()
    return next((substring for substring in wanted if substring in lowered), None)
