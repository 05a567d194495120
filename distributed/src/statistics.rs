//! What only the whole table can tell: how its columns are written, and which values are crowded.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use idemlink::Result;
use idemlink_fields::{Notation, NotationEvidence};
use idemlink_pipeline::statistics::{CrowdKey, NotationFinder, TableStatistics, count_crowds};
use idemlink_records::{FieldIx, RecordIx};
use xxhash_rust::xxh3::xxh3_64;

use crate::shuffle_row::{ShuffleRow, kind, texts};
use crate::stages::Stages;

/// A source, and the position of a field.
type SourceField = (String, usize);
/// The position of a field, and a crowd's keys.
type Crowded = (usize, Vec<CrowdKey>);

fn added_up(
    notes: Vec<(SourceField, NotationEvidence)>,
) -> BTreeMap<SourceField, NotationEvidence> {
    let mut evidence: BTreeMap<SourceField, NotationEvidence> = BTreeMap::new();
    for (column, part) in notes {
        evidence.entry(column).or_default().add(&part);
    }
    evidence
}

impl Stages {
    pub(crate) fn notation_finder<'a>(
        &'a self,
        earlier: &'a TableStatistics,
    ) -> NotationFinder<'a> {
        NotationFinder {
            rules: &self.rules,
            cleaners: &self.fitted.preparer.cleaners,
            earlier,
        }
    }

    /// Notes the upsert sources whose new rows would be misread among the stored ones.
    pub(crate) fn learn_misfits(&mut self, notes: Vec<(SourceField, NotationEvidence)>) {
        let finder = self.notation_finder(&self.fitted.prior.statistics);
        let mut misfits = BTreeMap::new();
        for ((source, field), evidence) in added_up(notes) {
            let field = FieldIx::new(field);
            if finder.could_misfit(&source, field)
                && let Some(message) = finder.misfit(&source, field, &evidence)
            {
                misfits.entry(source).or_insert(message);
            }
        }
        self.broadcast.misfits = misfits;
    }

    /// Sends each distinct date or number to one node, so that it counts once in its column.
    pub(crate) fn to_notations(&self, records: &[ShuffleRow]) -> Vec<ShuffleRow> {
        let mut distinct = foldhash::HashSet::default();
        for record in records {
            let cells = record
                .values()
                .iter()
                .zip(&*self.fitted.preparer.cleaners)
                .enumerate();
            for (field, (cell, _)) in cells.filter(|(_, (_, cleaner))| cleaner.has_notation()) {
                distinct.extend(texts(cell).map(|text| (record.name().0, field, text)));
            }
        }
        let mut routed = Vec::with_capacity(distinct.len());
        for (source, field, text) in distinct {
            let node = self.route(0, xxh3_64(text.as_bytes()));
            let cells = [source, &field.to_string(), text];
            routed.push(ShuffleRow::new(kind::RAW_VALUE, node, cells));
        }
        routed
    }

    /// Gives a note for each column, with the evidence that its distinct values give of its
    /// notation.
    pub(crate) fn notations(&self, raw_values: &[ShuffleRow]) -> Vec<ShuffleRow> {
        let mut columns: BTreeMap<(&str, &str), BTreeSet<&str>> = BTreeMap::new();
        for row in raw_values {
            columns.entry(row.name()).or_default().insert(&row.cells[2]);
        }
        let mut notes = Vec::new();
        for ((source, field), values) in columns {
            let field: usize = field.parse().expect("it was written as a number");
            let evidence = self.fitted.preparer.cleaners[field].evidence(values.into_iter());
            notes.push(ShuffleRow::note(&((source, field), evidence)));
        }
        notes
    }

    /// Adds up the evidence, and settles the notation of each column of these sources.
    pub(crate) fn learn_notations(
        &mut self,
        sources: &[String],
        notes: Vec<(SourceField, NotationEvidence)>,
    ) -> Result<()> {
        let mut evidence = added_up(notes);
        // What all of a source's rows showed counts for those that its `where` left.
        let mut earlier = TableStatistics::clone(&self.fitted.prior.statistics);
        let learnt = Arc::make_mut(&mut self.fitted.preparer.statistics);
        for (source, statistics) in std::mem::take(&mut learnt.sources) {
            earlier.add_notations(&source, statistics.notations);
        }
        for source in sources {
            let columns = self.columns(source);
            for field in FieldIx::all(self.rules.fields.len()).filter(|&field| columns[field]) {
                let finder = self.notation_finder(&earlier);
                let of_column = evidence.remove(&(source.clone(), field.index()));
                let found = finder.by_evidence(source, field, &of_column.unwrap_or_default())?;
                if found.is_settled && found.notation != Notation::default() {
                    let name = self.rules.fields[field].name.clone();
                    let learnt = Arc::make_mut(&mut self.fitted.preparer.statistics);
                    learnt.add_notations(source, [(name, found.notation)]);
                }
            }
        }
        Ok(())
    }

    /// Sends each record to where each of its values is counted.
    pub(crate) fn to_crowds(&self, records: &[ShuffleRow]) -> Result<Vec<ShuffleRow>> {
        let table = self.table(records)?;
        let mut routed = Vec::new();
        let cleaned = self.fitted.preparer.clean(&self.rules, &table);
        for (field, definition) in FieldIx::all(table.fields().len()).zip(&self.rules.fields) {
            let Some(crowding) = &definition.crowding else {
                continue;
            };
            let read = crowding
                .per
                .iter()
                .copied()
                .chain(crowding.within)
                .chain(crowding.homes)
                .chain([field])
                .collect();
            for record in RecordIx::all(table.len()) {
                let values = cleaned.columns[field].texts(record.index());
                let nodes: BTreeSet<i64> = values
                    .map(|text| self.route(field.index(), xxh3_64(text.as_bytes())))
                    .collect();
                routed.extend(
                    nodes
                        .into_iter()
                        .map(|node| ShuffleRow::routed(&table, record, &read, node)),
                );
            }
        }
        Ok(routed)
    }

    /// Gives a note for each crowded value that belongs to this node.
    pub(crate) fn crowds(&self, node: i64, records: &[ShuffleRow]) -> Result<Vec<ShuffleRow>> {
        let table = self.table(records)?;
        let cleaned = self.fitted.preparer.clean(&self.rules, &table);
        let mut crowds = count_crowds(&self.rules, &table, &cleaned);
        // The records' other values belong to other nodes, and only some of their holders are here.
        crowds.retain(|crowd| {
            self.route(crowd.field.index(), xxh3_64(crowd.keys[0].0.as_bytes())) == node
        });
        Ok(crowds
            .into_iter()
            .map(|crowd| ShuffleRow::note(&(crowd.field.index(), crowd.keys)))
            .collect())
    }

    pub(crate) fn learn_crowds(&mut self, crowds: Vec<Crowded>) {
        let learnt = Arc::make_mut(&mut self.fitted.preparer.statistics);
        for (field, keys) in crowds {
            learnt.add_crowd(
                &self.rules.fields[field].name,
                &keys,
                &self.fitted.prior.statistics,
            );
        }
    }
}
