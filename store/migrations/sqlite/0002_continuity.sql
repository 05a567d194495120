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
