-- The "C" collation orders names and IDs by their bytes, as the engine does.

CREATE TABLE idemlink_meta (
    key TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

CREATE TABLE idemlink_runs (
    run BIGINT PRIMARY KEY,
    time TEXT NOT NULL,
    summary TEXT NOT NULL,
    -- 1 once an output folder has held the run's changes.
    published BIGINT NOT NULL
);

-- The layout in idemlink_meta names the items of the JSON arrays in the records and the IDs.
CREATE TABLE idemlink_record_base (
    source TEXT COLLATE "C" NOT NULL,
    record_id TEXT COLLATE "C" NOT NULL,
    digest BIGINT NOT NULL,
    ids TEXT NOT NULL,
    fields TEXT NOT NULL,
    PRIMARY KEY (source, record_id)
);

-- The rows that changed since the base was written. One without fields stands for a deletion.
CREATE TABLE idemlink_record_recent (
    source TEXT COLLATE "C" NOT NULL,
    record_id TEXT COLLATE "C" NOT NULL,
    digest BIGINT NOT NULL,
    ids TEXT NOT NULL,
    fields TEXT,
    PRIMARY KEY (source, record_id)
);

CREATE VIEW idemlink_record AS
SELECT * FROM idemlink_record_recent WHERE fields IS NOT NULL
UNION ALL
SELECT * FROM idemlink_record_base b
WHERE NOT EXISTS (SELECT 1 FROM idemlink_record_recent r WHERE r.source = b.source AND r.record_id = b.record_id);

-- Every ID that was ever given. None is deleted.
CREATE TABLE idemlink_id_base (
    entity TEXT COLLATE "C" NOT NULL,
    id TEXT COLLATE "C" NOT NULL,
    age BIGINT NOT NULL,
    digest BIGINT NOT NULL,
    created_run BIGINT,
    current_id TEXT COLLATE "C",
    merged_into TEXT COLLATE "C",
    merged_run BIGINT,
    parent_id TEXT COLLATE "C",
    records BIGINT,
    sources BIGINT,
    completeness BIGINT,
    golden TEXT,
    members TEXT,
    origins TEXT,
    -- Sorts as `rank_by` does, where the counts above cannot.
    rank_key TEXT COLLATE "C",
    exports TEXT,
    PRIMARY KEY (entity, id)
);

CREATE TABLE idemlink_id_recent (LIKE idemlink_id_base INCLUDING ALL);

CREATE VIEW idemlink_id AS
SELECT * FROM idemlink_id_recent
UNION ALL
SELECT * FROM idemlink_id_base b
WHERE NOT EXISTS (SELECT 1 FROM idemlink_id_recent r WHERE r.entity = b.entity AND r.id = b.id);

-- A cache of the two base tables. Deleting its rows changes no result.
CREATE TABLE idemlink_outline (
    chunk BIGINT PRIMARY KEY,
    bytes BYTEA NOT NULL
);

CREATE TABLE idemlink_past (
    entity TEXT COLLATE "C" NOT NULL,
    source TEXT COLLATE "C" NOT NULL,
    record_id TEXT COLLATE "C" NOT NULL,
    past TEXT NOT NULL,
    PRIMARY KEY (entity, source, record_id)
);

-- Every change but "created", which idemlink_id holds.
CREATE TABLE idemlink_change (
    run BIGINT NOT NULL,
    position BIGINT NOT NULL,
    entity TEXT COLLATE "C" NOT NULL,
    change TEXT NOT NULL,
    id TEXT COLLATE "C" NOT NULL,
    to_id TEXT COLLATE "C",
    source TEXT COLLATE "C",
    record_id TEXT COLLATE "C",
    PRIMARY KEY (run, position)
);

CREATE INDEX idemlink_change_from ON idemlink_change (entity, id);
CREATE INDEX idemlink_change_to ON idemlink_change (entity, to_id);

-- Each entity's pairs are numbered from 0, the most valuable first.
CREATE TABLE idemlink_review (
    entity TEXT COLLATE "C" NOT NULL,
    a TEXT NOT NULL,
    b TEXT NOT NULL,
    reason TEXT NOT NULL,
    score DOUBLE PRECISION NOT NULL,
    position BIGINT NOT NULL,
    a_id TEXT COLLATE "C",
    b_id TEXT COLLATE "C",
    PRIMARY KEY (entity, position)
);

CREATE INDEX idemlink_review_a ON idemlink_review (entity, a_id);
CREATE INDEX idemlink_review_b ON idemlink_review (entity, b_id);

CREATE TABLE idemlink_attached (
    source TEXT COLLATE "C" NOT NULL,
    row_id TEXT COLLATE "C" NOT NULL,
    content TEXT NOT NULL,
    PRIMARY KEY (source, row_id)
);

-- The clusters that each attached row applies to.
CREATE TABLE idemlink_attachment (
    entity TEXT COLLATE "C" NOT NULL,
    id TEXT COLLATE "C" NOT NULL,
    source TEXT COLLATE "C" NOT NULL,
    row_id TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (entity, id, source, row_id)
);

CREATE TABLE idemlink_forgotten (
    source TEXT COLLATE "C" NOT NULL,
    record_id TEXT COLLATE "C" NOT NULL,
    time TEXT NOT NULL,
    PRIMARY KEY (source, record_id)
);

-- Append-only: an undo is one more row.
CREATE TABLE idemlink_decisions (
    number BIGINT PRIMARY KEY,
    verdict TEXT NOT NULL,
    entity TEXT COLLATE "C" NOT NULL,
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
    entity TEXT COLLATE "C" NOT NULL,
    number BIGINT NOT NULL,
    time TEXT NOT NULL,
    model TEXT NOT NULL,
    PRIMARY KEY (entity, number)
);

-- The planner's statistics hold samples of a column, which would outlast an erasure.
ALTER TABLE idemlink_meta ALTER value SET STATISTICS 0;
ALTER TABLE idemlink_runs ALTER summary SET STATISTICS 0;
ALTER TABLE idemlink_record_base ALTER fields SET STATISTICS 0;
ALTER TABLE idemlink_record_recent ALTER fields SET STATISTICS 0;
ALTER TABLE idemlink_id_base ALTER golden SET STATISTICS 0, ALTER rank_key SET STATISTICS 0;
ALTER TABLE idemlink_id_recent ALTER golden SET STATISTICS 0, ALTER rank_key SET STATISTICS 0;
ALTER TABLE idemlink_past ALTER past SET STATISTICS 0;
ALTER TABLE idemlink_attached ALTER content SET STATISTICS 0;
ALTER TABLE idemlink_decisions
    ALTER note SET STATISTICS 0, ALTER a_values SET STATISTICS 0, ALTER b_values SET STATISTICS 0;
ALTER TABLE idemlink_models ALTER model SET STATISTICS 0;

CREATE VIEW idemlink_changes AS
SELECT created_run AS run, entity, 'created' AS change, id, NULL AS to_id, NULL AS source, NULL AS record_id,
    -1 AS position
FROM idemlink_id WHERE created_run IS NOT NULL
UNION ALL
SELECT run, entity, change, id, to_id, source, record_id, position FROM idemlink_change;

CREATE VIEW idemlink_old_ids AS
SELECT entity, id, current_id FROM idemlink_id WHERE current_id IS NULL OR current_id <> id;
