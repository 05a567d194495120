//! A value that many families share, such as a shelter's address, says nothing about any one of
//! them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use idemlink_fields::family_code;
use idemlink_records::{Column, FieldIx, RecordIx, Registers, Table, ValueIx};
use idemlink_rules::{Crowding, Rules};
use rayon::prelude::*;

use crate::summary::CrowdedValue;

/// A cleaned value, with the postcode in which it is crowded if its field is counted by postcode.
pub type CrowdKey = (String, Option<String>);

/// Crowded values, by the name of their field.
pub type CrowdKeys = BTreeMap<String, BTreeSet<CrowdKey>>;

/// The limit on addresses is this many times that on names, as families move and addresses are
/// misspelt.
const HOMES_PER_NAME: usize = 2;

/// One crowded value, and the records in which it counts as missing.
pub struct Crowd {
    /// The field that holds the value.
    pub field: FieldIx,
    value: ValueIx,
    /// The records that have the value.
    pub records: Vec<RecordIx>,
    /// The first key has the postcode in which the value is crowded. A second one has none, if the
    /// records without a postcode count there.
    pub keys: Vec<CrowdKey>,
    /// How many family names it was seen with. It is 0 if the crowd was not counted in this table.
    pub names: usize,
}

impl Crowd {
    /// The crowd as the summary lists it.
    pub(crate) fn summary(&self, rules: &Rules) -> CrowdedValue {
        CrowdedValue {
            field: rules.fields[self.field].name.clone(),
            value: match &self.keys[0] {
                (value, Some(postcode)) => format!("{value}, {postcode}"),
                (value, None) => value.clone(),
            },
            names: self.names,
            records: self.records.len(),
        }
    }
}

/// Counts the crowds of a table that has every record of each value, in order of field.
pub(crate) fn count(rules: &Rules, table: &Table, cleaned: &[Arc<Column>]) -> Vec<Crowd> {
    let registers = &registers_of_every_entity(rules, table);
    let fields = rules.fields.par_iter().enumerate().with_max_len(1);
    fields
        .filter_map(|(position, field)| Some((FieldIx::new(position), field.crowding.as_ref()?)))
        .flat_map_iter(|(field, crowding)| {
            count_in_field(rules, cleaned, registers, field, crowding)
        })
        .collect()
}

/// The rows whose names are not counted. However many rows of a register share a value, it cannot
/// join them, and a name beside it still picks out one of them.
fn registers_of_every_entity(rules: &Rules, table: &Table) -> Registers {
    let mut names: Vec<String> = rules
        .registers()
        .map(|source| source.name.clone())
        .collect();
    for entity in &rules.entities {
        names.retain(|name| entity.has_register(name));
    }
    Registers::new(table, &names)
}

/// Finds the crowded values of a whole table among a few of its records. Each record gets a crowd
/// of its own.
pub(crate) fn recall(rules: &Rules, cleaned: &[Arc<Column>], crowded: &CrowdKeys) -> Vec<Crowd> {
    let mut crowds = Vec::new();
    for (position, field) in FieldIx::all(rules.fields.len()).zip(&rules.fields) {
        let (Some(crowding), Some(known)) = (&field.crowding, crowded.get(&field.name)) else {
            continue;
        };
        let column = &cleaned[position];
        for record in RecordIx::all(column.cells.len()) {
            let postcodes = postcodes_of(cleaned, crowding, record);
            for &value in column.cells.of(record) {
                for postcode in &postcodes {
                    let key = (column.text(value).to_owned(), postcode.map(str::to_owned));
                    if known.contains(&key) {
                        crowds.push(Crowd {
                            field: position,
                            value,
                            records: vec![record],
                            keys: vec![key],
                            names: 0,
                        });
                    }
                }
            }
        }
    }
    crowds
}

/// The postcodes under which a record's values are counted, or `None` alone if it has none.
fn postcodes_of<'a>(
    cleaned: &'a [Arc<Column>],
    crowding: &Crowding,
    record: RecordIx,
) -> Vec<Option<&'a str>> {
    let mut postcodes = Vec::new();
    if let Some(field) = crowding.within {
        postcodes.extend(cleaned[field].texts(record.index()).map(Some));
    }
    if postcodes.is_empty() {
        postcodes.push(None);
    }
    postcodes
}

/// Each field's cleaned values without the crowded ones. `crowds` are in order of field.
pub(crate) fn matchable(cleaned: &[Arc<Column>], crowds: &[Crowd]) -> Vec<Arc<Column>> {
    let by_field: Vec<&[Crowd]> = crowds.chunk_by(|a, b| a.field == b.field).collect();
    let thinned: Vec<(FieldIx, Column)> = by_field
        .into_par_iter()
        .map(|crowds| (crowds[0].field, without(&cleaned[crowds[0].field], crowds)))
        .collect();
    let mut matchable = cleaned.to_vec();
    for (field, column) in thinned {
        matchable[field] = Arc::new(column);
    }
    matchable
}

/// Finds the crowds of one field.
fn count_in_field(
    rules: &Rules,
    cleaned: &[Arc<Column>],
    registers: &Registers,
    field: FieldIx,
    crowding: &Crowding,
) -> Vec<Crowd> {
    let column = &cleaned[field];
    let postcodes = crowding.within.map(|postcodes| &*cleaned[postcodes]);
    let mut families = Families {
        rules,
        cleaned,
        registers,
        crowding,
        codes: HashMap::default(),
    };
    let mut crowds = Vec::new();
    for uses in families.suspects(column).chunk_by(|a, b| a.0 == b.0) {
        let value = uses[0].0;
        let records = uses.iter().map(|&(_, record)| record);
        let (groups, most_common) = by_postcode(records, postcodes);
        for (postcode, records) in groups {
            let names = families.count(&records);
            let is_crowded =
                names > crowding.above || (names > 2 && families.have_many_homes(&records));
            if !is_crowded {
                continue;
            }
            let text = column.text(value);
            let mut keys = vec![(text.to_owned(), postcode.map(str::to_owned))];
            if postcode == most_common {
                keys.push((text.to_owned(), None));
            }
            crowds.push(Crowd {
                field,
                value,
                records,
                keys,
                names,
            });
        }
    }
    crowds
}

/// A value of one of the fields that hold names.
type Name = (FieldIx, ValueIx);

/// Tells how many families some records are of.
struct Families<'a> {
    rules: &'a Rules,
    cleaned: &'a [Arc<Column>],
    /// The rows that count as having no name.
    registers: &'a Registers,
    crowding: &'a Crowding,
    /// The family code of each name that was met so far.
    codes: HashMap<Name, String>,
}

impl<'a> Families<'a> {
    /// A record's names: its values in the first of the name fields in which it has any.
    fn names(&self, record: RecordIx) -> impl Iterator<Item = Name> + use<'a> {
        let cleaned = self.cleaned;
        let field = self
            .crowding
            .per
            .iter()
            .copied()
            .find(|&field| !cleaned[field].cells.of(record).is_empty())
            .filter(|_| !self.registers.has(record));
        field.into_iter().flat_map(move |field| {
            cleaned[field]
                .cells
                .of(record)
                .iter()
                .map(move |&name| (field, name))
        })
    }

    /// The values of a column that may be crowded, each with each of its records, in order. They
    /// are few.
    fn suspects(&self, column: &Column) -> Vec<(ValueIx, RecordIx)> {
        let uses = RecordIx::all(column.cells.len()).flat_map(|record| {
            column
                .cells
                .of(record)
                .iter()
                .map(move |&value| (value, record))
        });
        let mut usage = vec![Usage::default(); column.values.len()];
        let counted = uses
            .clone()
            .filter(|&(_, record)| !self.registers.has(record));
        for (value, record) in counted {
            let usage = &mut usage[value];
            usage.records += 1;
            for name in self.names(record) {
                usage.changes_of_name += u32::from(usage.last_name != Some(name));
                usage.last_name = Some(name);
            }
        }
        let is_suspect: Vec<bool> = usage
            .iter()
            .map(|usage| usage.may_be_crowded(self.crowding))
            .collect();
        let mut suspects: Vec<(ValueIx, RecordIx)> =
            uses.filter(|&(value, _)| is_suspect[value]).collect();
        suspects.sort_unstable();
        suspects
    }

    /// The family code of a name, which its variant spellings share.
    fn code(&mut self, name @ (field, value): Name) -> &str {
        let field_type = self.rules.fields[field].field_type();
        self.codes
            .entry(name)
            .or_insert_with(|| family_code(field_type, self.cleaned[field].text(value)))
    }

    /// How many family codes these records' names have.
    fn count(&mut self, records: &[RecordIx]) -> usize {
        let names: HashSet<Name> = records
            .iter()
            .flat_map(|&record| self.names(record))
            .collect();
        let codes: HashSet<String> = names
            .into_iter()
            .map(|name| self.code(name).to_owned())
            .collect();
        codes.len()
    }

    /// Whether the records are at many addresses, with no family at over half of those. Where a few
    /// surnames are very common, this is what tells a clerk's email from that of a family that
    /// often moved.
    fn have_many_homes(&mut self, records: &[RecordIx]) -> bool {
        let Some(field) = self.crowding.homes else {
            return false;
        };
        let addresses = &self.cleaned[field];
        let mut homes = HashSet::default();
        let mut homes_by_family: HashMap<String, HashSet<&str>> = HashMap::default();
        for &record in records {
            for name in self.names(record) {
                homes.extend(addresses.texts(record.index()));
                homes_by_family
                    .entry(self.code(name).to_owned())
                    .or_default()
                    .extend(addresses.texts(record.index()));
            }
        }
        homes.len() > HOMES_PER_NAME * self.crowding.above
            && homes_by_family
                .values()
                .all(|few| 2 * few.len() <= homes.len())
    }
}

/// What one pass over the records can tell of a value.
#[derive(Clone, Default)]
struct Usage {
    /// How many records have the value.
    records: u32,
    /// How often the name differed from the one before. This is at least the number of distinct
    /// names.
    changes_of_name: u32,
    last_name: Option<Name>,
}

impl Usage {
    /// Whether the value has enough names, or enough records, to be worth an exact count.
    fn may_be_crowded(&self, crowding: &Crowding) -> bool {
        let may_have_many_names = self.changes_of_name as usize > crowding.above;
        let may_have_many_homes =
            crowding.homes.is_some() && self.records as usize > HOMES_PER_NAME * crowding.above;
        may_have_many_names || (may_have_many_homes && self.changes_of_name > 2)
    }
}

/// The records of one value, by postcode.
type ByPostcode<'a> = BTreeMap<Option<&'a str>, Vec<RecordIx>>;

/// Groups records by postcode. Those without one count with the most common one, which is returned
/// too.
fn by_postcode<'a>(
    records: impl Iterator<Item = RecordIx>,
    postcodes: Option<&'a Column>,
) -> (ByPostcode<'a>, Option<&'a str>) {
    let mut groups = ByPostcode::new();
    let mut blanks = Vec::new();
    for record in records {
        let of_record: BTreeSet<&str> = postcodes
            .into_iter()
            .flat_map(|column| column.texts(record.index()))
            .collect();
        if of_record.is_empty() {
            blanks.push(record);
        }
        for postcode in of_record {
            groups.entry(Some(postcode)).or_default().push(record);
        }
    }
    let most_common = groups
        .iter()
        .min_by_key(|(_, records)| Reverse(records.len()))
        .and_then(|(&postcode, _)| postcode);
    groups.entry(most_common).or_default().extend(blanks);
    (groups, most_common)
}

/// A copy of a column in which each crowd's records lack its value.
fn without(column: &Column, crowds: &[Crowd]) -> Column {
    let mut removals: Vec<_> = crowds
        .iter()
        .flat_map(|crowd| crowd.records.iter().map(|&record| (record, crowd.value)))
        .collect();
    removals.sort_unstable();
    removals.dedup();
    let mut column = column.clone();
    let mut kept = Vec::new();
    for of_record in removals.chunk_by(|a, b| a.0 == b.0) {
        let record = of_record[0].0;
        let values = column.cells.of(record).iter();
        kept.extend(values.filter(|&&value| !of_record.contains(&(record, value))));
        column.cells.set(record.index(), &mut kept);
    }
    column
}
