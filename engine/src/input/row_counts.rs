//! Adds up, for the summary, the rows of a source's files that were skipped or short.

use std::collections::BTreeMap;

use idemlink_pipeline::summary::{RowSummary, Summary};
use idemlink_tables::Reader;

/// How many places the summary lists for each kind of skipped row.
pub(super) const PLACES_KEPT: usize = 10;

/// Adds the counts of a table that has been read to its end.
pub(super) fn add_row_counts(total: &mut RowSummary, reader: &Reader) {
    total.short_rows += reader.counts().short_rows;
    for (kind, skipped) in &reader.counts().skipped {
        total.skipped_rows += skipped.rows;
        let of_kind = total.skipped.entry(kind.name()).or_default();
        of_kind.rows += skipped.rows;
        of_kind
            .places
            .extend(skipped.lines.iter().map(|&line| reader.place(line)));
        of_kind.places.truncate(PLACES_KEPT);
    }
}

/// Puts each source's counts into the summary. `rows` has them by the source's name.
pub(crate) fn set_row_counts(summary: &mut Summary, mut rows: BTreeMap<String, RowSummary>) {
    for source in &mut summary.sources {
        source.reading = rows.remove(&source.name).unwrap_or_default();
    }
    for source in &mut summary.attached {
        source.reading = rows.remove(&source.name).unwrap_or_default();
    }
}
