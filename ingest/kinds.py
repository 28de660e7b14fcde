"""The kinds of input that `ingest` takes. The command line imports this, so it imports nothing heavy."""

from typing import Literal

Kind = Literal["mesh", "medline", "umls", "semmeddb", "predictions", "concepts"]
