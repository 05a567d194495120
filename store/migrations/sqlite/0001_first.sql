CREATE TABLE idemlink_meta (
    key TEXT PRIMARY KEY,
    value TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE idemlink_runs (
    run INTEGER PRIMARY KEY,
    time TEXT NOT NULL,
    summary TEXT NOT NULL,
    -- 1 once an output folder has held the run's changes.
    published INTEGER NOT NULL
);

-- The layout in idemlink_meta names the items of the JSON arrays in the records and the IDs.
CREATE TABLE idemlink_record_base (
    source TEXT NOT NULL,
    record_id TEXT NOT NULL,
    digest INTEGER NOT NULL,
    ids TEXT NOT NULL,
    fields TEXT NOT NULL,
    PRIMARY KEY (source, record_id)
) WITHOUT ROWID;

-- The rows that changed since the base was written. One without fields stands for a deletion.
CREATE TABLE idemlink_record_recent (
    source TEXT NOT NULL,
    record_id TEXT NOT NULL,
    digest INTEGER NOT NULL,
    ids TEXT NOT NULL,
    fields TEXT,
    PRIMARY KEY (source, record_id)
) WITHOUT ROWID;

CREATE VIEW idemlink_record AS
SELECT * FROM idemlink_record_recent WHERE fields IS NOT NULL
UNION ALL
SELECT * FROM idemlink_record_base b
WHERE NOT EXISTS (SELECT 1 FROM idemlink_record_recent r WHERE r.source = b.source AND r.record_id = b.record_id);

-- Every ID that was ever given. None is deleted.
CREATE TABLE idemlink_id_base (
    entity TEXT NOT NULL,
    id TEXT NOT NULL,
    age INTEGER NOT NULL,
    digest INTEGER NOT NULL,
    created_run INTEGER,
    current_id TEXT,
    merged_into TEXT,
    merged_run INTEGER,
    parent_id TEXT,
    records INTEGER,
    sources INTEGER,
    completeness INTEGER,
    golden TEXT,
    members TEXT,
    origins TEXT,
    -- Sorts as `rank_by` does, where the counts above cannot.
    rank_key TEXT,
    exports TEXT,
    PRIMARY KEY (entity, id)
) WITHOUT ROWID;

CREATE TABLE idemlink_id_recent (
    entity TEXT NOT NULL,
    id TEXT NOT NULL,
    age INTEGER NOT NULL,
    digest INTEGER NOT NULL,
    created_run INTEGER,
    current_id TEXT,
    merged_into TEXT,
    merged_run INTEGER,
    parent_id TEXT,
    records INTEGER,
    sources INTEGER,
    completeness INTEGER,
    golden TEXT,
    members TEXT,
    origins TEXT,
    rank_key TEXT,
    exports TEXT,
    PRIMARY KEY (entity, id)
) WITHOUT ROWID;

CREATE VIEW idemlink_id AS
SELECT * FROM idemlink_id_recent
UNION ALL
SELECT * FROM idemlink_id_base b
WHERE NOT EXISTS (SELECT 1 FROM idemlink_id_recent r WHERE r.entity = b.entity AND r.id = b.id);

-- A cache of the two base tables. Deleting its rows changes no result.
CREATE TABLE idemlink_outline (
    chunk INTEGER PRIMARY KEY,
    bytes BLOB NOT NULL
);

CREATE TABLE idemlink_past (
    entity TEXT NOT NULL,
    source TEXT NOT NULL,
    record_id TEXT NOT NULL,
    past TEXT NOT NULL,
    PRIMARY KEY (entity, source, record_id)
) WITHOUT ROWID;

-- Every change but "created", which idemlink_id holds.
CREATE TABLE idemlink_change (
    run INTEGER NOT NULL,
    position INTEGER NOT NULL,
    entity TEXT NOT NULL,
    change TEXT NOT NULL,
    id TEXT NOT NULL,
    to_id TEXT,
    source TEXT,
    record_id TEXT,
    PRIMARY KEY (run, position)
) WITHOUT ROWID;

CREATE INDEX idemlink_change_from ON idemlink_change (entity, id);
CREATE INDEX idemlink_change_to ON idemlink_change (entity, to_id);

-- Each entity's pairs are numbered from 0, the most valuable first.
CREATE TABLE idemlink_review (
    entity TEXT NOT NULL,
    a TEXT NOT NULL,
    b TEXT NOT NULL,
    reason TEXT NOT NULL,
    score REAL NOT NULL,
    position INTEGER NOT NULL,
    a_id TEXT,
    b_id TEXT,
    PRIMARY KEY (entity, position)
);

CREATE INDEX idemlink_review_a ON idemlink_review (entity, a_id);
CREATE INDEX idemlink_review_b ON idemlink_review (entity, b_id);

CREATE TABLE idemlink_attached (
    source TEXT NOT NULL,
    row_id TEXT NOT NULL,
    content TEXT NOT NULL,
    PRIMARY KEY (source, row_id)
) WITHOUT ROWID;

-- The clusters that each attached row applies to.
CREATE TABLE idemlink_attachment (
    entity TEXT NOT NULL,
    id TEXT NOT NULL,
    source TEXT NOT NULL,
    row_id TEXT NOT NULL,
    PRIMARY KEY (entity, id, source, row_id)
) WITHOUT ROWID;

CREATE TABLE idemlink_forgotten (
    source TEXT NOT NULL,
    record_id TEXT NOT NULL,
    time TEXT NOT NULL,
    PRIMARY KEY (source, record_id)
) WITHOUT ROWID;

-- Append-only: an undo is one more row.
CREATE TABLE idemlink_decisions (
    number INTEGER PRIMARY KEY,
    verdict TEXT NOT NULL,
    entity TEXT NOT NULL,
    a TEXT NOT NULL,
    b TEXT NOT NULL,
    author TEXT NOT NULL,
    time TEXT NOT NULL,
    note TEXT,
    -- Each record's values when it was decided, as JSON.
    a_values TEXT NOT NULL,
    b_values TEXT NOT NULL
);

-- Append-only: an entity's model is the one with the highest number.
CREATE TABLE idemlink_models (
    entity TEXT NOT NULL,
    number INTEGER NOT NULL,
    time TEXT NOT NULL,
    model TEXT NOT NULL,
    PRIMARY KEY (entity, number)
);

CREATE VIEW idemlink_changes AS
SELECT created_run AS run, entity, 'created' AS change, id, NULL AS to_id, NULL AS source, NULL AS record_id,
    -1 AS position
FROM idemlink_id WHERE created_run IS NOT NULL
UNION ALL
SELECT run, entity, change, id, to_id, source, record_id, position FROM idemlink_change;

CREATE VIEW idemlink_old_ids AS
SELECT entity, id, current_id FROM idemlink_id WHERE current_id IS NULL OR current_id <> id;
