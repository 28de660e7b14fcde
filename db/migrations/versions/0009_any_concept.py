"""Users' own concepts, back-filled descriptors, labels from text alone, and which decisions are a random sample."""

from alembic import op

revision = "0009"
down_revision = "0008"

OWN_CONCEPTS = """
CREATE SEQUENCE own_concept_numbers AS integer;

-- A user's own concept, or what a user has added to one of MeSH's.
CREATE TABLE own_concepts (
    ui text COLLATE "C" PRIMARY KEY,
    name text NOT NULL,
    host_concept_ui text COLLATE "C",  -- the preferred concept of its descriptor; null for a concept of MeSH
    terms text[] NOT NULL,
    not_terms text[] NOT NULL,
    examples integer[] NOT NULL,
    removed boolean NOT NULL DEFAULT false  -- the row stays, so that its name keeps its id and its decisions
);

ALTER TABLE descriptors ADD previous_indexing text[];  -- names of headings; null until its file is read for them
"""

LABELLING = """
ALTER TABLE occurrences ADD outside boolean NOT NULL DEFAULT false;  -- it makes a candidate, whatever the headings
CREATE INDEX occurrences_outside ON occurrences (analysis_id, part) WHERE outside;

ALTER TABLE pools ADD tailoring text NOT NULL DEFAULT '';  -- a fingerprint of what was asked for this concept alone
ALTER TABLE run_pools ADD from_text integer NOT NULL DEFAULT 0;

ALTER TABLE annotations DROP CONSTRAINT annotations_source_check, ADD CONSTRAINT annotations_source_check
    CHECK (source IN ('co', 'alo3', 'dbm', 'imported', 'relabel', 'text', 'example')) NOT VALID;
"""

SAMPLES = """
-- How far the random sheets of a concept have got in each seed's order of one source's labels.
CREATE TABLE review_samples (
    concept_ui text COLLATE "C",
    seed text,
    source text,
    last_place text COLLATE "C" NOT NULL,
    PRIMARY KEY (concept_ui, seed, source)
);
"""


def upgrade() -> None:
    for statements in (OWN_CONCEPTS, LABELLING, SAMPLES):
        op.get_bind().exec_driver_sql(statements)
