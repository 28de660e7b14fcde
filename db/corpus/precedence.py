"""Which of two records of one citation counts, as SQL. docs/inputs.md has the same rules in words.

The arguments are the aliases of rows that have the columns of `citations`.
"""

TAKEN_BACK = 0  # the series of a record that only a wrong file had. It is before every baseline, and loses to all


def is_nlms(row: str) -> str:
    """Whether it is from one of NLM's numbered files."""
    return f"(mod({row}.series, 2) = 0)"


def wins(new: str, old: str) -> str:
    # NLM's files give their own order, which also places deletions. Undated records of other files have no better one.
    by_place = f"""CASE WHEN {is_nlms(new)} AND {is_nlms(old)}
                        THEN {new}.series = {old}.series OR {new}.revised IS NULL OR {old}.revised IS NULL
                        WHEN {is_nlms(new)} OR {is_nlms(old)} THEN false
                        ELSE {new}.revised IS NULL AND {old}.revised IS NULL END"""
    return f"""CASE WHEN {old}.series = {TAKEN_BACK} THEN true
                    WHEN {by_place} THEN {_place(new)} >= {_place(old)}
                    ELSE {rank(new)} >= {rank(old)} END"""


def rank(row: str) -> str:
    """By date first. A deletion has none, and stands against every date. So does an undated record of NLM's own."""
    undated = f"CASE WHEN {row}.deleted OR {is_nlms(row)} THEN date 'infinity' ELSE date '-infinity' END"
    return f"(coalesce({row}.revised, {undated}), {row}.deleted, {_place(row)})"


def listed(winner: str, loser: str, stored: str) -> str:
    """The column `listed` of the stored one of the two, once they have met."""
    return f"""CASE WHEN {loser}.series IN ({winner}.series, {TAKEN_BACK}) THEN {stored}.listed
                    ELSE greatest({stored}.listed, CASE WHEN {is_nlms(loser)} THEN {loser}.series ELSE 0 END) END"""


def _place(row: str) -> str:
    return f"({is_nlms(row)}, {row}.fidelity, {row}.series, {row}.revision)"
