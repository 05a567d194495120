//! `idemlink_attached`: the attached rows. `idemlink_attachment` finds them by the clusters that they apply to.

use std::collections::{BTreeMap, BTreeSet};

use idemlink_records::{AttachedRow, RecordName};

use crate::Fault;
use crate::backend::{Backend, Row, Shape};
use crate::batch::Cell;

const ROWS: Shape = Shape { name: "idemlink_attached", columns: &["source", "row_id", "content"], key: 2 };
const ATTACHMENTS: Shape =
    Shape { name: "idemlink_attachment", columns: &["entity", "id", "source", "row_id"], key: 0 };

type Rows = BTreeMap<RecordName, AttachedRow>;

fn read(row: &dyn Row) -> Result<(RecordName, AttachedRow), Fault> {
    Ok((RecordName::new(row.required(0)?, row.required(1)?), serde_json::from_str(row.required(2)?)?))
}

pub(crate) fn load(database: &mut dyn Backend) -> Result<Rows, Fault> {
    Ok(database.collect("SELECT source, row_id, content FROM idemlink_attached", &[], read)?.into_iter().collect())
}

/// Those that apply to one cluster.
pub(crate) fn of_cluster(database: &mut dyn Backend, entity: &str, id: &str) -> Result<Rows, Fault> {
    let sql = "SELECT source, row_id, content FROM idemlink_attachment JOIN idemlink_attached USING (source, row_id) \
               WHERE entity = $1 AND id = $2";
    Ok(database.collect(sql, &[entity.into(), id.into()], read)?.into_iter().collect())
}

fn attachments(rows: &Rows) -> BTreeSet<[&str; 4]> {
    let mut all = BTreeSet::new();
    for (name, row) in rows {
        for (entity, ids) in &row.applies {
            all.extend(ids.iter().map(|id| [entity, id, &name.source, &name.id].map(String::as_str)));
        }
    }
    all
}

pub(crate) fn save(database: &mut dyn Backend, old: &Rows, new: &Rows) -> Result<(), Fault> {
    let key = |name: &RecordName| [&name.source, &name.id].map(|text| Cell::from(text.as_str()));
    database.delete(&ROWS, old.keys().filter(|name| !new.contains_key(name)).flat_map(key).collect())?;
    let changed = new.iter().filter(|&(name, row)| old.get(name) != Some(row)).map(|(name, row)| {
        let [source, id] = key(name);
        [source, id, serde_json::to_string(row).expect("a row is plain data").into()]
    });
    database.put_all(&ROWS, changed)?;

    let (old, new) = (attachments(old), attachments(new));
    database.delete(
        &Shape { key: 4, ..ATTACHMENTS },
        old.difference(&new).flat_map(|cells| cells.map(Cell::from)).collect(),
    )?;
    database.put_all(&ATTACHMENTS, new.difference(&old).map(|cells| cells.map(Cell::from)))
}
