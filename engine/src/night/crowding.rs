//! A value that many families share, such as a shelter's address, says nothing about any one of them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use idemlink_fields::family_code;
use idemlink_records::{Column, Facts, FieldIx, RecordIx, ValueIx};
use idemlink_rules::{Crowding, Rules};
use rayon::prelude::*;

use crate::CrowdedValue;

/// One crowded value, and the records in which it is.
pub(crate) struct Crowd {
    pub field: FieldIx,
    value: ValueIx,
    pub records: Vec<RecordIx>,
    pub summary: CrowdedValue,
    /// The value with the postcode that it is crowded in, and with none if the records without one count there.
    pub keys: Vec<(String, Option<String>)>,
}

/// Each field's values without the crowded ones, and those.
pub(crate) fn remove_crowded(rules: &Rules, cleaned: &[Arc<Column>]) -> (Vec<Arc<Column>>, Vec<Crowd>) {
    remove(rules, cleaned, |field, crowding| find(rules, cleaned, field, crowding))
}

/// The same for some of a run's records, by what that run found among all of them.
pub(crate) fn remove_remembered(
    rules: &Rules,
    cleaned: &[Arc<Column>],
    facts: &Facts,
) -> (Vec<Arc<Column>>, Vec<Crowd>) {
    remove(rules, cleaned, |field, crowding| {
        let Some(known) = facts.crowded.get(&rules.fields[field].name) else { return Vec::new() };
        let (column, mut crowds) = (&cleaned[field], Vec::new());
        for record in RecordIx::all(column.cells.len()) {
            let postcodes = crowding.within.into_iter().flat_map(|within| cleaned[within].texts(record.index()));
            let mut postcodes: Vec<Option<String>> = postcodes.map(|text| Some(text.to_owned())).collect();
            postcodes.resize(postcodes.len().max(1), None);
            for &value in column.cells.of(record) {
                let keys = postcodes.iter().map(|postcode| (column.text(value).to_owned(), postcode.clone()));
                let crowd = |key| Crowd {
                    field,
                    value,
                    records: vec![record],
                    summary: CrowdedValue::default(),
                    keys: vec![key],
                };
                crowds.extend(keys.filter(|key| known.contains(key)).map(crowd));
            }
        }
        crowds
    })
}

fn remove(
    rules: &Rules,
    cleaned: &[Arc<Column>],
    find: impl Fn(FieldIx, &Crowding) -> Vec<Crowd> + Sync,
) -> (Vec<Arc<Column>>, Vec<Crowd>) {
    let of_field = |at: usize| {
        let crowds =
            rules.fields[at].crowding.as_ref().map_or_else(Vec::new, |crowding| find(FieldIx::new(at), crowding));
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
    // No fewer than its names: a name counts unless the last one was the same.
    let mut mentions = vec![(0_u32, (field, ValueIx(u32::MAX))); column.values.len()];
    uses.clone().for_each(|(value, record)| {
        let (count, last) = &mut mentions[value];
        names_of(record).for_each(|name| *count += u32::from(std::mem::replace(last, name) != name));
    });
    let is_suspect: Vec<bool> = mentions.into_iter().map(|(count, _)| count as usize > crowding.above).collect();
    let mut users: Vec<(usize, RecordIx)> = uses.filter(|&(value, _)| is_suspect[value]).collect();
    users.sort_unstable();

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
    for own in users.chunk_by(|a, b| a.0 == b.0) {
        let (value, records) = (ValueIx::new(own[0].0), own.iter().map(|&(_, record)| record));
        let (groups, most_common) = by_postcode(records, crowding.within.map(|postcodes| &*cleaned[postcodes]));
        for (postcode, records) in groups {
            let names = count_names(&records);
            if names > crowding.above {
                let text = [column.text(value)].into_iter().chain(postcode).collect::<Vec<_>>().join(", ");
                let summary = CrowdedValue {
                    field: rules.fields[field].name.clone(),
                    value: text,
                    names,
                    records: records.len(),
                };
                let postcodes = [postcode].into_iter().chain((postcode == most_common).then_some(None));
                let keys =
                    postcodes.map(|postcode| (column.text(value).to_owned(), postcode.map(str::to_owned))).collect();
                crowds.push(Crowd { field, value, records, summary, keys });
            }
        }
    }
    crowds
}

type ByPostcode<'a> = BTreeMap<Option<&'a str>, Vec<RecordIx>>;

/// Records with no postcode count with the most common one, which is returned too.
fn by_postcode<'a>(
    records: impl Iterator<Item = RecordIx>,
    postcodes: Option<&'a Column>,
) -> (ByPostcode<'a>, Option<&'a str>) {
    let mut groups = ByPostcode::new();
    let mut blanks = Vec::new();
    for record in records {
        let own: BTreeSet<&str> = postcodes.into_iter().flat_map(|column| column.texts(record.index())).collect();
        blanks.extend(own.is_empty().then_some(record));
        own.into_iter().for_each(|postcode| groups.entry(Some(postcode)).or_default().push(record));
    }
    let most_common =
        groups.iter().min_by_key(|(_, records)| Reverse(records.len())).and_then(|(&postcode, _)| postcode);
    groups.entry(most_common).or_default().extend(blanks);
    (groups, most_common)
}

fn without(column: &Column, crowds: &[Crowd]) -> Column {
    let mut gone: Vec<_> =
        crowds.iter().flat_map(|crowd| crowd.records.iter().map(|&record| (record, crowd.value))).collect();
    gone.sort_unstable();
    gone.dedup();
    let (mut column, mut kept) = (column.clone(), Vec::new());
    for own in gone.chunk_by(|a, b| a.0 == b.0) {
        let record = own[0].0;
        kept.extend(column.cells.of(record).iter().filter(|&&value| !own.contains(&(record, value))));
        column.cells.set(record.index(), &mut kept);
    }
    column
}
