//! Compares this run's records with the prior run's, to tell which are new and which were edited.

use std::collections::BTreeSet;

use idemlink_records::{FieldIx, PreviousVersions, RecordIx, State, Table};
use idemlink_rules::Entity;
use rayon::prelude::*;

use crate::cleaning::Cleaned;
use crate::continuity::follow::Differences;
use crate::prepare::Prepared;
use crate::versions::cell_digests;

/// Which records are new, have left or were edited. A record is *edited* when a cleaned value that
/// the rules read has changed, so a new spelling of the same value is no edit.
pub(crate) struct Edits<'a> {
    table: &'a Table,
    cleaned: &'a Cleaned,
    prior: &'a State,
    /// The records of `prior` that left or changed. The others' values are those of this run.
    pub previous: &'a PreviousVersions,
    /// For each field, its place in the prior table.
    prior_fields: Vec<Option<FieldIx>>,
    /// For each record, its place in the prior table.
    pub prior_places: &'a [Option<RecordIx>],
    /// For each record of the prior table, whether it is still there.
    pub has_stayed: Vec<bool>,
    /// The cells that some entity reads and whose cleaned values changed, in order.
    edited_cells: Vec<(RecordIx, FieldIx)>,
}

impl<'a> Edits<'a> {
    pub fn new(prepared: &'a Prepared, prior: &'a State, differences: &'a Differences) -> Self {
        let mut has_stayed = vec![false; prior.table.len()];
        for &prior_record in differences.prior_places.iter().flatten() {
            has_stayed[prior_record] = true;
        }
        let mut edits = Self {
            table: &prepared.table,
            cleaned: &prepared.cleaned,
            prior,
            prior_fields: prior.table.positions_of(prepared.table.fields()),
            previous: &differences.previous,
            prior_places: &differences.prior_places,
            has_stayed,
            edited_cells: Vec::new(),
        };
        let entities = prepared.rules.entities.iter();
        edits.edited_cells =
            edits.find_edited_cells(&entities.flat_map(Entity::fields_read).collect());
        edits
    }

    fn find_edited_cells(&self, fields: &BTreeSet<FieldIx>) -> Vec<(RecordIx, FieldIx)> {
        let mut may_differ = vec![false; self.prior.table.len()];
        for &prior_record in &self.previous.records {
            may_differ[prior_record] = true;
        }
        self.prior_places
            .par_iter()
            .enumerate()
            .filter_map(|(record, prior_record)| Some((RecordIx::new(record), (*prior_record)?)))
            .filter(|&(_, prior_record)| may_differ[prior_record])
            .flat_map_iter(|(record, prior_record)| {
                let cells = fields.iter().map(move |&field| (record, field));
                cells.filter(move |&(record, field)| self.is_edited(record, prior_record, field))
            })
            .collect()
    }

    /// For each record, whether a field that any entity reads was edited.
    pub fn edited_in_any_field(&self) -> Vec<bool> {
        let mut edited = vec![false; self.prior_places.len()];
        for &(record, _) in &self.edited_cells {
            edited[record] = true;
        }
        edited
    }

    /// The fields in which a record was edited.
    pub fn edited_fields(&self, record: RecordIx) -> impl Iterator<Item = FieldIx> {
        let start = self.edited_cells.partition_point(|cell| cell.0 < record);
        let cells = self.edited_cells[start..].iter();
        cells.map_while(move |&(edited, field)| (edited == record).then_some(field))
    }

    /// The texts that a prior record had in a field, or `None` if its source had no such column.
    fn prior_cell(&self, prior_record: RecordIx, field: FieldIx) -> Option<Vec<&str>> {
        let prior_field = self.prior_fields[field]?;
        self.prior.table.locate(prior_record).0.columns[prior_field].as_ref()?;
        if let Ok(place) = self.previous.records.binary_search(&prior_record) {
            let texts = self.previous.table.texts(RecordIx::new(place), prior_field);
            return Some(texts.collect());
        }
        // The record has not changed, so this run's table has its texts.
        let record = self.table.find(&self.prior.table.name(prior_record))?;
        Some(self.table.texts(record, field).collect())
    }

    /// Whether a cell's cleaned values changed. Both versions are cleaned by this run's rules, so a
    /// change of rules edits nothing. Nor does a new column.
    fn is_edited(&self, record: RecordIx, prior_record: RecordIx, field: FieldIx) -> bool {
        let Some(prior_texts) = self.prior_cell(prior_record, field) else {
            return false;
        };
        let texts = self.table.texts(record, field);
        // A prior file holds several values in one cell.
        if texts.clone().eq(prior_texts.iter().copied())
            || prior_texts == [texts.collect::<Vec<_>>().join("; ")]
        {
            return false;
        }
        let mut values: Vec<&str> = self.cleaned.columns[field].texts(record.index()).collect();
        values.sort_unstable();
        let set_aside = self.cleaned.columns[field].texts_set_aside(record.index());
        let set_aside: BTreeSet<String> = set_aside.map(str::to_owned).collect();
        values != self.prior_values(prior_record, field)
            || set_aside != self.prior_set_aside(prior_record, field)
    }

    /// What this run's rules set aside of a prior record's values in a field.
    fn prior_set_aside(&self, prior_record: RecordIx, field: FieldIx) -> BTreeSet<String> {
        let prior_texts = self.prior_cell(prior_record, field).unwrap_or_default();
        self.cleaned
            .set_aside_of_cell(field, prior_texts.into_iter())
    }

    /// A prior record's values in a field, cleaned by this run's rules but in the notation that its
    /// column had then.
    fn prior_values(&self, prior_record: RecordIx, field: FieldIx) -> Vec<String> {
        let Some(prior_texts) = self.prior_cell(prior_record, field) else {
            return Vec::new();
        };
        let (source, _) = self.prior.table.locate(prior_record);
        let remembered = self
            .prior
            .metadata
            .sources
            .get(&source.name)
            .and_then(|metadata| metadata.notations.get(&self.table.fields()[field]));
        let notation = remembered.copied().or_else(|| {
            let position = self.table.source_position(&source.name)?;
            Some(self.cleaned.notation(field, position))
        });
        self.cleaned
            .clean_cell(field, notation.unwrap_or_default(), prior_texts.into_iter())
    }

    /// For each record, whether one of these fields was edited.
    pub fn edited(&self, fields: &BTreeSet<FieldIx>) -> Vec<bool> {
        let mut edited = vec![false; self.prior_places.len()];
        for (record, field) in &self.edited_cells {
            edited[*record] |= fields.contains(field);
        }
        edited
    }

    /// Digests of a record's cleaned values in these fields.
    pub fn digests(&self, record: RecordIx, fields: &BTreeSet<FieldIx>) -> Vec<u64> {
        let of_field = |&field: &FieldIx| {
            let name = &self.table.fields()[field];
            let column = &self.cleaned.columns[field];
            let row = record.index();
            cell_digests(
                &self.prior.metadata,
                name,
                column.texts(row),
                column.texts_set_aside(row),
            )
        };
        fields.iter().flat_map(of_field).collect()
    }

    /// Digests of a prior record's cleaned values in these fields, or `None` if its source had a
    /// column for none of them.
    pub fn prior_digests(
        &self,
        prior_record: RecordIx,
        fields: &BTreeSet<FieldIx>,
    ) -> Option<Vec<u64>> {
        let (source, _) = self.prior.table.locate(prior_record);
        fields
            .iter()
            .find_map(|&field| source.columns[self.prior_fields[field]?].as_ref())?;
        let of_field = |&field: &FieldIx| {
            let name = &self.table.fields()[field];
            let values = self.prior_values(prior_record, field);
            let set_aside = self.prior_set_aside(prior_record, field);
            let values = values.iter().map(String::as_str);
            let set_aside = set_aside.iter().map(String::as_str);
            Vec::from_iter(cell_digests(&self.prior.metadata, name, values, set_aside))
        };
        Some(fields.iter().flat_map(of_field).collect())
    }
}
