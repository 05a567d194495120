//! Finds clusters by their words. The index is in memory, and gives only IDs: what is shown comes
//! from the store.
//!
//! The [`Indexer`] keeps a [`SearchIndex`] of the last run. For each entity, that has a full-text
//! index of its clusters and, if the entity has `one_per`, its [`Series`]. A [`SearchQuery`] gives
//! [`Results`]: first the *hits*, which have all its words, and then the *near misses*.

mod highlight;
mod indexer;
mod query;
mod search_index;
mod series;
mod text_index;
pub mod words;

pub use highlight::Highlighter;
pub use indexer::Indexer;
pub use query::SearchQuery;
pub use search_index::SearchIndex;
pub use series::Series;
pub use text_index::Results;
