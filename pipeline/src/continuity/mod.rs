//! Knows a record again when the files change under it.
//!
//! The stages take a record's name for its identity. These steps make that true first, by changing
//! the names in the [`History`](crate::history::History):
//!
//! 1. [`renaming`] applies the rule file's `renamed_from`.
//! 2. [`erasure`] gives forgotten records pseudonyms, and removes their values.
//! 3. [`follow`] finds the records that now have another id, by [`renumbering`]. It also finds the
//!    rows of forgotten records, which the run then skips.

pub mod erasure;
pub mod evidence;
pub mod follow;
mod identifying_fields;
mod override_erasure;
mod pairing;
pub mod renaming;
pub mod renumbering;
mod returns;
mod source_change;
pub mod sources;
