//! The scored links that explain a run's clusters: those that joined them, and those to a register.

use crate::{Reason, RecordIx};

/// One of the links that joined a cluster.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ClusterLink {
    /// The two records, the earlier first.
    pub records: [RecordIx; 2],
    /// What links them. It is never [`Reason::Alone`].
    pub reason: Reason,
    /// The strength of the link, from 0 to 1, in four decimals.
    pub score: f64,
}

/// A register's record, with how close another record is to it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Counterpart {
    /// The register's record.
    pub record: RecordIx,
    /// From 0 to 1, in four decimals. All of one entity's scores are on one scale.
    pub score: f64,
}

/// What the registers have for a record of another source.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct RegisterMatch {
    /// The record, which is in no register.
    pub record: RecordIx,
    /// The register's record in its cluster, if there is one.
    pub matched: Option<Counterpart>,
    /// The closest of the registers' records outside its cluster, if any is a candidate.
    pub runner_up: Option<Counterpart>,
}
