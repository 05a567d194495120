//! The steps that lead from no store to each format in turn.

use crate::FORMAT;

pub(crate) const SQLITE: [&str; FORMAT] = [include_str!("../migrations/sqlite/0001_first.sql")];
pub(crate) const POSTGRES: [&str; FORMAT] = [include_str!("../migrations/postgres/0001_first.sql")];
