//! The data that the stages of a run hand to each other, and that one run leaves for the next.
//!
//! A [`Table`] holds the records of all sources, one [`SourceTable`] for each. Records are sorted
//! by source name and then by id, and a [`RecordIx`] is a position in that order. It is valid for
//! that table only: across runs, a record is known by its [`RecordName`].
//!
//! A table stores each field of a source as a dictionary-encoded [`Column`]. Its [`Texts`] are the
//! distinct values, and its [`Cells`] give each record's [`ValueIx`] among them. So cleaning and
//! blocking keys are computed once per distinct value ([`Derived`]), and comparing two records
//! mostly compares integers. A [`ColumnBuilder`] makes a column from typed text, with the help of
//! an [`Interner`].
//!
//! Linking joins records in a [`UnionFind`], subject to each analyst's [`Decision`], and ends in
//! [`Clusters`]. These go into an [`EntityResult`], together with their IDs, their [`GoldenTable`]
//! and each [`Change`] since the prior run.
//!
//! The [`State`] is all that the next run needs. It has the table, and an [`EntityState`] for each
//! entity: the ID that each record holds, and the [`Ledger`] of every ID ever given out.
//! [`Renames`] carries a state over to new names of sources, fields, entities or records.
//!
//! The records of a cluster lie far apart in memory. The methods called `warm` and `gather` load a
//! batch of them in a loop without branches, so that the processor waits for them all at once.

mod attached;
mod attached_rows;
mod audit;
mod column;
mod column_builder;
mod decision;
mod departed;
mod derived;
mod encoded;
mod erasure;
mod file_row;
mod golden;
mod index;
mod interner;
mod lists;
mod overrides;
mod packed;
mod registers;
mod renames;
mod results;
mod scored_links;
mod state;
mod table;
mod texts;
mod union_find;

pub use attached::{AttachedId, AttachedRow, RowContent, RowTies};
pub use attached_rows::{AttachedRows, AttachedRowsBuilder};
pub use audit::{Audit, DrawnPair, RuleEdit, Stratum};
pub use column::{Cells, Column, Gathered};
pub use column_builder::{ColumnBuilder, trimmed};
pub use decision::{Circumstances, Decision, Verdict};
pub use departed::{Departed, DepartedRecords};
pub use derived::Derived;
pub use encoded::{Dictionary, Encoded};
pub use erasure::{Erasure, ErasureKey, pseudonym};
pub use file_row::{FileRow, FileRows, FilteredRows};
pub use golden::{GoldenBatch, GoldenCell, GoldenTable};
pub use index::{ClusterIx, FieldIx, IdIx, RecordIx, ValueIx};
pub use interner::Interner;
pub use lists::Lists;
pub use overrides::Override;
pub use packed::{PackedColumn, PackedTable};
pub use registers::{Registers, Segment};
pub use renames::Renames;
pub use results::{
    Change, ChangeKind, Clusters, EntityResult, ExportFilter, ExportResult, RankBasis, Reason,
    ReviewPair,
};
pub use scored_links::{ClusterLink, Counterpart, RegisterMatch};
pub use state::{
    Departure, EntityState, IdHistory, Ledger, MergeMark, PreviousVersions, RunMetadata,
    SourceStatistics, State, Status,
};
pub use table::{RecordName, SourceTable, Table, merge_sorted};
pub use texts::Texts;
pub use union_find::UnionFind;
