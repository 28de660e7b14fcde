"""A model brings its own vectors, so none are stored for articles, and a dataset holds a screen.

Labels, reviews and models stay as they are. What only the old screen could read is deleted.
"""

from alembic import op

revision = "0005"
down_revision = "0004"

STATEMENTS = (
    "DROP TABLE embeddings, name_vectors",
    "DELETE FROM analysed WHERE analysis_id IN (SELECT id FROM analyses WHERE signature LIKE 'embedding by %%')",
    "DELETE FROM analyses WHERE signature LIKE 'embedding by %%'",
    # No run goes on from a pool that an older screen has made, nor from an unfinished run's questions.
    "UPDATE pools SET profile = NULL, sample = NULL WHERE profile IS NOT NULL OR sample IS NOT NULL",
    "TRUNCATE questions",
    "ALTER TABLE questions ADD hit text",  # why CO finds the label, if it does
    # Each is the key of a folder. `passes` counts those whose signals are in `arrays`.
    "DELETE FROM datasets",
    "ALTER TABLE datasets ADD vectors text, ADD first_pass text, ADD second_pass text",
    "ALTER TABLE dataset_labels ADD passes smallint NOT NULL DEFAULT 0",
    "UPDATE runs SET request = request #- '{recipe,screen,embedder_tokens}', facts = facts - 'vectors'",
    # An old run is shown with what it did, and not with the defaults of settings that did not exist.
    "UPDATE runs SET request = jsonb_set(request, '{recipe,dataset,family_share}', '0')",
    "UPDATE runs SET request = jsonb_set(request, '{recipe,dataset,full_weight_articles}', 'null')",
    """UPDATE runs SET request = jsonb_set(request, '{recipe,train,article_text}', '"start"')""",
    """UPDATE runs SET request = jsonb_set(request, '{recipe,screen,cut}', '0.5')
       WHERE CAST(request #> '{recipe,screen,cut}' AS float) > 0.5""",
    """UPDATE runs SET facts = jsonb_set(facts, '{relabeler}', (facts->'relabeler') - 'embedding' || jsonb_build_object(
           'has_screen', facts #> '{relabeler,embedding}' <> 'null', 'runs_encoder', true))
       WHERE facts->'relabeler' IS NOT NULL""",
)


def upgrade() -> None:
    for statement in STATEMENTS:
        op.get_bind().exec_driver_sql(statement)
