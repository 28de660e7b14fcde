"""A run names its steps, where it had an index into a list, and keeps each fact under a key of its own."""

from typing import Any

from alembic import op
from psycopg.types.json import Jsonb
from sqlalchemy import text

revision = "0002"
down_revision = "0001"

# The lists that the index pointed into. They are copies, since the product's own lists can change.
INGEST = ["loading.mesh", "loading.files", "loading.dependent_files", "loading.retire"]
CHOOSE, MATCH = ["corpus.choose_mesh"], ["corpus.match"]
DATASET = ["learning.choose_labels", "learning.embed", "learning.pairs", "learning.count_pairs"]
LEARN = [*DATASET, "learning.train", "learning.calibrate", "learning.adopt"]
FETCH, REUSE, MODEL = ["learning.fetch"], ["learning.reuse"], ["labelling.use_model"]
NAMES, CONCEPTS, TESTS = ["labelling.check_concepts"], ["labelling.choose_concepts"], ["labelling.choose_tests"]
LABEL = ["labelling.embed", "labelling.dbm", "labelling.survey", "labelling.score", "labelling.close"]
MEASURE, PUBLISH = ["labelling.evaluate"], ["labelling.publish"]


def upgrade() -> None:
    db = op.get_bind()
    db.exec_driver_sql("ALTER TABLE runs ADD steps text[], ADD step text")
    for run_id in db.execute(text("SELECT id FROM runs")).scalars().all():
        query = text("SELECT kind, request, stage, facts FROM runs WHERE id = :id")
        kind, request, index, flat = db.execute(query, {"id": run_id}).one()
        steps = _steps(kind, request)
        planned = steps[:index]
        db.execute(
            text("UPDATE runs SET steps = :steps, step = :step, facts = :facts WHERE id = :id"),
            {"id": run_id, "steps": steps, "step": planned[-1] if planned else None, "facts": _facts(flat, planned)},
        )
    # `steps` has them all, in their order, and `step` is the one that was planned last.
    db.exec_driver_sql("ALTER TABLE runs DROP stage, ALTER steps SET NOT NULL, ADD CHECK (step = ANY(steps))")


def _steps(kind: str, request: dict[str, Any]) -> list[str]:
    preparation = MATCH if request["model"] or request["weak_only"] else FETCH + MATCH + REUSE + LEARN
    tests = [] if request["weak_only"] else TESTS
    return {
        "ingest": INGEST,
        "dataset": CHOOSE + MATCH + DATASET,
        "train": CHOOSE + FETCH + MATCH + LEARN,
        "relabel": CHOOSE + NAMES + MODEL + MATCH + CONCEPTS + LABEL + PUBLISH,
        "evaluate": INGEST + CHOOSE + MODEL + MATCH + TESTS + LABEL + MEASURE,
        "run": INGEST + CHOOSE + NAMES + preparation + MODEL + CONCEPTS + tests + LABEL + MEASURE + PUBLISH,
    }[kind]


def _facts(flat: dict[str, Any], planned: list[str]) -> Jsonb:
    """`flat` has every key once a step is planned, with an empty value for what is not known yet.

    Its list of files is dropped: the results of the run's items hold the same.
    """
    facts = {}

    def move(fact: str, is_known: object, *same: str, **renamed: str) -> None:
        if is_known:
            facts[fact] = {key: flat[key] for key in same} | {new: flat[old] for new, old in renamed.items()}

    has_model, has_learnt = flat.get("model"), REUSE[0] in planned or LEARN[-1] in planned
    move("mesh", flat.get("vocabulary_id"), "vocabulary_id", year="mesh_year")
    matching = "corpus", "through", "umls_ids", "entity_ids"
    move("matching", flat.get("matching_id"), *matching, id="matching_id", signature="matching")
    move("vectors", flat.get("embedding_id"), id="embedding_id", embedding="embedder", headings="embedded_headings")
    move("dataset", flat.get("dataset_id"), id="dataset_id", summary="dataset")
    move("trained", has_model and has_learnt, "model")
    move("relabeler", has_model and MODEL[0] in planned, "model", "threshold", embedding="embedder")
    move("concepts", CONCEPTS[0] in planned, "promoted_pools")
    move("test", flat.get("test"), description="test")
    move("dbm", flat.get("voters"), "voters")
    move("publication", flat.get("labels"), "labels", "previous_run", "held")
    return Jsonb(facts)
