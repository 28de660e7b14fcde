"""Where a label can come from. The command line imports this, so it imports nothing heavy."""

from typing import Literal, get_args

Base = Literal["co", "alo3", "dbm", "imported"]  # the methods that give weak labels
SOURCES: tuple[str, ...] = (*get_args(Base), "relabel", "text", "example", "review")
INCLUDE_CO = ("co", "alo3")  # the bases that give every hit of CO, which a screen then judges
