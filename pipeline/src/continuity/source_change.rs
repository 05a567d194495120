//! The rows in which one source differs from the prior run, side by side.

use std::collections::BTreeSet;

use idemlink_blocking::Values;
use idemlink_records::{FieldIx, RecordIx, Registers, SourceTable};

use super::erasure::{ErasureIndex, Recognized};
use super::renumbering::Renumberer;
use super::sources::{fields_read, shared_fields};
use crate::error::Result;
use crate::versions::{Versions, VersionsBuilder};

/// An *old* row is a record of the prior run whose id is gone or has other values now. A *new* row
/// is a record of this run whose id is new or had other values.
#[derive(Debug, Clone, Copy)]
pub(super) struct ChangedRow<'a> {
    pub id: &'a str,
    /// Its place in the table of its run.
    pub record: RecordIx,
    /// Its place in [`SourceChange::versions`].
    pub version: RecordIx,
    /// The digest of its cleaned values, in the fields that the source has in both runs.
    pub content: u64,
    /// The digest of its cleaned values in those shared fields that the rules read.
    pub matched_content: u64,
    /// The position of the row with the same id, among the other run's changed rows.
    pub same_id: Option<usize>,
    /// The erasures that it fits. An old row fits none.
    pub forgotten: Recognized,
}

/// One source's changed rows in the two runs. Both lists are in order of id.
pub(super) struct SourceChange<'a> {
    pub source: &'a SourceTable,
    pub versions: Versions<'a>,
    pub old: Vec<ChangedRow<'a>>,
    pub new: Vec<ChangedRow<'a>>,
}

impl<'a> SourceChange<'a> {
    /// Compares the source at this position of this run's table with the prior run's.
    pub fn new(
        renumberer: &Renumberer<'a>,
        source_position: usize,
        erasures: &ErasureIndex,
    ) -> Self {
        let Renumberer {
            reader,
            prior,
            table,
            previous,
            ..
        } = *renumberer;
        let source = &table.sources()[source_position];
        let old_positions = previous.table.positions_of(table.fields());
        let new_positions = table.positions_of(table.fields());
        let shared = shared_fields(source, prior.table.source(&source.name), &old_positions);
        let (old_records, new_records) =
            differing_records(renumberer, source_position, &shared, &old_positions);

        let mut builder = VersionsBuilder::new(reader);
        for &place in &old_records {
            builder.add_record(&previous.table, place, &old_positions);
        }
        for &record in &new_records {
            builder.add_record(table, record, &new_positions);
        }
        let versions = builder.finish();

        let matched = &shared & &fields_read(reader.rules);
        let row = |id: &'a str, record: RecordIx, version: usize| {
            let version = RecordIx::new(version);
            let content = versions.digest(reader.metadata, version, &shared);
            let matched_content = versions.digest(reader.metadata, version, &matched);
            ChangedRow {
                id,
                record,
                version,
                content,
                matched_content,
                same_id: None,
                forgotten: Recognized::default(),
            }
        };
        let old = old_records.iter().zip(0..).map(|(&place, version)| {
            row(
                previous.table.key(place).1,
                previous.records[place],
                version,
            )
        });
        let new = new_records
            .iter()
            .zip(old_records.len()..)
            .map(|(&record, version)| row(table.key(record).1, record, version));
        let (old, mut new) = without_respellings(old.collect(), new.collect());
        if !erasures.is_empty() {
            for row in &mut new {
                row.forgotten = erasures.recognize(row.id, &versions, row.version);
            }
        }
        Self {
            source,
            versions,
            old,
            new,
        }
    }

    /// For each entity, what its conditions read of the versions. No version has a cluster yet.
    pub fn values(&self, renumberer: &Renumberer) -> Result<Vec<Values>> {
        let rules = renumberer.reader.rules;
        let mut all = Vec::new();
        for entity in &rules.entities {
            let model = renumberer.models.existing(rules, entity);
            all.push(self.versions.scored_values(
                entity,
                Registers::NONE,
                model.as_deref(),
                &renumberer.budgets,
                |_, _| None,
            )?);
        }
        Ok(all)
    }
}

/// Lists the source's old and new rows by their texts as typed. The old ones are places among the
/// previous versions, and the new ones are places in this run's table.
fn differing_records(
    renumberer: &Renumberer,
    source_position: usize,
    shared: &BTreeSet<FieldIx>,
    old_positions: &[Option<FieldIx>],
) -> (Vec<RecordIx>, Vec<RecordIx>) {
    let Renumberer {
        table,
        previous,
        prior_places,
        erased,
        ..
    } = *renumberer;
    let mut is_unchanged = vec![false; previous.records.len()];
    let mut new = Vec::new();
    for record in table.span(source_position).map(RecordIx::new) {
        let Some(before) = prior_places[record] else {
            new.push(record);
            continue;
        };
        if let Ok(place) = previous.records.binary_search(&before) {
            is_unchanged[place] = shared.iter().all(|&field| {
                let old_field = old_positions[field].expect("it is in both runs");
                table
                    .texts(record, field)
                    .eq(previous.table.texts(RecordIx::new(place), old_field))
            });
            if !is_unchanged[place] {
                new.push(record);
            }
        }
    }

    let name = &table.sources()[source_position].name;
    let old_span = match previous.table.source_position(name) {
        // A prior table without fields says nothing of its records' values.
        Some(position) if !shared.is_empty() => previous.table.span(position),
        _ => 0..0,
    };
    let old = old_span
        .filter(|&place| !is_unchanged[place])
        .map(RecordIx::new)
        .filter(|&place| erased.is_empty() || !erased.contains(&previous.table.name(place)))
        .collect();
    (old, new)
}

/// Leaves out the ids whose values are only spelt in another way, and sets `same_id` on the other
/// rows. Both lists are in order of id.
fn without_respellings<'a>(
    old: Vec<ChangedRow<'a>>,
    new: Vec<ChangedRow<'a>>,
) -> (Vec<ChangedRow<'a>>, Vec<ChangedRow<'a>>) {
    let mut kept_old = Vec::new();
    let mut kept_new = Vec::new();
    for places in
        idemlink_records::merge_sorted(old.iter().map(|row| row.id), new.iter().map(|row| row.id))
    {
        match places {
            (Some(before), Some(now)) if old[before].content == new[now].content => {}
            (Some(before), Some(now)) => {
                kept_old.push(ChangedRow {
                    same_id: Some(kept_new.len()),
                    ..old[before]
                });
                kept_new.push(ChangedRow {
                    same_id: Some(kept_old.len() - 1),
                    ..new[now]
                });
            }
            (before, now) => {
                kept_old.extend(before.map(|before| old[before]));
                kept_new.extend(now.map(|now| new[now]));
            }
        }
    }
    (kept_old, kept_new)
}
