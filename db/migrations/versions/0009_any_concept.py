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
-- The pairs that an article's text suggests, whatever its headings.
CREATE TABLE leads (
    analysis_id integer NOT NULL,
    pmid integer NOT NULL,
    part integer NOT NULL,
    score real,   -- null without a screen
    concept_ui text COLLATE "C" NOT NULL,
    reason text,  -- null if the article does not name the concept
    PRIMARY KEY (analysis_id, concept_ui, pmid, part)
);
CREATE INDEX leads_by_part ON leads (analysis_id, part);
ALTER TABLE analyses ADD through integer NOT NULL DEFAULT 0;  -- a search for leads has covered the parts up to this one

TRUNCATE heading_counts;  -- they now count the articles with and without headings too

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
