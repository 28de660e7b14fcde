-- Written from the migrations by `python -m tests.schema`. They have the comments.

CREATE TABLE alembic_version (
    version_num character varying(32) NOT NULL
);

CREATE TABLE analysed (
    analysis_id integer NOT NULL,
    part integer NOT NULL
);

CREATE TABLE analyses (
    id integer NOT NULL,
    signature text NOT NULL,
    through integer DEFAULT 0 NOT NULL
);

CREATE SEQUENCE analyses_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

ALTER SEQUENCE analyses_id_seq OWNED BY analyses.id;

CREATE TABLE annotations (
    pool_id bigint NOT NULL,
    pmid integer NOT NULL,
    part integer NOT NULL,
    score real,
    source text NOT NULL,
    reason text NOT NULL
);

CREATE TABLE citations (
    revision bigint NOT NULL,
    digest bigint GENERATED ALWAYS AS (hashtextextended(((title || ' '::text) || abstract), (0)::bigint)) STORED NOT NULL,
    pmid integer NOT NULL,
    series integer NOT NULL,
    part integer NOT NULL,
    completed date,
    version smallint NOT NULL,
    year smallint,
    deleted boolean NOT NULL,
    live boolean NOT NULL,
    automated boolean,
    journal text NOT NULL,
    headings text[] NOT NULL COLLATE pg_catalog."C",
    title text NOT NULL,
    abstract text NOT NULL,
    keywords text[] DEFAULT '{}'::text[] NOT NULL,
    revised date,
    fidelity smallint DEFAULT 0 NOT NULL,
    retired boolean DEFAULT false NOT NULL,
    listed integer
)
WITH (toast_tuple_target='8160');

CREATE TABLE former (
    revision bigint NOT NULL,
    digest bigint NOT NULL,
    pmid integer NOT NULL,
    series integer NOT NULL,
    part integer NOT NULL,
    completed date,
    version smallint NOT NULL,
    year smallint,
    deleted boolean NOT NULL,
    live boolean NOT NULL,
    automated boolean,
    journal text NOT NULL,
    headings text[] NOT NULL COLLATE pg_catalog."C",
    title text NOT NULL,
    abstract text NOT NULL,
    keywords text[] NOT NULL,
    revised date,
    fidelity smallint NOT NULL,
    retired boolean NOT NULL,
    listed integer,
    until integer NOT NULL,
    displaced_by integer NOT NULL
);

CREATE VIEW article_history AS
 SELECT pmid,
    part,
    until,
    digest,
    title,
    abstract,
    headings,
    journal,
    year,
    completed,
    automated,
    keywords
   FROM ( SELECT citations.revision,
            citations.digest,
            citations.pmid,
            citations.series,
            citations.part,
            citations.completed,
            citations.version,
            citations.year,
            citations.deleted,
            citations.live,
            citations.automated,
            citations.journal,
            citations.headings,
            citations.title,
            citations.abstract,
            citations.keywords,
            citations.revised,
            citations.fidelity,
            citations.retired,
            citations.listed,
            2147483647 AS until,
            0 AS displaced_by
           FROM citations
        UNION ALL
         SELECT former.revision,
            former.digest,
            former.pmid,
            former.series,
            former.part,
            former.completed,
            former.version,
            former.year,
            former.deleted,
            former.live,
            former.automated,
            former.journal,
            former.headings,
            former.title,
            former.abstract,
            former.keywords,
            former.revised,
            former.fidelity,
            former.retired,
            former.listed,
            former.until,
            former.displaced_by
           FROM former) records
  WHERE (live AND (NOT retired));

CREATE VIEW articles AS
 SELECT pmid,
    version,
    part,
    digest,
    title,
    abstract,
    headings,
    journal,
    year,
    completed,
    automated,
    keywords
   FROM citations
  WHERE live;

CREATE TABLE concept_cuis (
    file_id integer NOT NULL,
    concept_ui text NOT NULL COLLATE pg_catalog."C",
    cui integer NOT NULL
);

CREATE TABLE concepts (
    vocabulary_id integer NOT NULL,
    ui text NOT NULL COLLATE pg_catalog."C",
    descriptor_ui text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL,
    preferred boolean NOT NULL,
    relation text,
    scope_note text NOT NULL,
    terms jsonb NOT NULL
);

CREATE TABLE corpus (
    parts integer NOT NULL,
    baseline integer DEFAULT 1 NOT NULL,
    kept_from integer DEFAULT 0 NOT NULL
);

CREATE TABLE dataset_labels (
    dataset_id integer NOT NULL,
    concept_ui text NOT NULL COLLATE pg_catalog."C",
    role text NOT NULL,
    label jsonb NOT NULL,
    arrays bytea,
    passes smallint DEFAULT 0 NOT NULL
);
ALTER TABLE ONLY dataset_labels ALTER COLUMN arrays SET STORAGE EXTERNAL;

CREATE TABLE datasets (
    id integer NOT NULL,
    fingerprint text NOT NULL,
    summary jsonb NOT NULL,
    vectors text,
    first_pass text,
    second_pass text
);

CREATE SEQUENCE datasets_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

ALTER SEQUENCE datasets_id_seq OWNED BY datasets.id;

CREATE TABLE default_model (
    name text NOT NULL
);

CREATE TABLE descriptors (
    vocabulary_id integer NOT NULL,
    ui text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL,
    tree_numbers text[] NOT NULL,
    established smallint,
    previous_indexing text[]
);

CREATE TABLE downloads (
    url text NOT NULL,
    stamp text NOT NULL,
    file_id integer NOT NULL
);

CREATE TABLE evaluations (
    run_id integer NOT NULL,
    result jsonb NOT NULL
);

CREATE TABLE files (
    id integer NOT NULL,
    kind text NOT NULL,
    name text NOT NULL,
    digest text NOT NULL,
    counts jsonb DEFAULT '{}'::jsonb NOT NULL,
    resume_at bigint DEFAULT 0 NOT NULL,
    loaded_at timestamp with time zone,
    md5 text,
    stamp text,
    same_as integer
);

CREATE SEQUENCE files_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

ALTER SEQUENCE files_id_seq OWNED BY files.id;

CREATE TABLE folders (
    key text NOT NULL,
    name text NOT NULL,
    part integer NOT NULL,
    data bytea NOT NULL,
    wanted_at timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE ONLY folders ALTER COLUMN data SET STORAGE EXTERNAL;

CREATE TABLE revisions (
    pmid integer NOT NULL,
    part integer NOT NULL,
    retired boolean DEFAULT false NOT NULL
);

CREATE TABLE run_pools (
    pool_id bigint NOT NULL,
    run_id integer NOT NULL,
    since integer NOT NULL,
    through integer NOT NULL,
    host_articles integer NOT NULL,
    candidates integer DEFAULT 0 NOT NULL,
    weak integer DEFAULT 0 NOT NULL,
    relabels integer DEFAULT 0 NOT NULL,
    purpose text NOT NULL,
    concept_ui text NOT NULL COLLATE pg_catalog."C",
    hits jsonb,
    from_text integer DEFAULT 0 NOT NULL,
    CONSTRAINT run_pools_purpose_check CHECK ((purpose = ANY (ARRAY['publish'::text, 'test'::text])))
);

CREATE VIEW given_labels AS
 SELECT r.run_id,
    r.pool_id,
    r.concept_ui,
    n.pmid,
    n.source,
    n.score,
    n.reason
   FROM (run_pools r
     JOIN annotations n ON (((n.pool_id = r.pool_id) AND (n.part <= r.through))))
  WHERE ((r.purpose = 'publish'::text) AND (NOT (EXISTS ( SELECT
           FROM revisions v
          WHERE ((v.pmid = n.pmid) AND (v.part > n.part) AND (v.part <= r.through))))));

CREATE TABLE heading_counts (
    through integer NOT NULL,
    counts jsonb NOT NULL
);

CREATE TABLE items (
    id bigint NOT NULL,
    run_id integer NOT NULL,
    kind text NOT NULL,
    key text NOT NULL,
    queue text NOT NULL,
    payload jsonb NOT NULL,
    state text DEFAULT 'pending'::text NOT NULL,
    attempts smallint DEFAULT 0 NOT NULL,
    lease integer DEFAULT 0 NOT NULL,
    lease_until timestamp with time zone,
    holder integer,
    progress real DEFAULT 0 NOT NULL,
    note text DEFAULT ''::text NOT NULL,
    result jsonb,
    error text,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    sent_at timestamp with time zone,
    started_at timestamp with time zone,
    finished_at timestamp with time zone,
    hung_at timestamp with time zone,
    CONSTRAINT items_state_check CHECK ((state = ANY (ARRAY['pending'::text, 'running'::text, 'done'::text, 'failed'::text, 'cancelled'::text])))
);
ALTER TABLE ONLY items ALTER COLUMN payload SET STORAGE EXTERNAL;

CREATE SEQUENCE items_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

ALTER SEQUENCE items_id_seq OWNED BY items.id;

CREATE TABLE pools (
    id bigint NOT NULL,
    method text NOT NULL,
    concept_ui text NOT NULL COLLATE pg_catalog."C",
    concept text GENERATED ALWAYS AS (((target -> 'label'::text) ->> 'name'::text)) STORED NOT NULL,
    descriptor_ui text GENERATED ALWAYS AS (hosts[1]) STORED NOT NULL,
    descriptor text GENERATED ALWAYS AS (((target -> 'label'::text) ->> 'host_name'::text)) STORED NOT NULL,
    hosts text[] NOT NULL,
    gold text,
    mesh_year smallint NOT NULL,
    model text,
    sizes integer[] NOT NULL,
    target jsonb NOT NULL,
    headings text[] COLLATE pg_catalog."C",
    sample integer[],
    profile bytea,
    host_changes integer DEFAULT 0 NOT NULL,
    tailoring text DEFAULT ''::text NOT NULL
);
ALTER TABLE ONLY pools ALTER COLUMN profile SET STORAGE EXTERNAL;

CREATE TABLE published (
    concept_ui text NOT NULL COLLATE pg_catalog."C",
    run_id integer NOT NULL
);

CREATE TABLE reviews (
    concept_ui text NOT NULL COLLATE pg_catalog."C",
    pmid integer NOT NULL,
    accepted boolean NOT NULL,
    reviewed_at timestamp with time zone DEFAULT now() NOT NULL
);

CREATE TABLE runs (
    id integer NOT NULL,
    kind text NOT NULL,
    key text NOT NULL,
    request jsonb NOT NULL,
    facts jsonb DEFAULT '{}'::jsonb NOT NULL,
    state text DEFAULT 'running'::text NOT NULL,
    error text,
    version text,
    file_ids integer[] DEFAULT '{}'::integer[] NOT NULL,
    whole boolean,
    started_at timestamp with time zone DEFAULT now() NOT NULL,
    finished_at timestamp with time zone,
    published_at timestamp with time zone,
    steps text[] NOT NULL,
    step text,
    last_part integer GENERATED ALWAYS AS (((facts #>> '{matching,through}'::text[]))::integer) STORED,
    closed boolean DEFAULT false NOT NULL,
    held_since timestamp with time zone,
    CONSTRAINT runs_check CHECK ((step = ANY (steps))),
    CONSTRAINT runs_state_check CHECK ((state = ANY (ARRAY['running'::text, 'done'::text, 'held'::text, 'failed'::text, 'cancelled'::text])))
);

CREATE VIEW labels AS
 SELECT l.concept_ui,
    l.pmid,
    l.source,
    l.score,
    p.concept,
    p.descriptor_ui,
    l.reason,
    l.run_id,
    p.mesh_year,
    p.model
   FROM (( SELECT g.run_id,
            g.pool_id,
            g.concept_ui,
            g.pmid,
            g.source,
            g.score,
            g.reason
           FROM ( SELECT r.run_id,
                    r.pool_id,
                    r.concept_ui,
                    n.pmid,
                    n.source,
                    n.score,
                    n.reason
                   FROM ((run_pools r
                     JOIN published USING (concept_ui, run_id))
                     JOIN annotations n ON (((n.pool_id = r.pool_id) AND (n.part <= r.through))))
                  WHERE ((r.purpose = 'publish'::text) AND (NOT (EXISTS ( SELECT
                           FROM revisions v
                          WHERE ((v.pmid = n.pmid) AND (v.part > n.part) AND (v.part <= r.through))))))) g
          WHERE (NOT (EXISTS ( SELECT
                   FROM reviews w
                  WHERE ((w.concept_ui = g.concept_ui) AND (w.pmid = g.pmid)))))
        UNION ALL
         SELECT r.run_id,
            r.pool_id,
            r.concept_ui,
            w.pmid,
            'review'::text,
            1,
            'accepted in review'::text
           FROM ((run_pools r
             JOIN published USING (concept_ui, run_id))
             JOIN reviews w ON ((w.concept_ui = r.concept_ui)))
          WHERE ((r.purpose = 'publish'::text) AND w.accepted)) l
     JOIN pools p ON ((p.id = l.pool_id)))
  WHERE ((NOT (EXISTS ( SELECT
           FROM citations d
          WHERE ((d.pmid = l.pmid) AND d.deleted AND (NOT (EXISTS ( SELECT
                   FROM articles a
                  WHERE (a.pmid = d.pmid)))))))) AND (NOT (EXISTS ( SELECT
           FROM (revisions v
             JOIN runs u ON ((v.part <= u.last_part)))
          WHERE ((v.pmid = l.pmid) AND (u.id = l.run_id) AND v.retired AND (NOT (EXISTS ( SELECT
                   FROM revisions w
                  WHERE ((w.pmid = v.pmid) AND (w.part > v.part) AND (w.part <= u.last_part))))))))));

CREATE TABLE leads (
    analysis_id integer NOT NULL,
    pmid integer NOT NULL,
    part integer NOT NULL,
    score real,
    concept_ui text NOT NULL COLLATE pg_catalog."C",
    reason text
);

CREATE TABLE mentioned_cuis (
    file_id integer NOT NULL,
    cui integer NOT NULL
);

CREATE TABLE mentions (
    file_id integer NOT NULL,
    pmid integer NOT NULL,
    cuis integer[] NOT NULL
);

CREATE TABLE models (
    id integer NOT NULL,
    name text NOT NULL,
    fingerprint text NOT NULL,
    folder text,
    card jsonb NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    origin text NOT NULL,
    CONSTRAINT models_origin_check CHECK ((origin = ANY (ARRAY['trial'::text, 'run'::text, 'user'::text])))
);

CREATE SEQUENCE models_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

ALTER SEQUENCE models_id_seq OWNED BY models.id;

CREATE TABLE occurrences (
    analysis_id integer NOT NULL,
    pmid integer NOT NULL,
    part integer NOT NULL,
    concept_ui text NOT NULL COLLATE pg_catalog."C",
    reason text NOT NULL
);

CREATE TABLE outcomes (
    pool_id bigint NOT NULL,
    probability double precision NOT NULL,
    pmid integer NOT NULL,
    part integer NOT NULL,
    gold boolean NOT NULL,
    bases text[] NOT NULL
);

CREATE SEQUENCE own_concept_numbers
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

CREATE TABLE own_concepts (
    ui text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL,
    host_concept_ui text COLLATE pg_catalog."C",
    terms text[] NOT NULL,
    not_terms text[] NOT NULL,
    examples integer[] NOT NULL,
    removed boolean DEFAULT false NOT NULL
);

CREATE TABLE polls (
    source text NOT NULL,
    every_seconds real NOT NULL,
    polled_at timestamp with time zone NOT NULL,
    succeeded_at timestamp with time zone,
    error text,
    missing_files integer DEFAULT 0 NOT NULL
);

CREATE SEQUENCE pools_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

ALTER SEQUENCE pools_id_seq OWNED BY pools.id;

CREATE TABLE predictions (
    file_id integer NOT NULL,
    pmid integer NOT NULL,
    score real,
    concept_ui text NOT NULL COLLATE pg_catalog."C"
);

CREATE TABLE pruned_publications (
    concept_ui text NOT NULL COLLATE pg_catalog."C",
    published_at timestamp with time zone NOT NULL
);

CREATE TABLE questions (
    pool_id bigint NOT NULL,
    digest bigint NOT NULL,
    run_id integer NOT NULL,
    pmid integer NOT NULL,
    part integer NOT NULL,
    screened real NOT NULL,
    hit text
);

CREATE TABLE retrobm_documents (
    file_id integer NOT NULL,
    pmid integer NOT NULL,
    weak_labels text[] COLLATE pg_catalog."C"
);

CREATE TABLE review_samples (
    concept_ui text NOT NULL COLLATE pg_catalog."C",
    seed text NOT NULL,
    source text NOT NULL,
    last_place text NOT NULL COLLATE pg_catalog."C"
);

CREATE VIEW run_labels AS
 SELECT l.concept_ui,
    l.pmid,
    l.source,
    l.score,
    p.concept,
    p.descriptor_ui,
    l.reason,
    l.run_id,
    p.mesh_year,
    p.model
   FROM (( SELECT g.run_id,
            g.pool_id,
            g.concept_ui,
            g.pmid,
            g.source,
            g.score,
            g.reason
           FROM ( SELECT r.run_id,
                    r.pool_id,
                    r.concept_ui,
                    n.pmid,
                    n.source,
                    n.score,
                    n.reason
                   FROM (run_pools r
                     JOIN annotations n ON (((n.pool_id = r.pool_id) AND (n.part <= r.through))))
                  WHERE ((r.purpose = 'publish'::text) AND (NOT (EXISTS ( SELECT
                           FROM revisions v
                          WHERE ((v.pmid = n.pmid) AND (v.part > n.part) AND (v.part <= r.through))))))) g
          WHERE (NOT (EXISTS ( SELECT
                   FROM reviews w
                  WHERE ((w.concept_ui = g.concept_ui) AND (w.pmid = g.pmid)))))
        UNION ALL
         SELECT r.run_id,
            r.pool_id,
            r.concept_ui,
            w.pmid,
            'review'::text,
            1,
            'accepted in review'::text
           FROM (run_pools r
             JOIN reviews w ON ((w.concept_ui = r.concept_ui)))
          WHERE ((r.purpose = 'publish'::text) AND w.accepted)) l
     JOIN pools p ON ((p.id = l.pool_id)))
  WHERE ((NOT (EXISTS ( SELECT
           FROM citations d
          WHERE ((d.pmid = l.pmid) AND d.deleted AND (NOT (EXISTS ( SELECT
                   FROM articles a
                  WHERE (a.pmid = d.pmid)))))))) AND (NOT (EXISTS ( SELECT
           FROM (revisions v
             JOIN runs u ON ((v.part <= u.last_part)))
          WHERE ((v.pmid = l.pmid) AND (u.id = l.run_id) AND v.retired AND (NOT (EXISTS ( SELECT
                   FROM revisions w
                  WHERE ((w.pmid = v.pmid) AND (w.part > v.part) AND (w.part <= u.last_part))))))))));

CREATE SEQUENCE runs_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

ALTER SEQUENCE runs_id_seq OWNED BY runs.id;

CREATE TABLE scores (
    label_digest bigint NOT NULL,
    digest bigint NOT NULL,
    analysis_id integer NOT NULL,
    pmid integer NOT NULL,
    logit real NOT NULL
);

CREATE TABLE sentences (
    id bigint NOT NULL,
    file_id integer NOT NULL,
    pmid integer NOT NULL
);

CREATE TABLE skipped_files (
    number integer NOT NULL,
    skipped_at timestamp with time zone DEFAULT now() NOT NULL
);

CREATE TABLE trained (
    fingerprint text NOT NULL,
    folder text NOT NULL,
    summary jsonb NOT NULL
);

CREATE TABLE vocabularies (
    id integer NOT NULL,
    year smallint NOT NULL,
    given integer NOT NULL,
    withdrawn boolean DEFAULT false NOT NULL
);

CREATE TABLE workers (
    name text NOT NULL,
    queues text[] NOT NULL,
    alive_until timestamp with time zone NOT NULL
);

ALTER TABLE ONLY analyses ALTER COLUMN id SET DEFAULT nextval('analyses_id_seq'::regclass);

ALTER TABLE ONLY datasets ALTER COLUMN id SET DEFAULT nextval('datasets_id_seq'::regclass);

ALTER TABLE ONLY files ALTER COLUMN id SET DEFAULT nextval('files_id_seq'::regclass);

ALTER TABLE ONLY items ALTER COLUMN id SET DEFAULT nextval('items_id_seq'::regclass);

ALTER TABLE ONLY models ALTER COLUMN id SET DEFAULT nextval('models_id_seq'::regclass);

ALTER TABLE ONLY pools ALTER COLUMN id SET DEFAULT nextval('pools_id_seq'::regclass);

ALTER TABLE ONLY runs ALTER COLUMN id SET DEFAULT nextval('runs_id_seq'::regclass);

ALTER TABLE ONLY alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);

ALTER TABLE ONLY analysed
    ADD CONSTRAINT analysed_pkey PRIMARY KEY (analysis_id, part);

ALTER TABLE ONLY analyses
    ADD CONSTRAINT analyses_pkey PRIMARY KEY (id);

ALTER TABLE ONLY analyses
    ADD CONSTRAINT analyses_signature_key UNIQUE (signature);

ALTER TABLE ONLY annotations
    ADD CONSTRAINT annotations_pkey PRIMARY KEY (pool_id, pmid, part);

ALTER TABLE annotations
    ADD CONSTRAINT annotations_source_check CHECK ((source = ANY (ARRAY['co'::text, 'alo3'::text, 'dbm'::text, 'imported'::text, 'relabel'::text, 'text'::text, 'example'::text]))) NOT VALID;

ALTER TABLE ONLY citations
    ADD CONSTRAINT citations_pkey PRIMARY KEY (pmid, version);

ALTER TABLE ONLY concept_cuis
    ADD CONSTRAINT concept_cuis_pkey PRIMARY KEY (file_id, concept_ui, cui);

ALTER TABLE ONLY concepts
    ADD CONSTRAINT concepts_pkey PRIMARY KEY (vocabulary_id, ui);

ALTER TABLE ONLY dataset_labels
    ADD CONSTRAINT dataset_labels_pkey PRIMARY KEY (dataset_id, concept_ui);

ALTER TABLE ONLY datasets
    ADD CONSTRAINT datasets_fingerprint_key UNIQUE (fingerprint);

ALTER TABLE ONLY datasets
    ADD CONSTRAINT datasets_pkey PRIMARY KEY (id);

ALTER TABLE ONLY descriptors
    ADD CONSTRAINT descriptors_pkey PRIMARY KEY (vocabulary_id, ui);

ALTER TABLE ONLY downloads
    ADD CONSTRAINT downloads_pkey PRIMARY KEY (url, stamp);

ALTER TABLE ONLY evaluations
    ADD CONSTRAINT evaluations_pkey PRIMARY KEY (run_id);

ALTER TABLE ONLY files
    ADD CONSTRAINT files_kind_digest_key UNIQUE (kind, digest);

ALTER TABLE ONLY files
    ADD CONSTRAINT files_pkey PRIMARY KEY (id);

ALTER TABLE ONLY folders
    ADD CONSTRAINT folders_pkey PRIMARY KEY (key, name, part);

ALTER TABLE ONLY heading_counts
    ADD CONSTRAINT heading_counts_pkey PRIMARY KEY (through);

ALTER TABLE ONLY items
    ADD CONSTRAINT items_pkey PRIMARY KEY (id);

ALTER TABLE ONLY items
    ADD CONSTRAINT items_run_id_kind_key_key UNIQUE (run_id, kind, key);

ALTER TABLE ONLY leads
    ADD CONSTRAINT leads_pkey PRIMARY KEY (analysis_id, concept_ui, pmid, part);

ALTER TABLE ONLY mentioned_cuis
    ADD CONSTRAINT mentioned_cuis_pkey PRIMARY KEY (file_id, cui);

ALTER TABLE ONLY mentions
    ADD CONSTRAINT mentions_pkey PRIMARY KEY (file_id, pmid);

ALTER TABLE ONLY models
    ADD CONSTRAINT models_name_key UNIQUE (name);

ALTER TABLE ONLY models
    ADD CONSTRAINT models_pkey PRIMARY KEY (id);

ALTER TABLE ONLY occurrences
    ADD CONSTRAINT occurrences_pkey PRIMARY KEY (analysis_id, concept_ui, pmid, part);

ALTER TABLE ONLY outcomes
    ADD CONSTRAINT outcomes_pkey PRIMARY KEY (pool_id, pmid, part);

ALTER TABLE ONLY own_concepts
    ADD CONSTRAINT own_concepts_pkey PRIMARY KEY (ui);

ALTER TABLE ONLY polls
    ADD CONSTRAINT polls_pkey PRIMARY KEY (source);

ALTER TABLE ONLY pools
    ADD CONSTRAINT pools_pkey PRIMARY KEY (id);

ALTER TABLE ONLY predictions
    ADD CONSTRAINT predictions_pkey PRIMARY KEY (concept_ui, file_id, pmid);

ALTER TABLE ONLY pruned_publications
    ADD CONSTRAINT pruned_publications_pkey PRIMARY KEY (concept_ui);

ALTER TABLE ONLY published
    ADD CONSTRAINT published_pkey PRIMARY KEY (concept_ui);

ALTER TABLE ONLY questions
    ADD CONSTRAINT questions_pkey PRIMARY KEY (run_id, pmid, pool_id);

ALTER TABLE ONLY retrobm_documents
    ADD CONSTRAINT retrobm_documents_pkey PRIMARY KEY (file_id, pmid);

ALTER TABLE ONLY review_samples
    ADD CONSTRAINT review_samples_pkey PRIMARY KEY (concept_ui, seed, source);

ALTER TABLE ONLY reviews
    ADD CONSTRAINT reviews_pkey PRIMARY KEY (concept_ui, pmid);

ALTER TABLE ONLY revisions
    ADD CONSTRAINT revisions_pkey PRIMARY KEY (pmid, part);

ALTER TABLE ONLY run_pools
    ADD CONSTRAINT run_pools_pkey PRIMARY KEY (run_id, pool_id);

ALTER TABLE ONLY runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);

ALTER TABLE ONLY runs
    ADD CONSTRAINT runs_version_key UNIQUE (version);

ALTER TABLE ONLY scores
    ADD CONSTRAINT scores_pkey PRIMARY KEY (analysis_id, pmid, label_digest);

ALTER TABLE ONLY sentences
    ADD CONSTRAINT sentences_pkey PRIMARY KEY (file_id, id);

ALTER TABLE ONLY skipped_files
    ADD CONSTRAINT skipped_files_pkey PRIMARY KEY (number);

ALTER TABLE ONLY trained
    ADD CONSTRAINT trained_pkey PRIMARY KEY (fingerprint);

ALTER TABLE ONLY vocabularies
    ADD CONSTRAINT vocabularies_pkey PRIMARY KEY (id);

ALTER TABLE ONLY workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (name);

CREATE INDEX annotations_by_article ON annotations USING btree (pmid);

CREATE INDEX citations_by_heading ON citations USING gin (headings) WHERE live;

CREATE INDEX citations_by_part ON citations USING btree (part) WHERE live;

CREATE INDEX citations_by_series ON citations USING btree (series) WHERE (mod(series, 2) = 0);

CREATE INDEX citations_deleted ON citations USING btree (pmid) WHERE deleted;

CREATE INDEX citations_retired ON citations USING btree (pmid) WHERE retired;

CREATE INDEX citations_with_versions ON citations USING btree (pmid) WHERE (version <> 1);

CREATE UNIQUE INDEX default_model_once ON default_model USING btree ((true));

CREATE INDEX former_by_article ON former USING btree (pmid);

CREATE INDEX former_by_end ON former USING btree (until);

CREATE INDEX former_by_heading ON former USING gin (headings) WITH (fastupdate=off) WHERE live;

CREATE INDEX former_by_part ON former USING btree (part) WHERE live;

CREATE INDEX items_hung ON items USING btree (hung_at) WHERE (hung_at IS NOT NULL);

CREATE INDEX items_open ON items USING btree (run_id, id) WHERE (state = ANY (ARRAY['pending'::text, 'running'::text]));

CREATE INDEX items_running ON items USING btree (id) WHERE (state = 'running'::text);

CREATE INDEX items_unsent ON items USING btree (id) WHERE ((state = 'pending'::text) AND (sent_at IS NULL));

CREATE INDEX leads_by_part ON leads USING btree (analysis_id, part);

CREATE INDEX pools_by_method ON pools USING btree (method);

CREATE INDEX reviews_by_article ON reviews USING btree (pmid);

CREATE INDEX revisions_retired ON revisions USING btree (pmid) WHERE retired;

CREATE INDEX run_pools_by_concept ON run_pools USING btree (concept_ui, run_id);

CREATE INDEX run_pools_by_pool ON run_pools USING btree (pool_id);

CREATE UNIQUE INDEX runs_running_once ON runs USING btree (key) WHERE (state = 'running'::text);

ALTER TABLE ONLY analysed
    ADD CONSTRAINT analysed_analysis_id_fkey FOREIGN KEY (analysis_id) REFERENCES analyses(id) ON DELETE CASCADE;

ALTER TABLE ONLY concepts
    ADD CONSTRAINT concepts_vocabulary_id_fkey FOREIGN KEY (vocabulary_id) REFERENCES vocabularies(id) ON DELETE CASCADE;

ALTER TABLE ONLY dataset_labels
    ADD CONSTRAINT dataset_labels_dataset_id_fkey FOREIGN KEY (dataset_id) REFERENCES datasets(id) ON DELETE CASCADE;

ALTER TABLE ONLY descriptors
    ADD CONSTRAINT descriptors_vocabulary_id_fkey FOREIGN KEY (vocabulary_id) REFERENCES vocabularies(id) ON DELETE CASCADE;

ALTER TABLE ONLY downloads
    ADD CONSTRAINT downloads_file_id_fkey FOREIGN KEY (file_id) REFERENCES files(id) ON DELETE CASCADE;

ALTER TABLE ONLY evaluations
    ADD CONSTRAINT evaluations_run_id_fkey FOREIGN KEY (run_id) REFERENCES runs(id) ON DELETE CASCADE;

ALTER TABLE ONLY files
    ADD CONSTRAINT files_same_as_fkey FOREIGN KEY (same_as) REFERENCES files(id) ON DELETE CASCADE;

ALTER TABLE ONLY items
    ADD CONSTRAINT items_run_id_fkey FOREIGN KEY (run_id) REFERENCES runs(id) ON DELETE CASCADE;

ALTER TABLE ONLY published
    ADD CONSTRAINT published_run_id_fkey FOREIGN KEY (run_id) REFERENCES runs(id);

ALTER TABLE ONLY run_pools
    ADD CONSTRAINT run_pools_run_id_fkey FOREIGN KEY (run_id) REFERENCES runs(id) ON DELETE CASCADE;

ALTER TABLE ONLY vocabularies
    ADD CONSTRAINT vocabularies_id_fkey FOREIGN KEY (id) REFERENCES files(id);
