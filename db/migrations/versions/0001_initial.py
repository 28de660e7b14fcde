"""The first schema.

Tables with a row per article or pair have no foreign keys: checking them would slow every bulk load.
"""

from alembic import op

revision = "0001"
down_revision = None

SOURCES = """
CREATE TABLE files (
    id serial PRIMARY KEY,
    kind text NOT NULL,
    name text NOT NULL,
    digest text NOT NULL,
    counts jsonb NOT NULL DEFAULT '{}',
    resume_at bigint NOT NULL DEFAULT 0,  -- for files that load in several transactions
    loaded_at timestamptz,                -- rows of a file without it are not read
    UNIQUE (kind, digest)
);

CREATE TABLE vocabularies (
    id integer PRIMARY KEY REFERENCES files,
    year smallint NOT NULL
);
CREATE TABLE descriptors (
    vocabulary_id integer REFERENCES vocabularies ON DELETE CASCADE,
    ui text COLLATE "C",
    name text NOT NULL,
    tree_numbers text[] NOT NULL,
    established smallint,
    PRIMARY KEY (vocabulary_id, ui)
);
CREATE TABLE concepts (
    vocabulary_id integer REFERENCES vocabularies ON DELETE CASCADE,
    ui text COLLATE "C",
    descriptor_ui text COLLATE "C" NOT NULL,
    name text NOT NULL,
    preferred boolean NOT NULL,
    relation text,
    scope_note text NOT NULL,
    terms jsonb NOT NULL,  -- [text, lexical tag, permuted]
    PRIMARY KEY (vocabulary_id, ui)
);

-- One row per version of a citation, deleted ones included, so that files can finish in any order.
CREATE TABLE citations (
    revision bigint NOT NULL,  -- file id << 32 | position in the file
    digest bigint NOT NULL GENERATED ALWAYS AS (hashtextextended(title || ' ' || abstract, 0)) STORED,
    pmid integer,
    series integer NOT NULL,   -- of two records, the one with the higher (series, revision) is the later
    completed date,
    version smallint,
    year smallint,
    deleted boolean NOT NULL,
    live boolean NOT NULL,     -- the highest version that is not deleted
    automated boolean NOT NULL,
    journal text NOT NULL,
    headings text[] COLLATE "C" NOT NULL,
    title text NOT NULL,
    abstract text NOT NULL,
    PRIMARY KEY (pmid, version)
) WITH (toast_tuple_target = 8160);  -- compressing the longer abstracts costs more than it saves
CREATE INDEX citations_by_heading ON citations USING gin (headings) WHERE live;
CREATE INDEX citations_by_revision ON citations (revision);
CREATE INDEX citations_with_versions ON citations (pmid) WHERE version <> 1;
CREATE VIEW articles AS
    SELECT pmid, version, revision, digest, title, abstract, headings, journal, year, completed, automated
    FROM citations WHERE live;
CREATE TABLE heading_counts (
    descriptor_ui text COLLATE "C" PRIMARY KEY,
    articles integer NOT NULL
);

CREATE TABLE concept_cuis (
    file_id integer,
    concept_ui text COLLATE "C",
    cui integer,
    PRIMARY KEY (file_id, concept_ui, cui)
);
-- One row for each article that SemMedDB processed, even if it has no mapped CUI.
CREATE TABLE mentions (
    file_id integer,
    pmid integer,
    cuis integer[] NOT NULL,
    PRIMARY KEY (file_id, pmid)
);
CREATE TABLE mentioned_cuis (
    file_id integer,
    cui integer,
    PRIMARY KEY (file_id, cui)
);
CREATE TABLE sentences (
    id bigint,
    file_id integer,
    pmid integer NOT NULL,
    PRIMARY KEY (file_id, id)
);
CREATE TABLE predictions (
    file_id integer,
    pmid integer,
    score real,
    concept_ui text COLLATE "C",
    PRIMARY KEY (concept_ui, file_id, pmid)
);
CREATE TABLE retrobm_documents (
    file_id integer,
    pmid integer,
    weak_labels text[] COLLATE "C",
    PRIMARY KEY (file_id, pmid)
);
"""

LEDGER = """
CREATE TABLE runs (
    id serial PRIMARY KEY,
    kind text NOT NULL,
    key text NOT NULL,
    request jsonb NOT NULL,
    facts jsonb NOT NULL DEFAULT '{}',
    stage smallint NOT NULL DEFAULT 0,  -- the next one to plan
    state text NOT NULL DEFAULT 'running' CHECK (state IN ('running', 'done', 'failed')),
    error text,
    started_at timestamptz NOT NULL DEFAULT now(),
    finished_at timestamptz
);
CREATE UNIQUE INDEX runs_running_once ON runs (key) WHERE state = 'running';

CREATE TABLE items (
    id bigserial PRIMARY KEY,
    run_id integer NOT NULL REFERENCES runs ON DELETE CASCADE,
    kind text NOT NULL,
    key text NOT NULL,
    queue text NOT NULL,
    payload jsonb NOT NULL,
    state text NOT NULL DEFAULT 'pending' CHECK (state IN ('pending', 'running', 'done', 'failed')),
    attempts smallint NOT NULL DEFAULT 0,
    lease integer NOT NULL DEFAULT 0,  -- raised by each claim, so that an earlier holder cannot commit
    lease_until timestamptz,
    holder integer,                    -- the server process of the holder's connection
    progress real NOT NULL DEFAULT 0,
    note text NOT NULL DEFAULT '',
    result jsonb,
    error text,
    sent_at timestamptz,
    started_at timestamptz,
    finished_at timestamptz,
    UNIQUE (run_id, kind, key)
);
CREATE INDEX items_open ON items (run_id, id) WHERE state IN ('pending', 'running');
"""

RESULTS = """
-- Anything that is computed once and used by many runs: a matching, an embedder's vectors, a model's scores.
CREATE TABLE analyses (
    id serial PRIMARY KEY,
    signature text NOT NULL UNIQUE
);
CREATE TABLE analysed (
    analysis_id integer REFERENCES analyses ON DELETE CASCADE,
    part bigint,
    PRIMARY KEY (analysis_id, part)
);
CREATE TABLE occurrences (
    revision bigint,
    analysis_id integer,
    pmid integer,
    concept_ui text COLLATE "C",
    reason text NOT NULL,
    PRIMARY KEY (analysis_id, concept_ui, pmid, revision)
);
CREATE TABLE embeddings (
    digest bigint,
    analysis_id integer,
    pmid integer,
    vector bytea NOT NULL,
    PRIMARY KEY (analysis_id, pmid, digest)
);
CREATE TABLE name_vectors (
    analysis_id integer,
    name text COLLATE "C",
    vector bytea NOT NULL,
    PRIMARY KEY (analysis_id, name)
);
CREATE TABLE scores (
    label_digest bigint,    -- of the label's text
    digest bigint NOT NULL, -- of the article's text
    analysis_id integer,
    pmid integer,
    logit real NOT NULL,
    PRIMARY KEY (analysis_id, label_digest, pmid)
);

CREATE TABLE folders (
    key text,
    name text,
    part integer,
    data bytea NOT NULL,
    PRIMARY KEY (key, name, part)
);
ALTER TABLE folders ALTER data SET STORAGE EXTERNAL;  -- weights do not compress

CREATE TABLE datasets (
    id serial PRIMARY KEY,
    fingerprint text NOT NULL UNIQUE,
    summary jsonb NOT NULL
);
CREATE TABLE dataset_labels (
    dataset_id integer REFERENCES datasets ON DELETE CASCADE,
    concept_ui text COLLATE "C",
    role text NOT NULL,
    label jsonb NOT NULL,
    arrays bytea,  -- its pairs, in NumPy's npz format
    PRIMARY KEY (dataset_id, concept_ui)
);
ALTER TABLE dataset_labels ALTER arrays SET STORAGE EXTERNAL;
CREATE TABLE models (
    id serial PRIMARY KEY,
    name text NOT NULL UNIQUE,
    fingerprint text NOT NULL,
    folder text NOT NULL,
    card jsonb NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE TABLE trained (  -- one seed's weights
    fingerprint text PRIMARY KEY,
    folder text NOT NULL,
    summary jsonb NOT NULL
);

-- One label of one run, and its candidates.
CREATE TABLE pools (
    id bigserial PRIMARY KEY,
    run_id integer NOT NULL REFERENCES runs ON DELETE CASCADE,
    purpose text NOT NULL CHECK (purpose IN ('publish', 'test')),
    concept_ui text COLLATE "C" NOT NULL,
    target jsonb NOT NULL,
    sample integer[],  -- the candidates that give the screen its picture of the label
    candidates integer NOT NULL DEFAULT 0,
    weak integer NOT NULL DEFAULT 0,
    scored integer NOT NULL DEFAULT 0,
    relabels integer NOT NULL DEFAULT 0,
    UNIQUE (run_id, purpose, concept_ui)
);
CREATE TABLE annotations (
    run_id integer,
    pmid integer,
    score real,
    concept_ui text COLLATE "C",
    source text NOT NULL CHECK (source IN ('co', 'alo3', 'dbm', 'imported', 'relabel', 'review')),
    reason text NOT NULL,
    PRIMARY KEY (run_id, concept_ui, pmid)
);
CREATE INDEX annotations_by_article ON annotations (pmid);
CREATE TABLE published (
    concept_ui text COLLATE "C" PRIMARY KEY,
    run_id integer NOT NULL REFERENCES runs
);
CREATE TABLE outcomes (
    pool_id bigint,
    probability double precision NOT NULL,
    pmid integer,
    gold boolean NOT NULL,
    bases text[] NOT NULL,  -- the base methods that call the pair positive
    PRIMARY KEY (pool_id, pmid)
);
CREATE TABLE evaluations (
    run_id integer PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    result jsonb NOT NULL
);
"""


def upgrade() -> None:
    for statements in (SOURCES, LEDGER, RESULTS):
        op.get_bind().exec_driver_sql(statements)
