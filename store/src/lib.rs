//! Loads the state that the prior run left, and commits the next one as a single transaction that
//! writes only what changed.
//!
//! A [`Location`] names a SQLite file or a PostgreSQL schema, and a [`Store`] is a connection to
//! it. A run uses them in this order:
//!
//! 1. [`Location::lock`] gives a [`RunLock`], which keeps other runs out.
//! 2. [`Store::load`] gives a [`StoredState`]: the prior state, with a digest of each row in place
//!    of most of the records' values.
//! 3. [`Store::previous_versions`] fetches the values of just those records that have changed or left.
//! 4. [`Store::commit`] takes a [`Commit`], which pairs the stored state with the new one, and
//!    writes the rows in which they differ.
//!
//! Between and during runs, [`Store::read`] lends a [`StoreReader`], which finds single records and
//! clusters by the indexes. [`StoreReader::append_decisions`] appends to the log of decisions, and [`Store::write`]
//! lends a [`Transaction`] for a program's own tables. A failure is a [`StoreError`]: a [`Fault`]
//! with the name of the store.
//!
//! An update waits for its [`Turn`]. Then, within [`Store::read_to_write`], it finds a *slice* of the
//! state by the [`Index`], and commits the difference in just that.
//!
//! A [`RowsTable`] is no part of a store. It lends SQLite to a query over a source's files.
//!
//! # Why a run is fast
//!
//! Records and IDs are each kept in two *layers*: a large base table, and a small table of the rows
//! that have changed since. Now and then a commit *folds* the recent rows into the base. It then
//! also writes the *state cache*, a bulk copy of the base's names, IDs and digests. Loading reads
//! that cache and replays the recent rows on it. Without a cache it replays all rows, and gets the
//! same state.
//!
//! # Cargo features
//!
//! The features `sqlite` and `postgres` each bring one back end, and both are on by default. A back
//! end supplies only statements, locks and bulk loads. Using a location whose back end was left out
//! fails with [`Fault::BackendLeftOut`].

// With no back end at all, nothing reads the rows that are made for one.
#![cfg_attr(not(any(feature = "sqlite", feature = "postgres")), allow(dead_code))]

mod attached_rows;
mod audits;
mod backend;
mod backup;
mod batch;
mod by_name;
mod changes;
mod commit;
mod decisions;
mod digests;
mod erasure;
mod error;
mod failures;
mod filtered_rows;
mod id_histories;
mod id_rows;
mod index;
mod json;
mod layers;
mod layout;
mod load;
mod location;
mod meta;
mod migrations;
mod models;
mod overrides;
#[cfg_attr(not(feature = "postgres"), path = "left_out/postgres.rs")]
mod postgres;
mod reader;
mod reassignments;
mod record_rows;
mod renames;
mod review_queue;
#[cfg_attr(not(feature = "sqlite"), path = "left_out/rows_table.rs")]
mod rows_table;
mod runs;
mod saved_outcomes;
mod settled_pairs;
mod slices;
#[cfg_attr(not(feature = "sqlite"), path = "left_out/sqlite.rs")]
mod sqlite;
mod state_cache;
mod store;
mod target_table;
mod turns;
mod user_tables;
mod values;
mod version;
mod views;

pub use backend::TableShape;
pub use batch::Cell;
pub use commit::Commit;
pub use error::{Fault, StoreError};
pub use failures::StoredFailure;
pub use index::{Addition, Index, IndexEntries};
pub use load::StoredState;
pub use location::{Location, RunLock};
pub use overrides::OverrideEntries;
pub use reader::{
    ChangedId, EarlierIds, LogEntries, StoreReader, StoredChange, StoredHistories, StoredId,
    StoredListing, StoredPair, StoredRecord, StoredRun,
};
pub use rows_table::RowsTable;
pub use slices::SliceRows;
pub use store::Store;
pub use target_table::{TableLoad, TargetTable};
pub use turns::{Turn, Turns};
pub use user_tables::Transaction;
pub use version::Version;

/// The format that this version writes. Each earlier one has a migration to the next.
pub const FORMAT: usize = 2;
