"""The stage that applies a sheet of users' own concepts and synonyms."""

from collections.abc import Set
from typing import Literal, TypedDict

from pnrelabel.db.corpus import files, own_concepts, vocabularies
from pnrelabel.db.labels import published, reviews
from pnrelabel.db.work import items
from pnrelabel.ingest.remote.download import verify_local
from pnrelabel.ingest.sheets.concepts import read_concepts
from pnrelabel.ingest.sheets.definitions import Draft, settle
from pnrelabel.models.errors import InputError, NotFoundError
from pnrelabel.models.mesh.own import Definition
from pnrelabel.models.mesh.own_lookup import OwnLookup
from pnrelabel.models.mesh.vocabulary import Concept, Vocabulary
from pnrelabel.workers.shared.loading import ToLoad, file_stage, register, report
from pnrelabel.workers.task import Task

Kind = Literal["own", "subordinate", "preferred", "related"]  # all but the first are MeSH's
Change = Literal["new", "changed", "unchanged", "restored", "removed"]


class Defined(TypedDict):
    """What became of a concept's rows, as `ingest --json` prints it."""

    file: str
    lines: list[int]
    concept_ui: str
    concept: str
    renamed_from: str | None
    kind: Kind
    descriptor_ui: str | None  # None if the newest MeSH has no place for it
    descriptor: str | None
    change: Change
    terms: int
    not_terms: int
    examples: int
    examples_not_loaded: int


def load(task: Task, given: ToLoad) -> None:
    """Unlike other files, a sheet is applied each time, since its concepts can have been changed or removed."""
    with task.finish() as db:
        file = register(task, db, given)
        verify_local(given.path)
        rows = list(read_concepts(given.path))
        try:
            mesh_id = vocabularies.choose(db).id
        except NotFoundError as error:
            raise InputError(given.path, str(error)) from None
        vocabulary, mesh = task.store.vocabulary(mesh_id), task.store.lookup(mesh_id)
        own_concepts.hold_still(db)
        before = own_concepts.lookup(db)
        drafts = settle(given.path, rows, vocabulary, mesh, before)
        made = [(draft, draft.definition(draft.ui or own_concepts.new_id(db))) for draft in drafts]

        # The sheets of one run race, and the later in its order must count.
        later = (sheet for sheet in items.results(db, task.run.id, CONCEPTS.kind) if sheet["place"] > given.file_id)
        settled = {one["concept_ui"] for sheet in later for one in sheet["concepts"]}
        own_concepts.save(db, (new for draft, new in made if new.ui not in settled and not draft.is_empty))
        own_concepts.remove(db, {new.ui for draft, new in made if draft.is_empty} - settled)
        if any(draft.ui in before.removed for draft in drafts):
            published.refill(db)

        missing = reviews.missing_articles(db, {pmid for draft in drafts for pmid in draft.examples})
        defined = [_defined(task.item.key, draft, new, vocabulary, before, missing) for draft, new in made]
        counts = {"concepts": len(drafts)}
        files.mark_loaded(db, file.id, counts)
        report(task, file, counts)
        task.result |= {"new": True, "place": given.file_id, "concepts": defined}


def _defined(
    file: str, draft: Draft, new: Definition, vocabulary: Vocabulary, before: OwnLookup, missing: Set[int]
) -> Defined:
    host, known = new.host(vocabulary), vocabulary.concepts.get(new.ui)
    old = before.current.get(new.ui) or before.removed.get(new.ui)
    return Defined(
        file=file,
        lines=draft.lines,
        concept_ui=new.ui,
        concept=(known or new).name,
        renamed_from=old.name if old and old.name != new.name else None,
        kind="own" if draft.is_own else _kind(known),
        descriptor_ui=host.ui if host else None,
        descriptor=host.name if host else None,
        change=_change(draft, new, before),
        terms=len(new.terms),
        not_terms=len(new.not_terms),
        examples=len(new.examples),
        examples_not_loaded=len(draft.examples & missing),
    )


def _kind(concept: Concept | None) -> Kind:
    if concept is None or concept.subordinate:
        return "subordinate"
    return "preferred" if concept.preferred else "related"


def _change(draft: Draft, new: Definition, before: OwnLookup) -> Change:
    old = before.current.get(new.ui)
    if draft.is_empty:
        return "removed" if old else "unchanged"
    if old:
        return "unchanged" if old == new else "changed"
    return "restored" if new.ui in before.removed else "new"


CONCEPTS = file_stage("concepts", "Load concepts", load)
