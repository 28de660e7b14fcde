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

CREATE TABLE downloads (  -- so that a URL is not fetched twice
    url text,
    stamp text,
    file_id integer NOT NULL REFERENCES files ON DELETE CASCADE,
    PRIMARY KEY (url, stamp)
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

-- Records are numbered in parts as they arrive, so "up to part N" names a state of the corpus.
CREATE TABLE corpus (parts integer NOT NULL);
INSERT INTO corpus VALUES (0);
-- One row per version of a citation, deleted ones included, so that files can finish in any order.
CREATE TABLE citations (
    revision bigint NOT NULL,  -- file id << 32 | position in the file
    digest bigint NOT NULL GENERATED ALWAYS AS (hashtextextended(title || ' ' || abstract, 0)) STORED,
    pmid integer,
    series integer NOT NULL,   -- of two records, the one with the higher (series, revision) is the later
    part integer NOT NULL,     -- in which the article last changed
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
CREATE INDEX citations_by_part ON citations (part) WHERE live;
CREATE INDEX citations_with_versions ON citations (pmid) WHERE version <> 1;
CREATE INDEX citations_deleted ON citations (pmid) WHERE deleted;
CREATE VIEW articles AS
    SELECT pmid, version, part, digest, title, abstract, headings, journal, year, completed, automated
    FROM citations WHERE live;
CREATE TABLE revisions (  -- each change to an article that was already here
    pmid integer,
    part integer,
    PRIMARY KEY (pmid, part)
);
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
    state text NOT NULL DEFAULT 'running' CHECK (state IN ('running', 'done', 'held', 'failed', 'cancelled')),
    error text,                         -- why it failed, or was held back or cancelled
    version text UNIQUE,                -- of the source, if the scheduler started it
    file_ids integer[] NOT NULL DEFAULT '{}',  -- what its labels were made from
    whole boolean,                      -- whether it replaces every label; null until it has labels
    started_at timestamptz NOT NULL DEFAULT now(),
    finished_at timestamptz,
    published_at timestamptz
);
CREATE UNIQUE INDEX runs_running_once ON runs (key) WHERE state = 'running';

CREATE TABLE items (
    id bigserial PRIMARY KEY,
    run_id integer NOT NULL REFERENCES runs ON DELETE CASCADE,
    kind text NOT NULL,
    key text NOT NULL,
    queue text NOT NULL,
    payload jsonb NOT NULL,
    state text NOT NULL DEFAULT 'pending' CHECK (state IN ('pending', 'running', 'done', 'failed', 'cancelled')),
    attempts smallint NOT NULL DEFAULT 0,
    lease integer NOT NULL DEFAULT 0,  -- raised by each claim, so that an earlier holder cannot commit
    lease_until timestamptz,           -- of a pending item: when it may be tried again
    holder integer,                    -- the number in the application_name of the holder's connections
    progress real NOT NULL DEFAULT 0,
    note text NOT NULL DEFAULT '',
    result jsonb,
    error text,
    created_at timestamptz NOT NULL DEFAULT now(),
    sent_at timestamptz,
    started_at timestamptz,
    finished_at timestamptz,
    UNIQUE (run_id, kind, key)
);
ALTER TABLE items ALTER payload SET STORAGE EXTERNAL;
CREATE INDEX items_open ON items (run_id, id) WHERE state IN ('pending', 'running');
CREATE INDEX items_running ON items (id) WHERE state = 'running';
CREATE INDEX items_unsent ON items (id) WHERE state = 'pending' AND sent_at IS NULL;

CREATE TABLE workers (
    name text PRIMARY KEY,
    queues text[] NOT NULL,
    alive_until timestamptz NOT NULL
);
CREATE TABLE polls (  -- the scheduler's last look at each source
    source text PRIMARY KEY,
    every_seconds real NOT NULL,
    polled_at timestamptz NOT NULL,
    succeeded_at timestamptz,
    error text
);
"""

RESULTS = """
-- Anything that is computed once and used by many runs: a matching, an embedder's vectors, a model's scores.
CREATE TABLE analyses (
    id serial PRIMARY KEY,
    signature text NOT NULL UNIQUE
);
CREATE TABLE analysed (
    analysis_id integer REFERENCES analyses ON DELETE CASCADE,
    part integer,
    PRIMARY KEY (analysis_id, part)
);
CREATE TABLE occurrences (
    analysis_id integer,
    pmid integer,
    part integer,
    concept_ui text COLLATE "C",
    reason text NOT NULL,
    PRIMARY KEY (analysis_id, concept_ui, pmid, part)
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
    PRIMARY KEY (analysis_id, pmid, label_digest)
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
"""

LABELS = """
-- A label, its candidates and one way to decide on them. Later runs add new articles to it.
CREATE TABLE pools (
    id bigserial PRIMARY KEY,
    method text NOT NULL,      -- a fingerprint of all that decides its labels, apart from the corpus
    concept_ui text COLLATE "C" NOT NULL,
    concept text NOT NULL GENERATED ALWAYS AS (target->'label'->>'name') STORED,
    descriptor_ui text NOT NULL GENERATED ALWAYS AS (hosts[1]) STORED,
    descriptor text NOT NULL GENERATED ALWAYS AS (target->'label'->>'host_name') STORED,
    hosts text[] NOT NULL,
    gold text,
    mesh_year smallint NOT NULL,
    model text,
    sizes integer[] NOT NULL,  -- the articles of its host, and of the host's family, when it was opened
    through integer,           -- the last part that it is complete for
    target jsonb NOT NULL,
    headings text[] COLLATE "C",  -- those that make an article a candidate
    sample integer[],          -- the candidates that the profile is to be made from
    profile bytea              -- the screen's picture of the label
);
ALTER TABLE pools ALTER profile SET STORAGE EXTERNAL;
CREATE INDEX pools_by_method ON pools (method);
CREATE TABLE run_pools (
    pool_id bigint,
    run_id integer REFERENCES runs ON DELETE CASCADE,
    since integer NOT NULL,    -- the run labels the parts after this one
    through integer NOT NULL,  -- and shows the pool as of this one
    host_articles integer NOT NULL,
    candidates integer NOT NULL DEFAULT 0,  -- in those parts
    weak integer NOT NULL DEFAULT 0,        -- these two are over all parts
    relabels integer NOT NULL DEFAULT 0,
    purpose text NOT NULL CHECK (purpose IN ('publish', 'test')),
    concept_ui text COLLATE "C" NOT NULL,
    PRIMARY KEY (run_id, pool_id)
);
CREATE INDEX run_pools_by_concept ON run_pools (concept_ui, run_id);
CREATE INDEX run_pools_by_pool ON run_pools (pool_id);
CREATE TABLE questions (  -- pairs that have passed the screen, and wait for the encoder
    pool_id bigint,
    digest bigint NOT NULL,
    run_id integer,
    pmid integer,
    part integer NOT NULL,
    screened real NOT NULL,  -- the screen's logit
    PRIMARY KEY (run_id, pmid, pool_id)
);
CREATE TABLE annotations (
    pool_id bigint,
    pmid integer,
    part integer,
    score real,
    source text NOT NULL CHECK (source IN ('co', 'alo3', 'dbm', 'imported', 'relabel')),
    reason text NOT NULL,
    PRIMARY KEY (pool_id, pmid, part)
);
CREATE INDEX annotations_by_article ON annotations (pmid);
CREATE TABLE published (
    concept_ui text COLLATE "C" PRIMARY KEY,
    run_id integer NOT NULL REFERENCES runs
);
CREATE TABLE reviews (
    concept_ui text COLLATE "C",
    pmid integer,
    accepted boolean NOT NULL,
    reviewed_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (concept_ui, pmid)
);
CREATE INDEX reviews_by_article ON reviews (pmid);
CREATE TABLE outcomes (
    pool_id bigint,
    probability double precision NOT NULL,
    pmid integer,
    part integer,
    gold boolean NOT NULL,
    bases text[] NOT NULL,  -- the base methods that call the pair positive
    PRIMARY KEY (pool_id, pmid, part)
);
CREATE TABLE evaluations (
    run_id integer PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    result jsonb NOT NULL
);
"""

# What the method says in the run_pools `r`. An article keeps its labels until a run has seen its revision.
GIVEN = """
    SELECT r.run_id, r.pool_id, r.concept_ui, n.pmid, n.source, n.score, n.reason
    FROM {runs} JOIN annotations n ON n.pool_id = r.pool_id AND n.part <= r.through
    WHERE r.purpose = 'publish'
      AND NOT EXISTS (SELECT FROM revisions v WHERE v.pmid = n.pmid AND v.part > n.part AND v.part <= r.through)"""
# The same after review, and without deleted citations. Those are few, so they are cheaper to look up than live ones.
REVIEWED = f"""
    SELECT l.concept_ui, l.pmid, l.source, l.score, concept, descriptor_ui, l.reason, l.run_id, mesh_year, model
    FROM (
        SELECT * FROM ({GIVEN}) g
        WHERE NOT EXISTS (SELECT FROM reviews w WHERE (w.concept_ui, w.pmid) = (g.concept_ui, g.pmid))
        UNION ALL
        SELECT r.run_id, r.pool_id, r.concept_ui, w.pmid, 'review', 1, 'accepted in review'
        FROM {{runs}} JOIN reviews w ON w.concept_ui = r.concept_ui WHERE r.purpose = 'publish' AND w.accepted
    ) l JOIN pools p ON p.id = l.pool_id
    WHERE NOT EXISTS (SELECT FROM citations d WHERE d.pmid = l.pmid AND d.deleted
                      AND NOT EXISTS (SELECT FROM articles a WHERE a.pmid = d.pmid))"""
VIEWS = f"""
CREATE VIEW given_labels AS {GIVEN.format(runs="run_pools r")};
CREATE VIEW run_labels AS {REVIEWED.format(runs="run_pools r")};
-- Users query this one, so its columns may be added to but not changed. It is not built on run_labels, since the
-- planner would then list the labels of every run before it chose the published ones.
CREATE VIEW labels AS {REVIEWED.format(runs="run_pools r JOIN published USING (concept_ui, run_id)")};
"""


def upgrade() -> None:
    for statements in (SOURCES, LEDGER, RESULTS, LABELS, VIEWS):
        op.get_bind().exec_driver_sql(statements)
