-- The records that have left and are remembered, as a JSON list for each name.
CREATE TABLE idemlink_departed (
    source TEXT NOT NULL,
    record_id TEXT NOT NULL,
    versions TEXT NOT NULL,
    PRIMARY KEY (source, record_id)
) WITHOUT ROWID;

-- For each record that was updated between runs, digests of what its file gave before, as JSON.
CREATE TABLE idemlink_file_rows (
    source TEXT NOT NULL,
    record_id TEXT NOT NULL,
    digests TEXT NOT NULL,
    PRIMARY KEY (source, record_id)
) WITHOUT ROWID;

-- A cache by which an update finds the records that it concerns. Deleting its rows changes no result.
CREATE TABLE idemlink_index (
    page INTEGER PRIMARY KEY,
    bytes BLOB NOT NULL
);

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

-- Run 1 is a constant in a branch of its own, here and below. So `run > N` skips that branch without reading a row.
DROP VIEW idemlink_changes;
CREATE VIEW idemlink_changes AS
SELECT CAST(1 AS BIGINT) AS run, entity, 'created' AS change, id, NULL AS to_id, NULL AS source, NULL AS record_id,
    -1 AS position
FROM idemlink_id WHERE created_run = 1
UNION ALL
SELECT created_run, entity, 'created', id, NULL, NULL, NULL, -1 FROM idemlink_id WHERE created_run <> 1
UNION ALL
SELECT run, entity, change, id, to_id, source, record_id, position FROM idemlink_change;

CREATE VIEW idemlink_id_by_run AS
SELECT entity, id, parent_id, records, sources, golden, CAST(1 AS BIGINT) AS changed_run
FROM idemlink_id WHERE changed_run = 1
UNION ALL
SELECT entity, id, parent_id, records, sources, golden, changed_run FROM idemlink_id WHERE changed_run <> 1;

-- Each ID beside each of its members, once a view adds that `id` is the entity's item of `ids`. An ID lists its members and
-- a record lists its IDs, so the primary keys lead from either to the other, and no further index is needed.
-- The layers are joined pair by pair, as SQLite would read all of idemlink_id and idemlink_record under an aggregate.
CREATE VIEW idemlink_membership AS
SELECT i.entity, i.id, r.source, r.record_id, r.ids
FROM idemlink_id_recent i, json_each(i.members) m, idemlink_record_recent r
WHERE r.source = json_extract(m.value, '$[0]') AND r.record_id = json_extract(m.value, '$[1]')
UNION ALL
SELECT i.entity, i.id, r.source, r.record_id, r.ids
FROM idemlink_id_recent i, json_each(i.members) m, idemlink_record_base r
WHERE r.source = json_extract(m.value, '$[0]') AND r.record_id = json_extract(m.value, '$[1]')
    AND NOT EXISTS (SELECT 1 FROM idemlink_record_recent n WHERE n.source = r.source AND n.record_id = r.record_id)
UNION ALL
SELECT i.entity, i.id, r.source, r.record_id, r.ids
FROM idemlink_id_base i, json_each(i.members) m, idemlink_record_recent r
WHERE r.source = json_extract(m.value, '$[0]') AND r.record_id = json_extract(m.value, '$[1]')
    AND NOT EXISTS (SELECT 1 FROM idemlink_id_recent n WHERE n.entity = i.entity AND n.id = i.id)
UNION ALL
SELECT i.entity, i.id, r.source, r.record_id, r.ids
FROM idemlink_id_base i, json_each(i.members) m, idemlink_record_base r
WHERE r.source = json_extract(m.value, '$[0]') AND r.record_id = json_extract(m.value, '$[1]')
    AND NOT EXISTS (SELECT 1 FROM idemlink_id_recent n WHERE n.entity = i.entity AND n.id = i.id)
    AND NOT EXISTS (SELECT 1 FROM idemlink_record_recent n WHERE n.source = r.source AND n.record_id = r.record_id);

-- Without statistics, SQLite takes `entity = …` to leave about ten rows, and prefers it to any range of runs. These fixed
-- ones give each index's rows, and then how many share its first column, its first two, and so on. Only their ratios count.
-- They have fewer IDs than SQLite assumes records, so that a scan of all members reads each ID's list once.
ANALYZE sqlite_schema;
INSERT INTO sqlite_stat1 (tbl, idx, stat) VALUES
    ('idemlink_id_base', 'idemlink_id_base', '100000 50000 1'),
    ('idemlink_id_base', 'idemlink_id_base_changed', '100000 50000 1000'),
    ('idemlink_id_base', 'idemlink_id_base_created', '10000 1000'),
    ('idemlink_id_recent', 'idemlink_id_recent', '100000 50000 1'),
    ('idemlink_id_recent', 'idemlink_id_recent_changed', '100000 50000 1000'),
    ('idemlink_id_recent', 'idemlink_id_recent_created', '10000 1000'),
    ('idemlink_change', 'idemlink_change', '100000 1000 1'),
    ('idemlink_change', 'idemlink_change_from', '100000 50000 2'),
    ('idemlink_change', 'idemlink_change_to', '100000 50000 2');
ANALYZE sqlite_schema;

-- Why each change happened, in words that name no record. The changes of format 1 have none.
ALTER TABLE idemlink_change ADD COLUMN cause TEXT;

-- The latest runs that were refused (1) or failed (0), each with its reasons as a JSON list. `forget` empties those.
CREATE TABLE idemlink_failure (
    number INTEGER PRIMARY KEY,
    time TEXT NOT NULL,
    after_run INTEGER NOT NULL,
    refused INTEGER NOT NULL,
    reasons TEXT NOT NULL
);

-- Each record whose ID changed in a run. One that came has no `old_id`, and one that left no `new_id`. Rows are only appended.
CREATE TABLE idemlink_reassignment (
    run INTEGER NOT NULL,
    position INTEGER NOT NULL,
    entity TEXT NOT NULL,
    old_id TEXT,
    new_id TEXT,
    source TEXT NOT NULL,
    record_id TEXT NOT NULL,
    PRIMARY KEY (run, position)
) WITHOUT ROWID;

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
    entity TEXT NOT NULL,
    position INTEGER NOT NULL,
    decision INTEGER NOT NULL,
    PRIMARY KEY (entity, position)
) WITHOUT ROWID;
INSERT INTO idemlink_settled (entity, position, decision)
SELECT r.entity, r.position, d.number FROM idemlink_review r, idemlink_decisions d
WHERE r.reason NOT LIKE 'decision:%' AND d.verdict <> 'undo' AND d.number = (
    SELECT max(number) FROM idemlink_decisions e
    WHERE e.entity = r.entity AND (e.a = r.a AND e.b = r.b OR e.a = r.b AND e.b = r.a)
);

-- The log of golden values that analysts set. An entry without a value ends an override.
CREATE TABLE idemlink_overrides (
    number INTEGER PRIMARY KEY,
    entity TEXT NOT NULL,
    id TEXT NOT NULL,
    field TEXT NOT NULL,
    value TEXT,
    author TEXT NOT NULL,
    time TEXT NOT NULL,
    note TEXT
);
CREATE INDEX idemlink_overrides_id ON idemlink_overrides (entity, id);
