//! Puts the golden values that analysts set in place of those that survivorship chose.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::{once, repeat};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use idemlink_fields::Notation;
use idemlink_records::{
    ClusterIx, Column, EntityState, FieldIx, GoldenCell, GoldenTable, IdIx, Override, ValueIx,
};
use idemlink_rules::{Entity, Rules};

use crate::cleaning::clean_cell;
use crate::run::Run;

/// Sets an entity's overrides in its golden table. `ids` has the ID of each cluster. Returns the cleaned
/// columns, whose dictionaries have the new values too, so that ranks and exports can read them.
pub(crate) fn apply(
    run: &Run,
    entity: &Entity,
    state: &EntityState,
    ids: &[IdIx],
    golden: &mut GoldenTable,
) -> Vec<Arc<Column>> {
    let mut columns = run.cleaned.columns.clone();
    let mut cells = BTreeMap::new();
    for ((cluster, field), typed) in standing(run.rules, &run.prior.overrides, state, ids) {
        let cleaner = &run.cleaned.cleaners[field];
        let cleaned = clean_cell(cleaner, Notation::default(), [typed].into_iter());
        let dictionary = Arc::make_mut(&mut Arc::make_mut(&mut columns[field]).values);
        let mut first = GoldenCell {
            text: typed.to_owned(),
            ..GoldenCell::default()
        };
        // A total is always in standard form, since ranks, exports and typed formats read its text.
        if entity.golden[field].total().is_some() {
            first.text = cleaned.concat();
        }
        for text in &cleaned {
            first.values.push(ValueIx::new(dictionary.len()));
            dictionary.push(text);
        }

        // Under `top`, the other chosen values move down a place, unless the field is set to be empty.
        let span = entity.golden_span(field.index());
        let is_other = |value: &ValueIx| {
            cleaned
                .iter()
                .all(|text| text != dictionary.get(value.index()))
        };
        let chosen = span.clone().map(|column| golden.cell(cluster, column));
        let others = chosen.filter(|cell| !cleaned.is_empty() && cell.values.iter().any(is_other));
        let new_cells = once(first)
            .chain(others)
            .chain(repeat(GoldenCell::default()));
        cells.extend(span.map(|column| (cluster, column)).zip(new_cells));
    }
    let first_columns = (0..run.rules.fields.len()).map(|field| entity.golden_span(field).start);
    golden.replace(&cells, &Vec::from_iter(first_columns));
    columns
}

/// The value that stands for each cluster and field that has one.
fn standing<'o>(
    rules: &Rules,
    log: &'o [Override],
    state: &EntityState,
    ids: &[IdIx],
) -> BTreeMap<(ClusterIx, FieldIx), &'o str> {
    let log = Vec::from_iter(log.iter().filter(|entry| entry.entity == state.name));
    let ledger = &state.ledger;
    let places = ledger.places(&log.iter().map(|entry| entry.id.as_str()).collect());
    let current = |entry: &Override| ledger.current(*places.get(entry.id.as_str())?);
    let wanted: HashSet<IdIx> = log.iter().filter_map(|entry| current(entry)).collect();
    if wanted.is_empty() {
        return BTreeMap::new();
    }
    let clusters = ids.iter().copied().zip(ClusterIx::all(ids.len()));
    let clusters: HashMap<IdIx, ClusterIx> =
        clusters.filter(|(id, _)| wanted.contains(id)).collect();

    // An entry replaces the earlier ones on its own ID. Of those that remain, the latest counts.
    let mut latest = BTreeMap::new();
    for (position, entry) in log.iter().enumerate() {
        latest.insert((&entry.id, &entry.field), position);
    }
    let mut standing = BTreeMap::new();
    for position in BTreeSet::from_iter(latest.into_values()) {
        let entry = log[position];
        if let Some(value) = &entry.value
            && let Some(field) = rules.field(&entry.field)
            && let Some(&cluster) = current(entry).and_then(|id| clusters.get(&id))
        {
            standing.insert((cluster, field), value.as_str());
        }
    }
    standing
}
