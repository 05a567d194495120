//! A value that many families share, such as a shelter's address, says nothing about any one of them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use idemlink_fields::family_code;
use idemlink_records::{Cells, Column, FieldIx, Lists, RecordIx, ValueIx};
use idemlink_rules::{Crowding, Rules};
use rayon::prelude::*;

use crate::CrowdedValue;

/// One crowded value, and the records in which it is.
pub(crate) struct Crowd {
    pub field: FieldIx,
    value: ValueIx,
    pub records: Vec<RecordIx>,
    pub summary: CrowdedValue,
}

/// Each field's values without the crowded ones, and those.
pub(crate) fn remove_crowded(rules: &Rules, cleaned: &[Arc<Column>]) -> (Vec<Arc<Column>>, Vec<Crowd>) {
    let of_field = |at: usize| {
        let crowds = rules.fields[at]
            .crowding
            .as_ref()
            .map_or_else(Vec::new, |crowding| find(rules, cleaned, FieldIx::new(at), crowding));
        (if crowds.is_empty() { Arc::clone(&cleaned[at]) } else { Arc::new(without(&cleaned[at], &crowds)) }, crowds)
    };
    let (matchable, crowds): (Vec<_>, Vec<_>) =
        (0..cleaned.len()).into_par_iter().with_max_len(1).map(of_field).unzip();
    (matchable, crowds.into_iter().flatten().collect())
}

fn find(rules: &Rules, cleaned: &[Arc<Column>], field: FieldIx, crowding: &Crowding) -> Vec<Crowd> {
    let column = &cleaned[field];
    let names_of = |record: RecordIx| {
        let mut cells = crowding.per.iter().map(|&per| (per, cleaned[per].cells.of(record)));
        let (per, names) = cells.find(|(_, names)| !names.is_empty()).unwrap_or((field, &[]));
        names.iter().map(move |&name| (per, name))
    };
    let uses = RecordIx::all(column.cells.len())
        .flat_map(|record| column.cells.of(record).iter().map(move |value| (value.index(), record)));
    let mut mentions = vec![0; column.values.len()];
    uses.clone().for_each(|(value, record)| mentions[value] += names_of(record).len());
    let users = Lists::grouped(mentions.len(), uses.filter(|&(value, _)| mentions[value] > crowding.above));

    let mut codes: HashMap<(FieldIx, ValueIx), String> = HashMap::default();
    let mut count_names = |records: &[RecordIx]| {
        let seen: HashSet<_> = records.iter().flat_map(|&record| names_of(record)).collect();
        if seen.len() <= crowding.above {
            return seen.len();
        }
        for &(per, name) in &seen {
            codes.entry((per, name)).or_insert_with(|| family_code(rules.fields[per].kind(), cleaned[per].text(name)));
        }
        seen.iter().map(|name| &codes[name]).collect::<HashSet<_>>().len()
    };
    let mut crowds = Vec::new();
    for (value, records) in ValueIx::all(users.len()).zip(users.iter()).filter(|(_, records)| !records.is_empty()) {
        for (postcode, records) in by_postcode(records, crowding.within.map(|postcodes| &*cleaned[postcodes])) {
            let names = count_names(&records);
            if names > crowding.above {
                let text = [column.text(value)].into_iter().chain(postcode).collect::<Vec<_>>().join(", ");
                let summary = CrowdedValue {
                    field: rules.fields[field].name.clone(),
                    value: text,
                    names,
                    records: records.len(),
                };
                crowds.push(Crowd { field, value, records, summary });
            }
        }
    }
    crowds
}

/// Records with no postcode count with the most common one.
fn by_postcode<'a>(records: &[RecordIx], postcodes: Option<&'a Column>) -> BTreeMap<Option<&'a str>, Vec<RecordIx>> {
    let mut groups: BTreeMap<Option<&str>, Vec<RecordIx>> = BTreeMap::new();
    let mut blanks = Vec::new();
    for &record in records {
        let own: BTreeSet<&str> = postcodes.into_iter().flat_map(|column| column.texts(record.index())).collect();
        blanks.extend(own.is_empty().then_some(record));
        own.into_iter().for_each(|postcode| groups.entry(Some(postcode)).or_default().push(record));
    }
    let most_common =
        groups.iter().min_by_key(|(_, records)| Reverse(records.len())).and_then(|(&postcode, _)| postcode);
    groups.entry(most_common).or_default().extend(blanks);
    groups
}

fn without(column: &Column, crowds: &[Crowd]) -> Column {
    let mut gone: Vec<_> =
        crowds.iter().flat_map(|crowd| crowd.records.iter().map(|&record| (record, crowd.value))).collect();
    gone.sort_unstable();
    gone.dedup();
    let (mut gone, mut cells, mut kept) = (gone.into_iter().peekable(), Cells::default(), Vec::new());
    for (record, cell) in RecordIx::all(column.cells.len()).zip(column.cells.iter()) {
        kept.extend(cell.iter().filter(|&&value| gone.next_if_eq(&(record, value)).is_none()));
        cells.push_set(&mut kept);
    }
    Column { values: column.values.clone(), cells }
}
