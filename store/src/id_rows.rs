//! `idemlink_id`: every ID with its fate and, while it is in use, its golden record.

use std::collections::BTreeMap;

use idemlink_records::{
    ChangeKind, ClusterIx, EntityResult, EntityState, IdIx, Ledger, RankBasis, RecordIx, State, Status, ValueIx,
};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::Fault;
use crate::backend::{Backend, Cell, Shape};
use crate::json::{Few, array};

const IDS: Shape = Shape {
    name: "idemlink_id",
    columns: &[
        "entity",
        "id",
        "age",
        "digest",
        "created_run",
        "current_id",
        "merged_into",
        "merged_run",
        "parent_id",
        "records",
        "sources",
        "completeness",
        "golden",
        "members",
        "origins",
        "rank_key",
        "exports",
    ],
    key: 2,
};
const DIGEST: usize = 3;
/// IDs come mostly in the order of their clusters.
const CLUSTERS_PER_WARMING: usize = 128;

/// What a stored row has beyond the ledger.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Stamp {
    /// Of the cells after it, so that a run can tell which rows to write without reading them.
    digest: i64,
    created_run: Option<u32>,
}

fn digest(cells: &[Cell]) -> i64 {
    let add = |seed: u64, cell: &Cell| match cell {
        Cell::Null => xxh3_64_with_seed(&[0xFF], seed),
        Cell::Number(number) => xxh3_64_with_seed(&number.to_le_bytes(), seed),
        Cell::Real(number) => xxh3_64_with_seed(&number.to_le_bytes(), seed),
        Cell::Text(text) => xxh3_64_with_seed(text.as_bytes(), seed),
    };
    cells.iter().fold(0, add) as i64
}

/// The cells from `parent_id` on.
fn golden_cells(state: &State, result: &EntityResult, cluster: ClusterIx) -> [Cell; 9] {
    let (members, golden) = (result.clusters.members(cluster), &result.golden);
    let place = |(record, _): &(RecordIx, ValueIx)| members.partition_point(|member| member < record);
    [
        result.parent.and_then(|parent| state.entities[parent].id_of(members[0].index())).into(),
        members.len().into(),
        golden.sources(cluster).into(),
        golden.completeness(cluster).into(),
        array(golden.row(cluster).map(|text| (!text.is_empty()).then_some(text))).into(),
        array(members.iter().map(|&record| state.table.key(record))).into(),
        array(golden.row_origins(cluster).map(|origins| Few(origins.iter().map(place)))).into(),
        match &result.rank_by {
            RankBasis::Keys(keys) => hex::encode(keys.get(cluster.index())).into(),
            RankBasis::Counts(_) => Cell::Null,
        },
        (!result.exports.is_empty())
            .then(|| array(result.exports.iter().map(|export| export.included[cluster].then_some(&export.name))))
            .into(),
    ]
}

/// Writes the rows of one entity that differ from the stored ones.
pub(crate) fn save(
    database: &mut dyn Backend,
    state: &State,
    entity: &EntityState,
    result: Option<&EntityResult>,
    stored: &[Stamp],
) -> Result<(), Fault> {
    let ledger = &entity.ledger;
    let mut clusters: Vec<Option<ClusterIx>> = vec![None; ledger.len()];
    let mut created: Vec<Option<u32>> = (0..ledger.len()).map(|age| stored.get(age)?.created_run).collect();
    if let Some(result) = result {
        ClusterIx::all(result.ids.len()).for_each(|cluster| clusters[result.ids[cluster]] = Some(cluster));
        let new = result.changes.iter().filter(|change| change.kind == ChangeKind::Created);
        new.for_each(|change| created[change.id] = Some(state.facts.run));
    }
    let changed_row = |id: IdIx| {
        let merge = match ledger.statuses[id] {
            Status::Merged { into, run } => Some((ledger.text(into), run)),
            Status::Live | Status::Retired => None,
        };
        let golden = result.zip(clusters[id]).map(|(result, cluster)| golden_cells(state, result, cluster));
        let [parent, records, sources, completeness, golden, members, origins, rank_key, exports] =
            golden.unwrap_or([const { Cell::Null }; 9]);
        let mut row = [
            entity.name.as_str().into(),
            ledger.text(id).into(),
            id.0.into(),
            Cell::Null,
            created[id].into(),
            ledger.current(id).map(|current| ledger.text(current)).into(),
            merge.map(|(into, _)| into).into(),
            merge.map(|(_, run)| run).into(),
            parent,
            records,
            sources,
            completeness,
            golden,
            members,
            origins,
            rank_key,
            exports,
        ];
        let digest = digest(&row[DIGEST + 1..]);
        row[DIGEST] = digest.into();
        stored.get(id.index()).is_none_or(|stamp| stamp.digest != digest).then_some(row)
    };
    database.put_all(&IDS, IdIx::all(ledger.len()).filter_map(changed_row))
}

pub(crate) fn load(database: &mut dyn Backend, entity: &str) -> Result<(Ledger, Vec<Stamp>), Fault> {
    let sql = "SELECT i.id, i.age, i.digest, i.created_run, CAST(i.current_id IS NULL AS INTEGER), i.merged_run, \
               (SELECT age FROM idemlink_id WHERE entity = i.entity AND id = i.merged_into) \
               FROM idemlink_id i WHERE i.entity = $1";
    let mut rows = database.collect(sql, &[entity.into()], |row| {
        let small = |column| row.number(column).map(|number| number.map(|number| number as u32));
        let status = match (small(6)?.zip(small(5)?), small(4)?) {
            (Some((into, run)), _) => Status::Merged { into: IdIx(into), run },
            (None, Some(0)) => Status::Live,
            (None, _) => Status::Retired,
        };
        let stamp = Stamp { digest: row.number(2)?.unwrap_or_default(), created_run: small(3)? };
        Ok((small(1)?, Box::<str>::from(row.required(0)?), status, stamp))
    })?;
    rows.sort_unstable_by_key(|row| row.0);
    if rows.iter().zip(0..).any(|(row, age)| row.0 != Some(age)) {
        return Err(Fault::Damaged(format!("some IDs of `{entity}` are gone")));
    }
    let ledger =
        Ledger { ids: rows.iter().map(|row| &row.1).collect(), statuses: rows.iter().map(|row| row.2).collect() };
    Ok((ledger, rows.into_iter().map(|row| row.3).collect()))
}

pub(crate) type Stamps = BTreeMap<String, Vec<Stamp>>;
