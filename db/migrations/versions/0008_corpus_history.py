"""Keep earlier states of the corpus, judge records by their dates, and remember which holds are open."""

from alembic import op

revision = "0008"
down_revision = "0007"

CORPUS = """
ALTER TABLE corpus
    ADD baseline integer NOT NULL DEFAULT 1,   -- the series at which the last complete baseline begins
    ADD kept_from integer NOT NULL DEFAULT 0;  -- the first part as of which `article_history` is whole
UPDATE corpus SET kept_from = parts,
    baseline = coalesce((SELECT max(digest::int) FROM files WHERE kind = 'baseline' AND loaded_at IS NOT NULL), 1);

ALTER TABLE citations
    ADD revised date,                             -- by NLM, as the record says
    ADD fidelity smallint NOT NULL DEFAULT 0,     -- of its file's format
    ADD retired boolean NOT NULL DEFAULT false,   -- the last complete baseline lacks it
    ADD listed integer DEFAULT 0,  -- the last series of NLM's other files that had it; null if no other file had
    ALTER automated DROP NOT NULL;                -- null where the format does not say
ALTER TABLE citations ALTER listed DROP DEFAULT;
CREATE INDEX citations_by_series ON citations (series) WHERE mod(series, 2) = 0;
CREATE INDEX citations_retired ON citations (pmid) WHERE retired;
-- Only files that name their headings have MeSH in their digest. Of those, only XML from before 2015 names the indexer.
UPDATE citations SET automated = NULL
    WHERE revision >> 32 IN (SELECT id FROM files WHERE kind = 'medline' AND digest ~ ' [0-9a-f]{32}$')
      AND coalesce(completed >= '2022-04-01', year >= 2022);

-- Records that others have displaced. Runs that began earlier still read them, and a mended file brings them back.
CREATE TABLE former (
    LIKE citations,
    until integer NOT NULL,        -- the part that displaced it
    displaced_by integer NOT NULL  -- a file
);
CREATE INDEX former_by_article ON former (pmid);
CREATE INDEX former_by_end ON former (until);
CREATE INDEX former_by_part ON former (part) WHERE live;
CREATE INDEX former_by_heading ON former USING gin (headings) WITH (fastupdate = off) WHERE live;
-- The corpus as of part N is the rows with `part <= N AND until > N`.
-- With a condition inside the union, the planner could not look its rows up by an index in a join.
CREATE VIEW article_history AS
    SELECT pmid, part, until, digest, title, abstract, headings, journal, year, completed, automated, keywords
    FROM (SELECT *, 2147483647 AS until, 0 AS displaced_by FROM citations UNION ALL SELECT * FROM former) records
    WHERE live AND NOT retired;

ALTER TABLE revisions ADD retired boolean NOT NULL DEFAULT false;  -- this change took the article out of the corpus
CREATE INDEX revisions_retired ON revisions (pmid) WHERE retired;

DROP TABLE heading_counts;
DELETE FROM analyses WHERE starts_with(signature, 'heading counts ');
CREATE TABLE heading_counts (
    through integer PRIMARY KEY,
    counts jsonb NOT NULL  -- heading -> [its articles as of that part, those that have come or gone until then]
);
"""

RUNS = """
ALTER TABLE runs
    ADD last_part integer GENERATED ALWAYS AS ((facts#>>'{matching,through}')::int) STORED,  -- that it sees
    ADD closed boolean NOT NULL DEFAULT false,  -- its pools are complete, so later runs can go on from them
    ADD held_since timestamptz;                 -- while nobody has dealt with its hold or its rollback
UPDATE runs SET held_since = coalesce(finished_at, now()) WHERE state = 'held' AND version IS NOT NULL
    AND id > coalesce((SELECT max(id) FROM runs WHERE whole AND published_at IS NOT NULL), 0);
ALTER TABLE pools DROP through, ADD host_changes integer NOT NULL DEFAULT 0;  -- as counted when it was opened
ALTER TABLE run_pools ADD hits jsonb;  -- heading -> CO's hits, where those decide which descendants are candidates

-- What a rollback must not uncover, since its labels are gone.
CREATE TABLE pruned_publications (
    concept_ui text COLLATE "C" PRIMARY KEY,  -- empty for a run on all concepts
    published_at timestamptz NOT NULL         -- the last
);
"""

GIVEN = """
    SELECT r.run_id, r.pool_id, r.concept_ui, n.pmid, n.source, n.score, n.reason
    FROM {runs} JOIN annotations n ON n.pool_id = r.pool_id AND n.part <= r.through
    WHERE r.purpose = 'publish'
      AND NOT EXISTS (SELECT FROM revisions v WHERE v.pmid = n.pmid AND v.part > n.part AND v.part <= r.through)"""
# NLM's deletions count at once. What a baseline lacks is gone only for the runs that have seen that baseline.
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
                      AND NOT EXISTS (SELECT FROM articles a WHERE a.pmid = d.pmid))
      AND NOT EXISTS (SELECT FROM revisions v JOIN runs u ON v.part <= u.last_part
                      WHERE v.pmid = l.pmid AND u.id = l.run_id AND v.retired
                        AND NOT EXISTS (SELECT FROM revisions w
                                        WHERE w.pmid = v.pmid AND w.part > v.part AND w.part <= u.last_part))"""
VIEWS = f"""
CREATE OR REPLACE VIEW run_labels AS {REVIEWED.format(runs="run_pools r")};
CREATE OR REPLACE VIEW labels AS {REVIEWED.format(runs="run_pools r JOIN published USING (concept_ui, run_id)")};
"""


def upgrade() -> None:
    for statements in (CORPUS, RUNS, VIEWS):
        op.get_bind().exec_driver_sql(statements)
