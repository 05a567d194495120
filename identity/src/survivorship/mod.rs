//! Makes the golden table: one row per cluster. Values are compared cleaned, and shown as a source
//! typed them.
//!
//! A cluster's records lie far apart in memory. So each step is done for a batch of clusters at
//! once, and their loads overlap.

mod scale;
mod strategies;
mod totals;

use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;

use idemlink_fields::{Cleaner, time_of_day};
use idemlink_records::{
    Cells, ClusterIx, Clusters, Column, FieldIx, GoldenBatch, GoldenTable, Lists, RecordIx, Table,
    Texts, ValueIx,
};
use idemlink_rules::{Count, Entity, Rules, Strategy, Total};
use rayon::prelude::*;

pub(crate) use scale::ValueOrder;
use scale::{Extreme, Scale};
use strategies::{Candidate, Chooser};
pub use totals::total_of;

/// A cleaned value as one record typed it.
#[derive(Debug, Clone, Copy)]
pub struct TypedValue<'a> {
    /// The text to show in the golden table.
    pub text: &'a str,
    /// The value's position among that record's values of the field.
    pub place: usize,
}

/// The inputs from which [`table`](Self::table) makes the golden table of one entity.
pub struct Survivorship<'a> {
    /// The rule file, which gives the fields' types and how far each source is trusted.
    pub rules: &'a Rules,
    /// The entity, which gives the strategy of each column.
    pub entity: &'a Entity,
    /// The records as their sources typed them.
    pub table: &'a Table,
    /// The cleaner of each field.
    pub cleaners: &'a [Cleaner],
    /// The cleaned values of each field.
    pub cleaned: &'a [Arc<Column>],
    /// The cleaned values of each field, less the crowded ones. Where a field has no crowded value,
    /// this is the same `Arc` as in `cleaned`.
    pub matchable: &'a [Arc<Column>],
    /// Returns how a record typed one of its cleaned values.
    pub shown: &'a (dyn Fn(RecordIx, FieldIx, ValueIx) -> TypedValue<'a> + Sync),
    /// Returns each way in which a record typed one of its cleaned dates. They may differ in the
    /// time of day.
    pub spellings: &'a (dyn Fn(RecordIx, FieldIx, ValueIx) -> Vec<&'a str> + Sync),
    /// The entity's clusters.
    pub clusters: &'a Clusters,
    /// The values that attached rows bar from a cluster's golden record, sorted.
    pub rejected: &'a [(ClusterIx, FieldIx, ValueIx)],
    /// Returns one of a cluster's counts, for the columns that show one.
    pub count: &'a (dyn Fn(ClusterIx, Count) -> u32 + Sync),
}

/// The records of a batch of clusters.
#[derive(Default)]
struct Members {
    /// The records of each cluster, most trusted first.
    by_trust: Lists<RecordIx>,
    /// For each item of `by_trust`, its position among [`Clusters::members`]. These are stored in
    /// [`Cells`], which is why they have the type of a value.
    positions: Vec<ValueIx>,
    /// How many sources each cluster has records from.
    source_counts: Vec<u32>,
}

/// The surviving values in one column of the golden table, for a batch of clusters.
struct SurvivorColumn {
    field: FieldIx,
    /// One list for each cluster.
    survivors: Lists<Candidate>,
}

impl SurvivorColumn {
    /// Returns one cell for each cluster, with what `pick` gives for each of its survivors.
    fn cells(&self, pick: impl Fn(Candidate) -> ValueIx) -> Cells {
        let picked = Vec::from_iter(self.survivors.items().iter().copied().map(pick));
        let mut cells = Cells::with_capacity(self.survivors.len());
        for row in 0..self.survivors.len() {
            cells.push(&picked[self.survivors.span(row)]);
        }
        cells
    }
}

impl<'a> Survivorship<'a> {
    /// Makes the golden table, on all cores.
    pub fn table(&self) -> GoldenTable {
        let distrust: Vec<usize> = self
            .table
            .sources()
            .iter()
            .map(|source| self.rules.distrust(&source.name))
            .collect();
        let scales: Vec<Scale> = FieldIx::all(self.rules.fields.len())
            .map(|field| Scale::of(self, field))
            .collect();
        let parts = (0..self.clusters.len())
            .into_par_iter()
            .step_by(GoldenBatch::ROWS)
            .map(|start| {
                let end = self.clusters.len().min(start + GoldenBatch::ROWS);
                self.batch(start..end, &distrust, &scales)
            });
        let headings = self
            .entity
            .golden
            .iter()
            .flat_map(|column| column.headings());
        let golden = self.entity.golden.iter().enumerate();
        let totals = golden.filter(|(_, column)| column.total().is_some());
        GoldenTable {
            columns: headings.collect(),
            counts: self.entity.golden.len() - self.rules.fields.len(),
            totals: totals
                .map(|(position, _)| self.entity.golden_span(position).start)
                .collect(),
            parts: parts.collect(),
        }
    }

    /// Makes the golden rows of a range of clusters. `distrust` has an entry for each source of the
    /// table, and `scales` for each field.
    fn batch(&self, clusters: Range<usize>, distrust: &[usize], scales: &[Scale]) -> GoldenBatch {
        let members = self.members(clusters.clone(), distrust);
        let first_cluster = ClusterIx::new(clusters.start);
        let chooser = Chooser::new(self, scales, first_cluster, &members.by_trust);

        let mut completeness = vec![0; clusters.len()];
        let mut columns = Vec::new();
        for (field, column) in FieldIx::all(scales.len()).zip(&self.entity.golden) {
            let survivors = chooser.survivors(field);
            for (filled, of_cluster) in completeness.iter_mut().zip(survivors.iter()) {
                *filled += u32::from(!of_cluster.is_empty());
            }
            if let Strategy::Top(width) = column.strategy {
                for rank in 0..width {
                    let at_rank = survivors
                        .iter()
                        .map(|of_cluster| of_cluster.get(rank).copied());
                    columns.push(SurvivorColumn {
                        field,
                        survivors: at_rank.collect(),
                    });
                }
            } else {
                columns.push(SurvivorColumn { field, survivors });
            }
        }

        let values = columns
            .iter()
            .map(|column| column.cells(|survivor| survivor.value));
        let origins = columns
            .iter()
            .map(|column| column.cells(|survivor| members.positions[survivor.member as usize]));
        GoldenBatch {
            values: values.collect(),
            origins: origins.collect(),
            cells: self.write_rows(clusters, &columns, members.by_trust.items()),
            sources: members.source_counts,
            completeness,
        }
    }

    /// Lists the records of each cluster by the trust in their source, and then in record order.
    fn members(&self, clusters: Range<usize>, distrust: &[usize]) -> Members {
        let mut members = Members::default();
        // Each entry is the distrust of the source, the record, the source and the position.
        let mut entries: Vec<(u32, RecordIx, u32, u32)> = Vec::new();
        for cluster in clusters.map(ClusterIx::new) {
            let records = self.clusters.members(cluster).iter().zip(0..);
            entries.extend(records.map(|(&record, position)| {
                let source = self.table.source_of(record);
                (distrust[source] as u32, record, source as u32, position)
            }));
            let by_source = entries.chunk_by(|(_, _, a, _), (_, _, b, _)| a == b);
            members.source_counts.push(by_source.count() as u32);
            entries.sort_unstable();
            members
                .positions
                .extend(entries.iter().map(|&(.., position)| ValueIx(position)));
            members
                .by_trust
                .push(entries.drain(..).map(|(_, record, ..)| record));
        }
        members
    }

    /// Writes the text of each cell, row by row: first the fields' columns, and then the counts and
    /// totals.
    fn write_rows(
        &self,
        clusters: Range<usize>,
        columns: &[SurvivorColumn],
        members: &[RecordIx],
    ) -> Texts {
        let count_columns = &self.entity.golden[self.rules.fields.len()..];
        let texts: Vec<Vec<&str>> = columns
            .iter()
            .map(|column| self.typed_texts(column, members))
            .collect();
        let bytes: usize = texts.iter().flatten().map(|text| text.len()).sum();
        let width = columns.len() + count_columns.len();
        let mut cells = Texts::new();
        cells.reserve(clusters.len() * width, bytes + bytes / 16);

        let mut digits = String::new();
        for (row, cluster) in clusters.map(ClusterIx::new).enumerate() {
            for (column, texts) in columns.iter().zip(&texts) {
                if let Some(total) = self.entity.golden[column.field].total() {
                    cells.push(&self.total(cluster, total));
                    continue;
                }
                match &texts[column.survivors.span(row)] {
                    [] => cells.push(""),
                    [only] => cells.push(only),
                    several => cells.push(&several.join("; ")),
                }
            }
            for column in count_columns {
                if let Some(total) = column.total() {
                    cells.push(&self.total(cluster, total));
                    continue;
                }
                let Strategy::Count(count) = column.strategy else {
                    unreachable!("only counts and totals follow the fields")
                };
                digits.clear();
                write!(digits, "{}", (self.count)(cluster, count))
                    .expect("a string takes any text");
                cells.push(&digits);
            }
        }
        cells
    }

    fn total(&self, cluster: ClusterIx, total: Total) -> String {
        let members = self.clusters.members(cluster).iter().copied();
        total_of(total, self.cleaned, members)
    }

    /// Returns each surviving value of a column as its record typed it.
    fn typed_texts(&self, column: &SurvivorColumn, members: &[RecordIx]) -> Vec<&'a str> {
        let field = column.field;
        let survivors = column.survivors.items();
        let records = survivors
            .iter()
            .map(|survivor| members[survivor.member as usize]);
        // Most records have one value, which is shown as typed. A record with several gets an empty
        // text here, and the loop finds out which of them survived.
        let mut texts = self.table.only_texts(field, records);
        let is_date =
            ValueOrder::of(self.rules.fields[field].field_type()) == ValueOrder::Chronological;
        let extreme_date = Extreme::of(self.entity.golden[field].strategy).filter(|_| is_date);
        for (text, &Candidate { member, value }) in texts.iter_mut().zip(survivors) {
            if let Some(extreme) = extreme_date
                && text.is_empty()
            {
                // The record has several dates, and two of them may be on the day that survived.
                let spellings = (self.spellings)(members[member as usize], field, value);
                *text = extreme
                    .first_by(spellings, |typed| time_of_day(typed))
                    .unwrap_or_default();
            } else if text.is_empty() || !self.cleaners[field].is_shown_as_typed(text) {
                *text = (self.shown)(members[member as usize], field, value).text;
            }
        }
        texts
    }
}
