//! The stages of record linkage, as functions that do no I/O and read no clock.
//!
//! | stage | function | input | output |
//! |---|---|---|---|
//! | table statistics | [`statistics::measure`] | a whole table | [`statistics::Measured`] |
//! | prepare | [`prepare::prepare`] | a table and that | [`Prepared`](prepare::Prepared) |
//! | link | [`link::link`] | a [`Run`](run::Run) and models | [`Linked`](link::Linked) |
//! | assign IDs | [`ids::assign_ids`] | the clusters | [`Identified`](ids::Identified) |
//! | survivorship | [`survivorship::golden_records`] | those with IDs | golden records |
//!
//! A [`Run`](run::Run) is what the last three stages all read: the prepared records beside their
//! [`History`](history::History), which is the prior state and the analysts' decisions. Two steps
//! come before the stages. [`intake`] settles which rows are records, and [`continuity`] knows a
//! record again when its id has changed. After them, [`attach`] places the attached rows,
//! [`figures`] and [`guards`] describe and judge the run, and [`resolution`] makes the next state.
//! [`evaluation`] scores a run against a truth. Without one, [`audit`] draws pairs to label, and
//! [`estimate`] reads their labels. [`shaping`] makes the exports that are no plain golden table, and
//! a [`conversion`] is a run that only cleans and shapes.
//!
//! No stage has a mode. A caller chooses what to do by which stages it calls, and on which records.
//! A whole run measures its table and fits its models. A lookup, a preview or a Spark task takes
//! both from a [`Fitted`](fitted::Fitted), and runs the stages on a few [partitions](partition).
//! This crate's `tests/stages/` calls the stages in both ways.

pub mod attach;
pub mod audit;
pub mod budgets;
pub mod circumstances;
pub mod cleaning;
pub mod continuity;
pub mod conversion;
pub mod counter;
pub mod decisions;
mod edits;
pub mod error;
pub mod estimate;
pub mod evaluation;
pub mod examples;
pub mod figures;
mod filter;
pub mod fingerprint;
pub mod fitted;
pub mod guards;
pub mod history;
pub mod ids;
pub mod intake;
pub mod labels;
pub mod link;
pub mod models;
mod overrides;
pub mod pairs;
pub mod partition;
mod pending_decisions;
pub mod prepare;
pub mod resolution;
pub mod run;
pub mod separation;
pub mod shaping;
pub mod statistics;
pub mod summary;
pub mod survivorship;
pub mod truth;
pub mod versions;

pub use filter::check_literals;
