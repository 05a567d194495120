-- The records that have left and are remembered, as a JSON list for each name.
CREATE TABLE idemlink_departed (
    source TEXT COLLATE "C" NOT NULL,
    record_id TEXT COLLATE "C" NOT NULL,
    versions TEXT NOT NULL,
    PRIMARY KEY (source, record_id)
);

-- For each record that was updated between runs, digests of what its file gave before, as JSON.
CREATE TABLE idemlink_file_rows (
    source TEXT COLLATE "C" NOT NULL,
    record_id TEXT COLLATE "C" NOT NULL,
    digests TEXT NOT NULL,
    PRIMARY KEY (source, record_id)
);

-- A cache by which an update finds the records that it concerns. Deleting its rows changes no result.
CREATE TABLE idemlink_index (
    page BIGINT PRIMARY KEY,
    bytes BYTEA NOT NULL
);

-- The caches are mostly hashes, and compressing them would take a tenth of the server's time.
ALTER TABLE idemlink_index ALTER bytes SET STORAGE EXTERNAL;
ALTER TABLE idemlink_outline ALTER bytes SET STORAGE EXTERNAL;

-- The keyed digests of each forgotten record, as JSON. They replace the names in idemlink_forgotten.
CREATE TABLE idemlink_erasure (
    number BIGINT PRIMARY KEY,
    time TEXT NOT NULL,
    digests TEXT NOT NULL
);

-- The design of each audit, as JSON. Its labels are in idemlink_decisions.
CREATE TABLE idemlink_audits (
    number BIGINT PRIMARY KEY,
    entity TEXT NOT NULL,
    run BIGINT NOT NULL,
    design TEXT NOT NULL
);

-- The planner's statistics hold samples of a column, which would outlast an erasure.
ALTER TABLE idemlink_departed ALTER record_id SET STATISTICS 0, ALTER versions SET STATISTICS 0;
ALTER TABLE idemlink_file_rows ALTER record_id SET STATISTICS 0, ALTER digests SET STATISTICS 0;
ALTER TABLE idemlink_index ALTER bytes SET STATISTICS 0;
ALTER TABLE idemlink_audits ALTER design SET STATISTICS 0;

-- `content_digest` covers the cells of an ID's row that count for `changed_run`, and `digest` the rest.
-- Format 1 did not note when a row changed, so its rows count as changed by its last run.
ALTER TABLE idemlink_id_base ADD COLUMN content_digest BIGINT;
ALTER TABLE idemlink_id_base ADD COLUMN changed_run BIGINT;
UPDATE idemlink_id_base SET changed_run = (SELECT max(run) FROM idemlink_runs);
ALTER TABLE idemlink_id_recent ADD COLUMN content_digest BIGINT;
ALTER TABLE idemlink_id_recent ADD COLUMN changed_run BIGINT;
UPDATE idemlink_id_recent SET changed_run = (SELECT max(run) FROM idemlink_runs);

CREATE OR REPLACE VIEW idemlink_id AS
SELECT * FROM idemlink_id_recent
UNION ALL
SELECT * FROM idemlink_id_base b
WHERE NOT EXISTS (SELECT 1 FROM idemlink_id_recent r WHERE r.entity = b.entity AND r.id = b.id);

-- These indexes leave out run 1, so that they cost a first run nothing. A query reaches them by `<> 1`.
CREATE INDEX idemlink_id_base_changed ON idemlink_id_base (entity, changed_run) WHERE changed_run <> 1;
CREATE INDEX idemlink_id_base_created ON idemlink_id_base (created_run) WHERE created_run <> 1;
CREATE INDEX idemlink_id_recent_changed ON idemlink_id_recent (entity, changed_run) WHERE changed_run <> 1;
CREATE INDEX idemlink_id_recent_created ON idemlink_id_recent (created_run) WHERE created_run <> 1;

-- Run 1 is a constant in a branch of its own, here and below. So `run > N` skips that branch without reading a row.
CREATE OR REPLACE VIEW idemlink_changes AS
SELECT CAST(1 AS BIGINT) AS run, entity, 'created' AS change, id, NULL AS to_id, NULL AS source, NULL AS record_id,
    -1 AS position
FROM idemlink_id WHERE created_run = 1
UNION ALL
SELECT created_run, entity, 'created', id, NULL, NULL, NULL, -1 FROM idemlink_id WHERE created_run <> 1
UNION ALL
SELECT run, entity, change, id, to_id, source, record_id, position FROM idemlink_change;

-- PostgreSQL takes a join's condition into the branches of a union only if they have no WHERE. So these two views filter
-- outside the union, and a join to one of them goes by the primary keys. Their EXISTS is under an AND, which keeps it a
-- probe for each row: as an anti-join, it scans the recent table until that has statistics.
CREATE VIEW idemlink_id_by_run AS
SELECT entity, id, parent_id, records, sources, golden, changed_run FROM (
    SELECT entity, id, parent_id, records, sources, golden, changed_run, changed_run <> 1 AS is_shown, false AS is_base
    FROM idemlink_id_recent
    UNION ALL
    SELECT entity, id, parent_id, records, sources, golden, 1::bigint, changed_run = 1, false FROM idemlink_id_recent
    UNION ALL
    SELECT entity, id, parent_id, records, sources, golden, changed_run, changed_run <> 1, true FROM idemlink_id_base
    UNION ALL
    SELECT entity, id, parent_id, records, sources, golden, 1::bigint, changed_run = 1, true FROM idemlink_id_base
) i
WHERE is_shown AND NOT (is_base AND EXISTS (SELECT FROM idemlink_id_recent n WHERE n.entity = i.entity AND n.id = i.id));

-- Each ID beside each of its members, once a view adds that `id` is the entity's item of `ids`. An ID lists its members and
-- a record lists its IDs, so the primary keys lead from either to the other, and no further index is needed.
-- The planner expects 10 items of an array and 100 of a JSON list. For that many, it would scan a small store's records.
CREATE VIEW idemlink_membership AS
SELECT i.entity, i.id, r.source, r.record_id, r.ids
FROM (
    SELECT entity, id, members, false AS is_base FROM idemlink_id_recent
    UNION ALL
    SELECT entity, id, members, true FROM idemlink_id_base
) i, unnest(ARRAY(SELECT json_array_elements(i.members::json))) m, (
    SELECT source, record_id, ids, false AS is_base FROM idemlink_record_recent
    UNION ALL
    SELECT source, record_id, ids, true FROM idemlink_record_base
) r
WHERE r.source = m ->> 0 AND r.record_id = m ->> 1
    AND NOT (i.is_base AND EXISTS (SELECT FROM idemlink_id_recent n WHERE n.entity = i.entity AND n.id = i.id))
    AND NOT (r.is_base AND EXISTS (
        SELECT FROM idemlink_record_recent n WHERE n.source = r.source AND n.record_id = r.record_id
    ));

-- Why each change happened, in words that name no record. The changes of format 1 have none.
ALTER TABLE idemlink_change ADD COLUMN cause TEXT;

-- The latest runs that were refused (1) or failed (0), each with its reasons as a JSON list. `forget` empties those.
CREATE TABLE idemlink_failure (
    number BIGINT PRIMARY KEY,
    time TEXT NOT NULL,
    after_run BIGINT NOT NULL,
    refused BIGINT NOT NULL,
    reasons TEXT NOT NULL
);
ALTER TABLE idemlink_failure ALTER reasons SET STATISTICS 0;

-- Each record whose ID changed in a run. One that came has no `old_id`, and one that left no `new_id`. Rows are only appended.
CREATE TABLE idemlink_reassignment (
    run BIGINT NOT NULL,
    position BIGINT NOT NULL,
    entity TEXT COLLATE "C" NOT NULL,
    old_id TEXT COLLATE "C",
    new_id TEXT COLLATE "C",
    source TEXT COLLATE "C" NOT NULL,
    record_id TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (run, position)
);
ALTER TABLE idemlink_reassignment ALTER record_id SET STATISTICS 0;

-- Format 1 kept no such rows, so the members are known only from its last run on.
INSERT INTO idemlink_meta (key, value)
SELECT 'members_known_from', CAST(run AS TEXT) FROM idemlink_runs WHERE run = (SELECT max(run) FROM idemlink_runs);

-- What else was so when a decision was made, as JSON. Format 1 told the app's batches only by their notes.
ALTER TABLE idemlink_decisions ADD COLUMN circumstances TEXT;
UPDATE idemlink_decisions AS d SET circumstances = '{"continues_batch":true}'
WHERE (note LIKE 'Takes %' OR note LIKE 'Replaces entry %' OR note LIKE 'Undoes entry %') AND EXISTS (
    SELECT 1 FROM idemlink_decisions e
    WHERE e.number = d.number - 1 AND e.note = d.note AND e.time = d.time AND e.author = d.author
);
CREATE INDEX idemlink_decisions_a ON idemlink_decisions (a);
CREATE INDEX idemlink_decisions_b ON idemlink_decisions (b);

-- The pairs of idemlink_review that a pending decision has settled, each with that decision's number.
CREATE TABLE idemlink_settled (
    entity TEXT COLLATE "C" NOT NULL,
    position BIGINT NOT NULL,
    decision BIGINT NOT NULL,
    PRIMARY KEY (entity, position)
);
INSERT INTO idemlink_settled (entity, position, decision)
SELECT r.entity, r.position, d.number FROM idemlink_review r, idemlink_decisions d
WHERE r.reason NOT LIKE 'decision:%' AND d.verdict <> 'undo' AND d.number = (
    SELECT max(number) FROM idemlink_decisions e
    WHERE e.entity = r.entity AND (e.a = r.a AND e.b = r.b OR e.a = r.b AND e.b = r.a)
);

-- The log of golden values that analysts set. An entry without a value ends an override.
CREATE TABLE idemlink_overrides (
    number BIGINT PRIMARY KEY,
    entity TEXT COLLATE "C" NOT NULL,
    id TEXT COLLATE "C" NOT NULL,
    field TEXT NOT NULL,
    value TEXT,
    author TEXT NOT NULL,
    time TEXT NOT NULL,
    note TEXT
);
CREATE INDEX idemlink_overrides_id ON idemlink_overrides (entity, id);
ALTER TABLE idemlink_overrides ALTER value SET STATISTICS 0, ALTER note SET STATISTICS 0;
ALTER TABLE idemlink_decisions ALTER circumstances SET STATISTICS 0;
