-- The records that have left and are remembered, as a JSON list for each name.
CREATE TABLE idemlink_departed (
    source TEXT NOT NULL,
    record_id TEXT NOT NULL,
    versions TEXT NOT NULL,
    PRIMARY KEY (source, record_id)
) WITHOUT ROWID;

-- The keyed digests of each forgotten record, as JSON. They replace the names in idemlink_forgotten.
CREATE TABLE idemlink_erasure (
    number INTEGER PRIMARY KEY,
    time TEXT NOT NULL,
    digests TEXT NOT NULL
);

-- The design of each audit, as JSON. Its labels are in idemlink_decisions.
CREATE TABLE idemlink_audits (
    number INTEGER PRIMARY KEY,
    entity TEXT NOT NULL,
    run INTEGER NOT NULL,
    design TEXT NOT NULL
);

-- `content_digest` covers the cells of an ID's row that count for `changed_run`, and `digest` the rest.
-- Format 1 did not note when a row changed, so its rows count as changed by its last run.
ALTER TABLE idemlink_id_base ADD COLUMN content_digest INTEGER;
ALTER TABLE idemlink_id_base ADD COLUMN changed_run INTEGER;
UPDATE idemlink_id_base SET changed_run = (SELECT max(run) FROM idemlink_runs);
ALTER TABLE idemlink_id_recent ADD COLUMN content_digest INTEGER;
ALTER TABLE idemlink_id_recent ADD COLUMN changed_run INTEGER;
UPDATE idemlink_id_recent SET changed_run = (SELECT max(run) FROM idemlink_runs);

-- These indexes leave out run 1, so that they cost a first run nothing. A query reaches them by `<> 1`.
CREATE INDEX idemlink_id_base_changed ON idemlink_id_base (entity, changed_run) WHERE changed_run <> 1;
CREATE INDEX idemlink_id_base_created ON idemlink_id_base (created_run) WHERE created_run <> 1;
CREATE INDEX idemlink_id_recent_changed ON idemlink_id_recent (entity, changed_run) WHERE changed_run <> 1;
CREATE INDEX idemlink_id_recent_created ON idemlink_id_recent (created_run) WHERE created_run <> 1;
