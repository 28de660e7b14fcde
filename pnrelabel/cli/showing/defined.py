"""What `ingest concepts` says of each concept in a sheet."""

from collections.abc import Iterator, Sequence

from pnrelabel.tables import Result

LINES_SHOWN = 5


def lines(concepts: Sequence[Result]) -> Iterator[str]:
    for one in concepts:
        yield f"  {_where(one['lines'])}: {_what(one)}: {_contents(one)} ({_change(one)})"
        if one["descriptor"] is None:
            yield "    The newest MeSH has no place for it, so it gets no labels there."
        elif one["kind"] == "preferred":
            yield "    It is the descriptor itself, so this applies when the descriptor is back-filled."
    if any(one["examples_not_loaded"] for one in concepts):
        yield "Examples that are not in the store yet are kept, and count when they arrive."
    if any(one["change"] != "unchanged" for one in concepts):
        yield "The labels follow at the next `pnrelabel relabel`."


def _where(numbers: Sequence[int]) -> str:
    more = f" and {len(numbers) - LINES_SHOWN:,} more" if len(numbers) > LINES_SHOWN else ""
    return f"line{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:LINES_SHOWN]))}{more}"


def _what(one: Result) -> str:
    opening = "own concept" if one["kind"] == "own" else "addition to MeSH's"
    host = f", under {one['descriptor']} ({one['descriptor_ui']})" if one["descriptor"] else ""
    return f"{opening} {one['concept']} ({one['concept_ui']}){host}"


def _contents(one: Result) -> str:
    counts = [
        f"{one[key]:,} {key[:-1] if one[key] == 1 else key}" for key in ("terms", "not_terms", "examples") if one[key]
    ]
    if one["examples_not_loaded"]:
        counts.append(f"of which {one['examples_not_loaded']:,} not in the store yet")
    return ", ".join(counts) or ("its name only" if one["kind"] == "own" else "nothing to add")


def _change(one: Result) -> str:
    if one["renamed_from"]:
        return f"renamed from {one['renamed_from']}"
    return "the earlier additions are removed" if one["change"] == "removed" else str(one["change"])
