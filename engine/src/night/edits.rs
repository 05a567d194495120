//! Tonight's records beside last night's: which are new, and which were edited.

use std::collections::BTreeSet;

use idemlink_records::{FieldIx, RecordIx, State, Table};
use rayon::prelude::*;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::cleaning::Cleaned;

pub(crate) struct Edits<'a> {
    table: &'a Table,
    cleaned: &'a Cleaned,
    prior: &'a State,
    /// Per field, its place in last night's table.
    prior_fields: Vec<Option<FieldIx>>,
    /// Per record, its place in last night's table.
    pub was: Vec<Option<RecordIx>>,
    /// The cells whose cleaned values changed, in order.
    cells: Vec<(RecordIx, FieldIx)>,
}

impl<'a> Edits<'a> {
    pub fn new(table: &'a Table, cleaned: &'a Cleaned, prior: &'a State, read: &BTreeSet<FieldIx>) -> Self {
        let was = table.beside(&prior.table).filter_map(|(now, before)| now.map(|_| before)).collect();
        let mut edits = Self {
            table,
            cleaned,
            prior,
            prior_fields: prior.table.positions_of(table.fields()),
            was,
            cells: Vec::new(),
        };
        let this = &edits;
        let stayed = edits.was.par_iter().enumerate().filter_map(|(at, before)| Some((RecordIx::new(at), (*before)?)));
        let cells = stayed.flat_map_iter(|(record, before)| {
            read.iter().filter(move |&&field| this.differs(record, before, field)).map(move |&field| (record, field))
        });
        edits.cells = cells.collect();
        edits
    }

    /// Both cells are cleaned by tonight's rules, so a change of rules edits nothing. Nor does a column that is new.
    fn differs(&self, record: RecordIx, before: RecordIx, field: FieldIx) -> bool {
        let (source, row) = self.prior.table.locate(before);
        let Some(old) = self.prior_fields[field].and_then(|field| source.columns[field].as_ref()) else { return false };
        let new = self.table.texts(record, field);
        // A prior file holds several values in one cell.
        if new.clone().eq(old.texts(row)) || old.texts(row).eq([new.collect::<Vec<_>>().join("; ").as_str()]) {
            return false;
        }
        let mut now: Vec<&str> = self.cleaned.columns[field].texts(record.index()).collect();
        now.sort_unstable();
        now != self.prior_values(before, field)
    }

    fn prior_values(&self, before: RecordIx, field: FieldIx) -> Vec<String> {
        let Some(old_field) = self.prior_fields[field] else { return Vec::new() };
        let (source, row) = self.prior.table.locate(before);
        let remembered = self
            .prior
            .facts
            .sources
            .get(&source.name)
            .and_then(|facts| facts.notations.get(&self.table.fields()[field]));
        let tonights = || Some(self.cleaned.notation(field, self.table.source_position(&source.name)?));
        self.cleaned.clean_cell(
            field,
            remembered.copied().or_else(tonights).unwrap_or_default(),
            source.texts(row, old_field),
        )
    }

    /// Per record, whether one of these fields was edited.
    pub fn edited(&self, read: &BTreeSet<FieldIx>) -> Vec<bool> {
        let mut edited = vec![false; self.was.len()];
        self.cells.iter().for_each(|(record, field)| edited[*record] |= read.contains(field));
        edited
    }

    /// Digests of a record's cleaned values in these fields.
    pub fn digests(&self, record: RecordIx, read: &BTreeSet<FieldIx>) -> Vec<u64> {
        let of_field = |&field: &FieldIx| {
            self.cleaned.columns[field].texts(record.index()).map(move |value| self.digest(field, value))
        };
        read.iter().flat_map(of_field).collect()
    }

    /// The same for a record of last night, unless its source had a column for none of the fields.
    pub fn prior_digests(&self, before: RecordIx, read: &BTreeSet<FieldIx>) -> Option<Vec<u64>> {
        let (source, _) = self.prior.table.locate(before);
        read.iter().find_map(|&field| source.columns[self.prior_fields[field]?].as_ref())?;
        let of_field = |&field: &FieldIx| {
            self.prior_values(before, field).into_iter().map(move |value| self.digest(field, &value))
        };
        Some(read.iter().flat_map(of_field).collect())
    }

    fn digest(&self, field: FieldIx, value: &str) -> u64 {
        xxh3_64_with_seed(value.as_bytes(), xxh3_64(self.table.fields()[field].as_bytes()))
    }
}
