-- The records that have left and are remembered, as a JSON list for each name.
CREATE TABLE idemlink_departed (
    source TEXT COLLATE "C" NOT NULL,
    record_id TEXT COLLATE "C" NOT NULL,
    versions TEXT NOT NULL,
    PRIMARY KEY (source, record_id)
);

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
ALTER TABLE idemlink_audits ALTER design SET STATISTICS 0;
