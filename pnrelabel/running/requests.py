"""Turn the arguments of the Client's methods into the request of a run."""

from collections.abc import Iterable, Mapping, Sequence

from pydantic import ValidationError

from pnrelabel.ingest.kinds import Kind
from pnrelabel.models.errors import UsageError
from pnrelabel.models.sources import Base
from pnrelabel.running import inputs
from pnrelabel.running.inputs import Names, Paths, Where
from pnrelabel.running.method import Changes, Method, resolve, shared_recipe
from pnrelabel.running.session import Session
from pnrelabel.workers.request import Request


def ingest(session: Session, kind: Kind, paths: Paths) -> Request:
    return Request(sources=inputs.sources(kind, paths, session.settings.source))


def training(
    session: Session,
    recipe: str,
    changes: Changes,
    exclude: Names | None,
    mesh_year: int | None,
    name: str | None = None,
) -> Request:
    excluded = inputs.entries(exclude, "exclude")
    return _checked(excluded=excluded, recipe=shared_recipe(session, recipe, changes), mesh_year=mesh_year, name=name)


def relabel(
    session: Session,
    method: Method,
    concepts: Names | None,
    descriptors: Sequence[str],
    base: Base,
    mesh_year: int | None,
    fresh: bool,
) -> Request:
    return _checked(
        **resolve(session, method)._asdict(),
        concepts=inputs.entries(concepts, "concepts"),
        descriptors=inputs.descriptor_entries(descriptors),
        bases=[base],
        limits=session.settings.limits,
        mesh_year=mesh_year,
        fresh=fresh,
    )


def backfill(
    session: Session, method: Method, descriptors: Sequence[str], year: int | None, mesh_year: int | None, fresh: bool
) -> Request:
    named = inputs.entries([descriptors] if isinstance(descriptors, str) else descriptors or None, "descriptor")
    if not (named or year):
        raise UsageError("name a descriptor, or give --year for all that are new in a year")
    return _checked(
        **resolve(session, method)._asdict(),
        backfill=named,
        backfill_year=year,
        limits=session.settings.limits,
        mesh_year=mesh_year,
        fresh=fresh,
    )


def evaluate(
    session: Session,
    method: Method,
    labels: Names | None,
    split_year: int | None,
    promoted: Iterable[int],
    retrobm: Where | None,
    bases: Sequence[Base],
    mesh_year: int | None,
) -> Request:
    years = sorted(set(promoted))
    tests = sum(map(bool, (labels is not None, years, retrobm)))
    if tests > 1 or len(years) == 1 or (method.get("weak_only") and not tests) or (split_year and labels is None):
        raise UsageError(
            "choose one test: --labels (with or without --split-year), --promoted with two or more years, "
            "or --retrobm; only a model has a test of its own"
        )
    sources, use_cases = inputs.retrobm(retrobm) if retrobm else ([], [])
    return _checked(
        test_labels=inputs.entries(labels, "labels"),
        split_year=split_year,
        promoted=years,
        sources=sources,
        use_cases=use_cases,
        bases=list(dict.fromkeys(["co", *bases])),
        mesh_year=years[-1] if years else mesh_year,
        **resolve(session, method)._asdict(),
    )


def run(
    session: Session,
    method: Method,
    files: Mapping[Kind, Paths],
    concepts: Names | None,
    descriptors: Sequence[str],
    fresh: bool,
) -> Request:
    sources = [one for kind, paths in files.items() for one in inputs.sources(kind, paths, session.settings.source)]
    if len(vocabularies := [source.path.name for source in sources if source.kind == "mesh"]) > 1:
        raise UsageError(f"there are several MeSH files ({', '.join(vocabularies)}); name one")
    return _checked(
        **resolve(session, method, trains=True)._asdict(),
        sources=sources,
        concepts=inputs.entries(concepts, "concepts"),
        descriptors=inputs.descriptor_entries(descriptors),
        fresh=fresh,
        limits=session.settings.limits,
    )


def _checked(**fields: object) -> Request:
    try:
        return Request.model_validate(fields)
    except ValidationError as error:
        raise UsageError("; ".join(f"{e['loc'][0]}: {e['msg']}" for e in error.errors())) from None
