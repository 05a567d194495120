//! The order of a golden table.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use idemlink_fields::{DAY, FieldType, first_day, magnitude, time_of_day};
use idemlink_records::{ClusterIx, Column, FieldIx, GoldenTable, IdIx, Ledger, Lists, RankBasis};
use idemlink_rules::{Count, Entity, RankBy, Ranked, Rules};
use rayon::prelude::*;

use crate::survivorship::ValueOrder;

const CLUSTERS_PER_TASK: usize = 4096;

/// The inputs from which [`order`](Self::order) ranks the clusters of one entity.
pub struct Ranking<'a> {
    /// The rule file, which gives the fields' types.
    pub rules: &'a Rules,
    /// The entity, whose `rank_by` says what to order by.
    pub entity: &'a Entity,
    /// The entity's golden table. It must still have its cleaned values.
    pub golden: &'a GoldenTable,
    /// The cleaned values of each field.
    pub cleaned: &'a [Arc<Column>],
    /// Returns one of a cluster's counts.
    pub count: &'a (dyn Fn(ClusterIx, Count) -> u32 + Sync),
}

/// Returns the clusters sorted by the text of their IDs.
fn sorted_by_id(ids: &[IdIx], ledger: &Ledger) -> Vec<ClusterIx> {
    let mut cluster_of_id = vec![None; ledger.len()];
    for cluster in ClusterIx::all(ids.len()) {
        cluster_of_id[ids[cluster]] = Some(cluster);
    }
    ledger
        .ids
        .order()
        .into_iter()
        .filter_map(|id| cluster_of_id[id as usize])
        .collect()
}

/// Sorts the clusters by their keys, keeping the order of those that tie.
///
/// Few keys are distinct, so only those are compared. The clusters then take a counting sort.
fn sorted_by_key(keys: &Lists<u8>, clusters: &[ClusterIx]) -> Vec<ClusterIx> {
    let mut numbers: HashMap<&[u8], u32> = HashMap::default();
    let key_numbers: Vec<u32> = keys
        .iter()
        .map(|key| {
            let next = numbers.len() as u32;
            *numbers.entry(key).or_insert(next)
        })
        .collect();
    let mut distinct = Vec::from_iter(numbers);
    distinct.par_sort_unstable();
    let mut ranks = vec![0; distinct.len()];
    for (rank, &(_, number)) in distinct.iter().enumerate() {
        ranks[number as usize] = rank;
    }
    let ranked = clusters
        .iter()
        .map(|&cluster| (ranks[key_numbers[cluster] as usize], cluster));
    Lists::grouped(ranks.len(), ranked).items().to_vec()
}

/// Returns the column that every golden table has for this criterion, if there is one and the
/// highest comes first.
fn count_column(by: &RankBy) -> Option<&'static str> {
    if by.is_ascending {
        return None;
    }
    match by.measure {
        Ranked::Count(Count::Sources) => Some("sources"),
        Ranked::Count(Count::Records) => Some("records"),
        Ranked::Count(Count::Completeness) => Some("completeness"),
        Ranked::Count(Count::Inside(_) | Count::Attached(_))
        | Ranked::Golden(_)
        | Ranked::Total(_) => None,
    }
}

/// Appends bytes that sort as a cleaned number does. With its sign bit flipped, a signed integer
/// sorts as its bytes do.
fn push_number(cleaned: &str, key: &mut Vec<u8>) {
    let number = magnitude(FieldType::Number, cleaned).unwrap_or(i128::MAX);
    key.extend((number ^ i128::MIN).to_be_bytes());
}

impl Ranking<'_> {
    /// Returns the clusters in order of `rank_by` and then of ID, and each cluster's sort key. The
    /// keys are bytes that sort as `rank_by` does. `ids` has the ID of each cluster.
    pub fn order(&self, ids: &[IdIx], ledger: &Ledger) -> (Vec<ClusterIx>, Lists<u8>) {
        let batches: Vec<Lists<u8>> = (0..ids.len())
            .into_par_iter()
            .step_by(CLUSTERS_PER_TASK)
            .map(|start| self.sort_keys(start..ids.len().min(start + CLUSTERS_PER_TASK)))
            .collect();
        let mut keys = Lists::default();
        for batch in batches {
            keys.append(&batch);
        }
        let order = sorted_by_key(&keys, &sorted_by_id(ids, ledger));
        (order, keys)
    }

    /// Returns how a database can reproduce the order. It keeps the `keys` from
    /// [`order`](Self::order) only if the counts that every cluster has are not enough.
    pub fn basis(&self, keys: Lists<u8>) -> RankBasis {
        match self.entity.rank_by.iter().map(count_column).collect() {
            Some(columns) => RankBasis::Counts(columns),
            None => RankBasis::Keys(keys),
        }
    }

    fn sort_keys(&self, clusters: Range<usize>) -> Lists<u8> {
        let mut keys = Lists::default();
        let mut key = Vec::new();
        for cluster in clusters.map(ClusterIx::new) {
            for &by in &self.entity.rank_by {
                self.push_key(cluster, by, &mut key);
            }
            keys.push(key.drain(..));
        }
        keys
    }

    /// Returns the instant of a cluster's first golden date in a field. The day is that of
    /// `cleaned`, and the time of day is the one that the golden table shows.
    fn instant(&self, cluster: ClusterIx, field: FieldIx, cleaned: &str) -> i64 {
        let cell = self
            .golden
            .row(cluster)
            .nth(self.entity.golden_span(field.index()).start)
            .unwrap_or_default();
        let shown = cell.split("; ").next().unwrap_or(cell);
        first_day(cleaned).map_or(i64::MIN, |day| day * DAY + time_of_day(shown))
    }

    /// Appends the bytes by which a cluster sorts under one criterion. No cluster's bytes are a
    /// prefix of another's, so the criteria can follow each other in one key.
    fn push_key(&self, cluster: ClusterIx, by: RankBy, key: &mut Vec<u8>) {
        // A value starts with a byte that is never inverted, so that a missing one comes last in
        // either direction.
        let mut start = key.len();
        match by.measure {
            Ranked::Count(count) => key.extend((self.count)(cluster, count).to_be_bytes()),
            Ranked::Total(cell) => {
                let total = self.golden.text(cluster, cell);
                key.push(u8::from(total.is_empty()));
                start += 1;
                if !total.is_empty() {
                    push_number(total, key);
                }
            }
            Ranked::Golden(field) => {
                let columns = self.entity.golden_span(field.index());
                let value = self.golden.chosen(cluster, columns).next();
                key.push(u8::from(value.is_none()));
                start += 1;
                if let Some(value) = value {
                    self.push_value(cluster, field, self.cleaned[field].text(value), key);
                }
            }
        }
        if !by.is_ascending {
            for byte in &mut key[start..] {
                *byte = !*byte;
            }
        }
    }

    /// Appends bytes that sort from the lowest golden value up.
    fn push_value(&self, cluster: ClusterIx, field: FieldIx, cleaned: &str, key: &mut Vec<u8>) {
        match ValueOrder::of(self.rules.fields[field].field_type()) {
            ValueOrder::Numeric => push_number(cleaned, key),
            ValueOrder::Chronological => {
                let instant = self.instant(cluster, field, cleaned);
                key.extend((instant ^ i64::MIN).to_be_bytes());
            }
            // A zero ends the text, so the text itself may have none.
            ValueOrder::Alphabetical => {
                key.extend(cleaned.bytes().map(|byte| byte.max(1)).chain([0]))
            }
        }
    }
}
