//! One row per cluster. Values are compared cleaned, and shown as a source typed them.

use std::cmp::{Ordering, Reverse};
use std::sync::Arc;

use idemlink_fields::{FieldType, is_partial, magnitude};
use idemlink_records::{ClusterIx, Clusters, Column, FieldIx, GoldenTable, RecordIx, Table, ValueIx};
use idemlink_rules::{Count, Entity, Rules, Strategy};
use rayon::prelude::*;

const CLUSTERS_PER_TASK: usize = 4096;
const CLUSTERS_PER_WARMING: usize = 64;

/// A cleaned value as one record has it.
#[derive(Debug, Clone, Copy)]
pub struct Shown<'a> {
    pub text: &'a str,
    /// Its place among that record's values of the field.
    pub place: usize,
}

/// Makes the golden table of one entity.
pub struct Goldsmith<'a> {
    pub rules: &'a Rules,
    pub entity: &'a Entity,
    pub table: &'a Table,
    /// Per field, the cleaned values.
    pub cleaned: &'a [Arc<Column>],
    /// The same without the crowded values.
    pub matchable: &'a [Arc<Column>],
    pub shown: &'a (dyn Fn(RecordIx, FieldIx, ValueIx) -> Shown<'a> + Sync),
    pub clusters: &'a Clusters,
    /// Values that a cluster may not have, in order.
    pub rejected: &'a [(ClusterIx, FieldIx, ValueIx)],
    pub count: &'a (dyn Fn(ClusterIx, Count) -> u32 + Sync),
}

/// A record's value. Lists of them start with the most trusted, which wins any tie.
type Vote = (RecordIx, ValueIx);

impl Goldsmith<'_> {
    pub fn table(&self) -> GoldenTable {
        let distrust: Vec<usize> =
            self.table.sources().iter().map(|source| self.rules.distrust(&source.name)).collect();
        let part = |start: usize| {
            let mut part = GoldenTable::default();
            let (mut members, mut votes, mut text) = (Vec::new(), Vec::new(), String::new());
            for cluster in start..self.clusters.len().min(start + CLUSTERS_PER_TASK) {
                if cluster % CLUSTERS_PER_WARMING == 0 {
                    self.warm(&self.clusters.members_from(cluster, CLUSTERS_PER_WARMING));
                }
                members.clear();
                members.extend_from_slice(self.clusters.members(ClusterIx::new(cluster)));
                part.sources
                    .push(members.chunk_by(|&a, &b| self.table.source_of(a) == self.table.source_of(b)).count() as u32);
                members.sort_by_key(|&record| distrust[self.table.source_of(record)]);
                self.add_row(ClusterIx::new(cluster), &members, &mut part, &mut votes, &mut text);
            }
            part
        };
        let columns = self.entity.golden.iter().flat_map(|column| column.headings()).collect();
        let counts = self.entity.golden.len() - self.rules.fields.len();
        let mut whole = GoldenTable { columns, counts, ..GoldenTable::default() };
        for part in (0..self.clusters.len()).into_par_iter().step_by(CLUSTERS_PER_TASK).map(part).collect::<Vec<_>>() {
            whole.cells.append(&part.cells);
            whole.origins.append(&part.origins);
            whole.sources.extend(part.sources);
            whole.completeness.extend(part.completeness);
        }
        whole
    }

    /// A cluster's records lie far apart, and waiting for each in turn would take most of the time.
    fn warm(&self, records: &[RecordIx]) {
        self.matchable.iter().for_each(|column| column.cells.warm(records.iter().map(|record| record.index())));
        for (source, rows) in self.table.rows_of(records) {
            source.columns.iter().flatten().for_each(|column| column.warm(rows.clone()));
        }
    }

    fn add_row(
        &self,
        cluster: ClusterIx,
        members: &[RecordIx],
        table: &mut GoldenTable,
        votes: &mut Vec<Vote>,
        text: &mut String,
    ) {
        let mut filled = 0;
        for (field, column) in FieldIx::all(self.entity.golden.len()).zip(&self.entity.golden) {
            if let Strategy::Count(count) = column.strategy {
                table.cells.push(&(self.count)(cluster, count).to_string());
                table.origins.push([]);
                continue;
            }
            self.choose(field, members, votes);
            filled += u32::from(!votes.is_empty());
            for cell in 0..column.width() {
                let is_spread = matches!(column.strategy, Strategy::Top(_));
                let own = if is_spread { votes.get(cell..=cell).unwrap_or_default() } else { &votes[..] };
                text.clear();
                for (at, &(record, value)) in own.iter().enumerate() {
                    text.push_str(if at == 0 { "" } else { "; " });
                    text.push_str((self.shown)(record, field, value).text);
                }
                table.cells.push(text);
                table.origins.push(own.iter().copied());
            }
        }
        table.completeness.push(filled);
    }

    /// Leaves the winning values in `votes`.
    fn choose(&self, field: FieldIx, members: &[RecordIx], votes: &mut Vec<Vote>) {
        let strategy = self.entity.golden[field].strategy;
        match strategy {
            Strategy::With(other) if members.len() > 1 => {
                self.choose(other, members, votes);
                let has_winner = |record: &RecordIx| {
                    votes.iter().any(|(_, value)| self.cleaned[other].cells.of(*record).contains(value))
                };
                let voters: Vec<RecordIx> =
                    members.iter().copied().filter(|record| votes.is_empty() || has_winner(record)).collect();
                self.collect(field, &voters, votes);
            }
            _ => self.collect(field, members, votes),
        }
        if votes.len() < 2 {
            return;
        }
        let text = |vote: &Vote| self.cleaned[field].text(vote.1);
        match strategy {
            Strategy::All | Strategy::Top(_) => return most_common_first(votes),
            Strategy::MostCommon | Strategy::With(_) => most_common_first(votes),
            Strategy::Longest => votes.sort_by_key(|vote| Reverse(text(vote).chars().count())),
            Strategy::Min => votes.sort_by(|a, b| self.compare(field, a.1, b.1)),
            Strategy::Max => votes.sort_by(|a, b| self.compare(field, b.1, a.1)),
            Strategy::Newest(by) => {
                let time = |vote: &Vote| {
                    self.cleaned[by].cells.of(vote.0).iter().copied().max_by(|&a, &b| self.compare(by, a, b))
                };
                votes.sort_by(|a, b| match (time(a), time(b)) {
                    (Some(a), Some(b)) => self.compare(by, b, a),
                    (a, b) => b.is_some().cmp(&a.is_some()),
                });
            }
            Strategy::First | Strategy::Count(_) => {}
        }
        votes.truncate(1);
    }

    /// A crowded value, or a date that lacks a part, counts only where there is no other. A rejected one never does.
    fn collect(&self, field: FieldIx, members: &[RecordIx], votes: &mut Vec<Vote>) {
        votes.clear();
        for column in [&self.matchable[field], &self.cleaned[field]] {
            for &record in members {
                let start = votes.len();
                votes.extend(column.cells.of(record).iter().map(|&value| (record, value)));
                if votes.len() > start + 1 {
                    votes[start..].sort_by_cached_key(|&(_, value)| (self.shown)(record, field, value).place);
                }
            }
            if let Some(cluster) =
                members.first().filter(|_| !self.rejected.is_empty()).and_then(|&record| self.clusters.of(record))
            {
                votes.retain(|&(_, value)| self.rejected.binary_search(&(cluster, field, value)).is_err());
            }
            if !votes.is_empty() || Arc::ptr_eq(column, &self.cleaned[field]) {
                break;
            }
        }
        let kind = self.rules.fields[field].kind();
        let is_whole = |vote: &Vote| !is_partial(kind, self.cleaned[field].text(vote.1));
        if kind == FieldType::Date && votes.len() > 1 && votes.iter().any(is_whole) {
            votes.retain(is_whole);
        }
    }

    fn compare(&self, field: FieldIx, a: ValueIx, b: ValueIx) -> Ordering {
        let kind = self.rules.fields[field].kind();
        let key = |value: ValueIx| {
            let text = self.cleaned[field].text(value);
            (if kind == FieldType::Number { magnitude(kind, text) } else { None }, text)
        };
        key(a).cmp(&key(b))
    }
}

/// Keeps the first vote for each value.
fn most_common_first(votes: &mut Vec<Vote>) {
    if votes.iter().all(|vote| vote.1 == votes[0].1) {
        return votes.truncate(1);
    }
    let mut by_value: Vec<(ValueIx, usize)> = votes.iter().enumerate().map(|(at, vote)| (vote.1, at)).collect();
    by_value.sort_unstable();
    let mut ranked: Vec<_> =
        by_value.chunk_by(|a, b| a.0 == b.0).map(|run| (Reverse(run.len()), run[0].1, votes[run[0].1])).collect();
    ranked.sort_unstable();
    votes.clear();
    votes.extend(ranked.into_iter().map(|(.., vote)| vote));
}
