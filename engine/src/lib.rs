//! Record linkage and golden records, with IDs that last.
//!
//! A rule file says what makes two records the same. Idemlink groups the records into clusters by
//! those rules, gives each cluster an ID that it keeps from run to run, and chooses its best values
//! as a golden record. Five types do the work:
//!
//! - A [`Linker`] is a checked rule file. It links [`Records`] in memory and returns an
//!   [`Outcome`], which has the IDs and the output tables. It remembers nothing: you pass it a
//!   [`Prior`], which is what the run before left.
//! - A [`Job`] is a linker with files and a store. Each [run](Job::run) reads the rule file's
//!   sources, takes the prior state from the store, commits the new state, and writes the output
//!   folder. It takes [`Records`] in place of any source, as rows or as Arrow batches.
//! - A [`Resolver`], from [`Job::resolver`], says which cluster a single new record would join. It stores nothing.
//! - An [`Updater`], from [`Job::updater`], adds, replaces and removes records between runs, and
//!   answers with IDs that last.
//! - An [`Inspector`](inspect::Inspector), from [`Job::inspect`], reads the store to show a cluster
//!   or to explain why two records are linked. Where they should not be, [`Job::decide`] stores an
//!   analyst's decision for the next run.
//!
//! # Examples
//!
//! This links two records in memory, and keeps the ID that one of them already had:
//!
//! ```
//! use idemlink::{Linker, Prior, Records};
//!
//! let linker = Linker::new(r#"
//!     fields = { last_name = "surname", phone = "phone" }
//!     entities.household.match.surname_and_phone = "same(match_code(last_name, 85), phone)""#)?;
//! let mut records = Records::default();
//! records.add("clinic", "7", [("last_name", "McDonald"), ("phone", "(212) 555-0100")]);
//! records.add("school", "31", [("last_name", "MacDonald"), ("phone", "2125550100")]);
//!
//! let mut prior_table = Records::default();
//! prior_table.add("clinic", "7", [("household_id", "H0000042")]);
//!
//! let outcome = linker.link(records, &Prior::from_table(prior_table)?)?;
//! assert_eq!(outcome.id("household", "school", "31"), Some("H0000042"));
//! # Ok::<(), idemlink::Error>(())
//! ```
//!
//! The repository's `examples/` folder has whole programs. Run one with
//! `cargo run -p idemlink --example NAME`.
//!
//! | name | shows |
//! |---|---|
//! | `link_in_memory` | two runs of a [`Linker`] that keep their IDs |
//! | `nightly_job` | a [`Job`] with a store and an output folder, and then a lookup |
//! | `handle_errors` | how to tell bad input from a refusal by its [`Error`] |
//!
//! # Blocking calls
//!
//! Every call blocks until it is done, and may be made inside an async runtime. With tokio, put a
//! long one in `spawn_blocking`, so that it holds up no other task.
//!
//! # Cargo features
//!
//! All are on by default. Without any, the crate has [`Linker`], with records as rows.
//!
//! | feature | adds |
//! |---|---|
//! | `sqlite`, `postgres` | a [`Job`] with that store, and sources that query that database |
//! | `excel`, `parquet` | those files, as sources and as outputs |
//! | `remote` | sources at `https://`, `s3://` and `gs://` URLs, and webhooks |
//! | `sftp`, `ftp` | `sftp://` sources and targets; `ftps://` and `ftp://` sources |
//! | `ckan` | deliveries to a CKAN portal |
//! | `arrow` | records and tables as Arrow batches |
//! | `job` | all that reads files, with CSV and JSON. The first five rows include it |

// A build without `job` leaves parts of the shared code unused. The full build checks for dead
// code.
#![cfg_attr(
    not(all(feature = "job", feature = "arrow")),
    allow(dead_code, unused_imports)
)]

mod clock;
mod conversion;
#[cfg(feature = "job")]
mod decide;
#[cfg(feature = "job")]
mod draft;
mod error;
#[cfg(feature = "job")]
mod evaluation;
#[cfg_attr(not(feature = "job"), path = "no_files.rs")]
mod files;
#[cfg(feature = "job")]
mod incremental;
mod input;
#[cfg(feature = "job")]
pub mod inspect;
#[cfg(all(feature = "job", feature = "arrow"))]
#[doc(hidden)]
pub mod internal;
#[cfg(feature = "job")]
mod job;
#[cfg(feature = "job")]
mod last_run;
mod linker;
#[cfg(feature = "job")]
mod lookup;
mod outcome;
mod prior;
mod proposal;
mod record_names;
#[cfg(feature = "job")]
mod report;
#[cfg(feature = "job")]
mod saved_outcome;
#[cfg(feature = "job")]
mod session;
mod stop;
#[cfg(feature = "job")]
mod threads;
#[cfg(feature = "job")]
mod update;
mod whole_run;

#[cfg(feature = "arrow")]
pub use arrow_array;
#[cfg(all(feature = "job", feature = "arrow"))]
pub use draft::{NamedTable, draft_for_tables, profile_table};
pub use error::{Error, InputError, InputKind, Result};
pub use idemlink_model::{
    BlockingPass, Description as ModelDescription, FieldWeight, FieldWeights, LevelWeight,
    MatchWeights, RelationShare, TextWeight,
};
pub use idemlink_pipeline::estimate::{Alternative, Estimate, EstimatedAccuracy};
pub use idemlink_pipeline::evaluation::{
    Accuracy, BlockingLoss, Evaluation, Mistake, RuleAccuracy,
};
pub use idemlink_pipeline::summary::{
    AttachedSummary, BadRowSummary, ChangeExample, CrowdedValue, EntitySummary, ExportSummary,
    FieldSummary, LargeCluster, ModelSummary, Overlap, RegisterSummary, RowSummary, ScoreCounts,
    SkippedRows, SourceSummary, Summary, WeakCluster,
};
pub use idemlink_records::{ChangeKind, Circumstances, Decision, Override, RecordName, Verdict};
pub use idemlink_rules::{RuleError, SCHEMA as RULE_FILE_SCHEMA};
pub use idemlink_tables::{Kind as ColumnKind, Rows};
pub use input::Records;
pub use linker::{LinkOptions, Linker, RulePlan};
pub use outcome::{ColumnDescription, Delivery, Outcome, TableDescription};
pub use prior::Prior;
pub use proposal::Proposal;
pub use stop::Stop;
#[cfg(feature = "job")]
pub use {
    decide::GoldenEdit,
    draft::{Init, profile, write_dictionary},
    idemlink_profile::{ColumnProfile, Draft, DraftedField, DraftedSource, Profile, ValueCount},
    idemlink_store::{Fault as StoreFault, StoreError},
    job::{EntityModel, Job, Notice, Progress, RunOptions, Sample, SampleOptions, SamplePurpose},
    lookup::{Answer, Joined, Miss, Placement, Query, Resolver},
    update::{Committed, Updater, Updates},
};
