//! Finds and opens the files and queries that a rule file or a caller names.

mod folder_columns;
mod layout;
mod paths;
mod prior;
mod query;
mod recode;
mod sources;
mod sql_words;
mod truth;
mod words;

pub(crate) use paths::{expand, expand_path, files_at, literally, source_files};
pub(crate) use prior::read_prior;
pub(crate) use recode::load_recodings;
pub(crate) use sources::{read_source, read_updates};
pub(crate) use truth::{read_truth, truth_of};
pub(crate) use words::load_words;
