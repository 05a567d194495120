//! `idemlink_review`: the pairs that the last run wants an analyst to look at, the most valuable
//! first.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use idemlink_records::{
    Clusters, EntityResult, EntityState, RecordIx, RecordName, ReviewPair, State, Table,
};

use crate::backend::{Backend, Row, TableShape};
use crate::{Cell, Fault};

const REVIEW: TableShape = TableShape {
    name: "idemlink_review",
    columns: &[
        "entity", "position", "a", "b", "reason", "score", "a_id", "b_id",
    ],
    key: 2,
};

/// Replaces the queue by the pairs of this run.
pub(crate) fn save(
    database: &mut dyn Backend,
    state: &State,
    results: &[EntityResult],
) -> Result<(), Fault> {
    let entities = state.entities.iter().zip(results);
    let rows = entities.flat_map(|(entity, result)| {
        let pairs = most_valuable_first(result).into_iter().enumerate();
        pairs.map(move |(position, pair)| row(&state.table, entity, position, pair))
    });
    database.script("DELETE FROM idemlink_review")?;
    database.upsert_rows(&REVIEW, rows)
}

/// Replaces the pairs of a slice's records. A pair that was queued keeps its position. The others take
/// the positions that are free, or else go last, until the next whole run sorts the queue.
pub(crate) fn save_slice(
    database: &mut dyn Backend,
    prior: &State,
    state: &State,
    results: &[EntityResult],
) -> Result<(), Fault> {
    for ((entity, result), prior_entity) in state.entities.iter().zip(results).zip(&prior.entities)
    {
        let mut queued = queued_pairs(database, &prior.table, prior_entity)?;
        if queued.is_empty() && result.review.is_empty() {
            continue;
        }
        let length = length(database, &entity.name)?;
        let pairs = most_valuable_first(result);
        let kept_positions = Vec::from_iter(pairs.iter().map(|pair| {
            let names = [pair.a, pair.b].map(|record| state.table.name(record).to_string());
            queued.get_mut(&names)?.pop()
        }));
        let mut free = BTreeSet::from_iter(queued.into_values().flatten());
        let mut last_positions = length..;
        let mut rows = Vec::new();
        for (pair, kept) in pairs.into_iter().zip(kept_positions) {
            let position = kept
                .or_else(|| free.pop_first())
                .or_else(|| last_positions.next());
            rows.push(row(
                &state.table,
                entity,
                position.expect("the range has no end"),
                pair,
            ));
        }
        database.upsert_rows(&REVIEW, rows.into_iter())?;
        close_gaps(database, &entity.name, free, length)?;
    }
    Ok(())
}

/// Returns how many pairs an entity's queue has.
pub(crate) fn length(database: &mut dyn Backend, entity: &str) -> Result<usize, Fault> {
    let sql = "SELECT max(position) FROM idemlink_review WHERE entity = $1";
    let mut rows = database.collect(sql, &[entity.into()], |row| row.number_u32(0))?;
    let last_position = rows.pop().flatten();
    Ok(last_position.map_or(0, |position| position as usize + 1))
}

/// The positions of the queued pairs that have both records in a slice, by the names of the two.
fn queued_pairs(
    database: &mut dyn Backend,
    table: &Table,
    entity: &EntityState,
) -> Result<BTreeMap<[String; 2], Vec<usize>>, Fault> {
    const SELECT: &str = "SELECT a, b, position FROM idemlink_review WHERE entity = $1 AND a_id";
    let read = |row: &dyn Row| {
        let names = [row.required_string(0)?, row.required_string(1)?];
        Ok((names, row.number_u32(2)?.unwrap_or_default() as usize))
    };
    let ids = Vec::from_iter(entity.ledger.ids.iter());
    let mut rows = database.collect_by_keys(SELECT, &entity.name, &ids, read)?;
    if entity.assigned_ids.contains(&None) {
        let sql = format!("{SELECT} IS NULL");
        rows.extend(database.collect(&sql, &[entity.name.as_str().into()], read)?);
    }
    let is_in_slice =
        |name: &String| RecordName::parse(name).is_some_and(|name| table.find(&name).is_some());
    let mut positions = BTreeMap::<_, Vec<_>>::new();
    for (names, position) in rows {
        if names.iter().all(is_in_slice) {
            positions.entry(names).or_default().push(position);
        }
    }
    Ok(positions)
}

/// Removes the pairs at these positions, and moves the last ones of the queue there.
fn close_gaps(
    database: &mut dyn Backend,
    entity: &str,
    gaps: BTreeSet<usize>,
    length: usize,
) -> Result<(), Fault> {
    let keys = gaps
        .iter()
        .flat_map(|&position| [entity.into(), position.into()]);
    database.delete(&REVIEW, keys.collect())?;
    let new_length = length - gaps.len();
    let last_pairs = (new_length..length).filter(|position| !gaps.contains(position));
    for (from, &to) in last_pairs.zip(&gaps) {
        let sql = "UPDATE idemlink_review SET position = $1 WHERE entity = $2 AND position = $3";
        database.execute(sql, &[to.into(), entity.into(), from.into()])?;
    }
    Ok(())
}

fn row(table: &Table, entity: &EntityState, position: usize, pair: &ReviewPair) -> [Cell; 8] {
    [
        entity.name.as_str().into(),
        position.into(),
        table.name(pair.a).to_string().into(),
        table.name(pair.b).to_string().into(),
        pair.reason.as_str().into(),
        Cell::Real(pair.score),
        entity.id_of(pair.a.index()).into(),
        entity.id_of(pair.b.index()).into(),
    ]
}

fn most_valuable_first(result: &EntityResult) -> Vec<&ReviewPair> {
    let mut pairs: Vec<&ReviewPair> = result.review.iter().collect();
    // No value is negative, so their bits are in the same order as they are.
    pairs.sort_by_cached_key(|pair| Reverse(review_value(pair, &result.clusters).to_bits()));
    pairs
}

/// A pair is worth more the stronger it is, and the more records it would join.
fn review_value(pair: &ReviewPair, clusters: &Clusters) -> f64 {
    let records = cluster_size(clusters, pair.a) + cluster_size(clusters, pair.b);
    pair.score * (records as f64).sqrt()
}

fn cluster_size(clusters: &Clusters, record: RecordIx) -> usize {
    let cluster = clusters.of(record);
    cluster.map_or(1, |cluster| clusters.members(cluster).len())
}
