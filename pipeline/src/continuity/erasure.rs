//! Forgets a record, and recognizes its row when it comes again.
//!
//! An [`Erasure`] keeps only keyed digests of the record's id and values. [`History::forget`] makes
//! one, and an [`ErasureIndex`] looks rows up among those of a source.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use idemlink_fields::FieldType;
use idemlink_records::{
    AttachedRow, Erasure, ErasureKey, FieldIx, RecordIx, RecordName, Renames, State, Table,
    pseudonym,
};
use idemlink_rules::{Rules, Where};

use super::override_erasure::erase_overrides;
use super::sources::{fields_read, of_source};
use crate::history::History;
use crate::versions::{VersionReader, Versions, VersionsBuilder, joint_digest};

/// The digests of a version's values in these fields: as typed, which outlasts a change of
/// cleaning, and as cleaned, which outlasts a new spelling. A row without values has none, as it
/// would stand for every blank row.
fn digests_of(
    versions: &Versions,
    version: RecordIx,
    key: &ErasureKey,
    fields: &[FieldIx],
) -> BTreeSet<String> {
    // A prior table holds several values in one cell.
    let joined = |&field: &FieldIx| Vec::from_iter(versions.table.texts(version, field)).join("; ");
    let typed: Vec<String> = fields.iter().map(joined).collect();
    let sorted = |&field: &FieldIx| {
        BTreeSet::from_iter(versions.cleaned.columns[field].texts(version.index()))
    };
    let cleaned: Vec<BTreeSet<&str>> = fields.iter().map(sorted).collect();

    let mut digests = BTreeSet::new();
    if typed.iter().any(|cell| !cell.is_empty()) {
        digests.insert(key.digest("typed", typed.iter().map(|cell| [cell])));
    }
    if cleaned.iter().any(|cell| !cell.is_empty()) {
        digests.insert(key.digest("cleaned", cleaned));
    }
    digests
}

/// An attached row is known by its id and the IDs that it carries. Its values, such as "no answer",
/// are anyone's.
fn digest_of_carried_ids(key: &ErasureKey, row: &AttachedRow) -> String {
    key.digest(
        "ties",
        [BTreeSet::from_iter(
            row.carried_ids.values().map(|carried| &carried.id),
        )],
    )
}

/// The erasures that a row fits, each by its position in the state's list.
#[derive(Debug, Clone, Copy, Default)]
pub struct Recognized {
    /// The erasure of a record that had the row's id.
    pub by_id: Option<usize>,
    /// The erasure of a record that had the row's values when it was forgotten.
    pub by_values: Option<usize>,
    /// The erasure of a record whose row was seen with these values after it was forgotten.
    pub by_later_values: Option<usize>,
}

/// The erasures of one source, by their digests.
pub struct ErasureIndex {
    by_id: BTreeMap<ErasureKey, HashMap<String, Vec<usize>>>,
    /// Erasures with one key and the same fields share a row's digests.
    by_values: BTreeMap<(ErasureKey, Vec<FieldIx>), HashMap<String, KnownValues>>,
}

/// Which values of an erasure a digest is of, with the erasure's position.
#[derive(Clone, Copy)]
enum KnownValues {
    Forgotten(usize),
    Later(usize),
}

/// The fields that an erasure's digests cover, or `None` if the rules no longer have one of them.
fn fields_of(rules: &Rules, erasure: &Erasure) -> Option<Vec<FieldIx>> {
    erasure
        .fields
        .iter()
        .map(|name| rules.field(name))
        .collect()
}

impl ErasureIndex {
    /// Indexes the erasures of this source.
    pub fn new(rules: &Rules, erasures: &[Erasure], source: &str) -> Self {
        let mut index = Self {
            by_id: BTreeMap::new(),
            by_values: BTreeMap::new(),
        };
        for (position, erasure) in erasures.iter().enumerate() {
            if erasure.source == source {
                index.add(rules, erasure, position);
            }
        }
        index
    }

    fn add(&mut self, rules: &Rules, erasure: &Erasure, position: usize) {
        let by_digest = self.by_id.entry(erasure.key.clone()).or_default();
        for digest in &erasure.ids {
            by_digest.entry(digest.clone()).or_default().push(position);
        }
        let Some(fields) = fields_of(rules, erasure).filter(|fields| !fields.is_empty()) else {
            return;
        };
        let digests = self
            .by_values
            .entry((erasure.key.clone(), fields))
            .or_default();
        for digest in &erasure.later_values {
            digests
                .entry(digest.clone())
                .or_insert(KnownValues::Later(position));
        }
        for digest in &erasure.values {
            digests.insert(digest.clone(), KnownValues::Forgotten(position));
        }
    }

    /// Whether the source has no erasures.
    pub fn is_empty(&self) -> bool {
        self.by_id.is_empty()
    }

    /// The positions of the erasures that had this id. There are several where a source uses its
    /// ids again.
    pub fn of_id(&self, id: &str) -> Vec<usize> {
        self.by_id
            .iter()
            .filter_map(|(key, digests)| digests.get(&key.of_id(id)))
            .flatten()
            .copied()
            .collect()
    }

    /// Whether an attached row was forgotten. `erasures` are those that the index was made of.
    pub fn covers_attached(&self, erasures: &[Erasure], id: &str, row: &AttachedRow) -> bool {
        let mut of_id = self
            .of_id(id)
            .into_iter()
            .map(|position| &erasures[position]);
        of_id.any(|erasure| {
            erasure.values.is_empty()
                || erasure
                    .values
                    .contains(&digest_of_carried_ids(&erasure.key, row))
        })
    }

    /// The erasures that fit a row with this id and this version's values.
    pub fn recognize(&self, id: &str, versions: &Versions, version: RecordIx) -> Recognized {
        let mut recognized = Recognized::default();
        for ((key, fields), known) in &self.by_values {
            for digest in digests_of(versions, version, key, fields) {
                match known.get(digest.as_str()) {
                    Some(&KnownValues::Forgotten(position)) => {
                        recognized.by_values = Some(position)
                    }
                    Some(&KnownValues::Later(position)) => {
                        recognized.by_later_values = Some(position)
                    }
                    None => {}
                }
            }
        }
        let of_id = self.of_id(id);
        recognized.by_id = recognized
            .by_values
            .filter(|position| of_id.contains(position))
            .or(of_id.last().copied());
        recognized
    }
}

/// Adds the digests of a version's values to an erasure. `columns` are the fields that its source
/// has.
///
/// If the erasure has digests that can still be compared, the new ones are later values. If not,
/// they become its values.
pub(super) fn learn_values(
    rules: &Rules,
    erasure: &mut Erasure,
    versions: &Versions,
    version: RecordIx,
    columns: &[FieldIx],
) {
    if !erasure.values.is_empty()
        && let Some(fields) = fields_of(rules, erasure)
    {
        let digests = digests_of(versions, version, &erasure.key, &fields);
        let unknown = digests.difference(&erasure.values).cloned();
        erasure.later_values.extend(unknown);
        return;
    }
    let fields = without_timestamps(rules, columns);
    erasure.fields = fields
        .iter()
        .map(|&field| rules.fields[field].name.clone())
        .collect();
    erasure.values = digests_of(versions, version, &erasure.key, &fields);
    erasure.later_values.clear();
}

/// Leaves out the dates that no rule or filter reads. Such a date is mostly a timestamp, which
/// changes while the record stays what it was.
fn without_timestamps(rules: &Rules, fields: &[FieldIx]) -> Vec<FieldIx> {
    let mut read = fields_read(rules);
    read.extend(rules.filters().flat_map(Where::fields));
    fields
        .iter()
        .copied()
        .filter(|field| {
            read.contains(field) || !may_be_timestamp(rules.fields[*field].field_type())
        })
        .collect()
}

fn may_be_timestamp(field_type: FieldType) -> bool {
    match field_type {
        FieldType::Date => true,
        FieldType::Exact
        | FieldType::Text
        | FieldType::Code
        | FieldType::Surname
        | FieldType::GivenName
        | FieldType::FullName
        | FieldType::Organization
        | FieldType::Party
        | FieldType::Address
        | FieldType::Phone
        | FieldType::Email
        | FieldType::Postcode
        | FieldType::Number
        | FieldType::Point => false,
    }
}

/// The forgotten records in a table that was made without knowing these erasures, such as a backup.
///
/// `has_left` says whether a record is known to be in no source now. Such a record is recognized by
/// its values, whatever its id.
pub fn covered_records(
    reader: VersionReader,
    erasures: &[Erasure],
    table: &Table,
    has_left: impl Fn(RecordIx) -> bool,
) -> Vec<RecordIx> {
    let positions = table.positions_of(&reader.rules.field_names());
    let mut covered = Vec::new();
    for (source_position, source) in table.sources().iter().enumerate() {
        let index = ErasureIndex::new(reader.rules, erasures, &source.name);
        if index.is_empty() {
            continue;
        }
        let records = table.span(source_position).map(RecordIx::new);
        let mut builder = VersionsBuilder::new(reader);
        for record in records.clone() {
            builder.add_record(table, record, &positions);
        }
        let versions = builder.finish();
        let renumbers = reader.metadata.renumbering.contains(&source.name);
        for (version, record) in RecordIx::all(source.len()).zip(records) {
            let recognized = index.recognize(table.key(record).1, &versions, version);
            let is_known_by_values =
                recognized.by_values.is_some() && (renumbers || has_left(record));
            let is_known_by_id = recognized.by_id.is_some() && !renumbers;
            if is_known_by_values || is_known_by_id {
                covered.push(record);
            }
        }
    }
    covered
}

impl History<'_> {
    /// Erases these records and attached rows, and returns the pseudonyms that they have from now
    /// on. The records of the prior run stay in its table under their pseudonyms, so that the next
    /// run sees them leave.
    pub fn forget(
        &mut self,
        reader: VersionReader,
        names: &BTreeSet<RecordName>,
    ) -> BTreeSet<RecordName> {
        let mut erasures = self.state.erasures.clone();
        let mut renames = Renames {
            erases: true,
            ..Renames::default()
        };
        let mut earlier_selves = Vec::new();
        for name in names {
            let erasure = erasure_of(reader, &self.state, name, ErasureKey::of(&erasures));
            let position = add_erasure(&mut erasures, erasure);
            renames.add_record(&name.source, &name.id, pseudonym(position));
            let earlier = earlier_names(reader, &self.state, name);
            let earlier = earlier.into_iter().filter(|name| !names.contains(name));
            for (number, name) in earlier.enumerate() {
                let id = format!(
                    "{}, earlier {} in run {}",
                    pseudonym(position),
                    number + 1,
                    self.state.metadata.run
                );
                renames.add_record(&name.source, &name.id, id);
                earlier_selves.push(name);
            }
        }
        let pseudonyms: BTreeSet<RecordName> =
            names.iter().map(|name| renames.record(name)).collect();
        let earlier_selves: BTreeSet<RecordName> = earlier_selves
            .iter()
            .map(|name| renames.record(name))
            .collect();
        self.rename(renames);
        if !pseudonyms.is_empty() {
            let state = self.state.to_mut();
            state.erasures = erasures;
            erase_overrides(reader, state, &pseudonyms);
            let attached = &state.attached;
            state.attached = attached.select(|row| !pseudonyms.contains(&attached.name(row)));
            state.departed.retain(|name, _| !pseudonyms.contains(name));
            for entity in &mut state.entities {
                entity
                    .histories
                    .retain(|name, _| !earlier_selves.contains(name));
            }
            drop_earlier_versions(reader, state);
        }
        pseudonyms
    }
}

/// The records of the same source that left earlier, and that no entity's rules can tell from this
/// one. They are most likely the same record, before its case was closed and opened again, so their
/// ids are erased too.
fn earlier_names(reader: VersionReader, state: &State, name: &RecordName) -> BTreeSet<RecordName> {
    let Some(record) = state.table.find(name) else {
        return BTreeSet::new();
    };
    let mut builder = VersionsBuilder::new(reader);
    let version = builder.add_record(
        &state.table,
        record,
        &state.table.positions_of(&reader.rules.field_names()),
    );
    let versions = builder.finish();
    let mut equal = BTreeSet::new();
    let mut different = BTreeSet::new();
    for entity in &reader.rules.entities {
        let Some(stored) = state.entity(&entity.name) else {
            continue;
        };
        let digest = versions.digest(reader.metadata, version, &entity.fields_read());
        for (other, past) in of_source(&stored.histories, &name.source) {
            let Some(values) = past
                .departure
                .as_ref()
                .and_then(|departure| departure.values.clone())
            else {
                continue;
            };
            let known = joint_digest(values);
            if known != digest {
                different.insert(other);
            } else if known != 0 {
                equal.insert(other);
            }
        }
    }
    equal
        .difference(&different)
        .filter(|other| state.table.find(other).is_none())
        .map(|&other| other.clone())
        .collect()
}

/// Makes an erasure with the digests of whatever the state has under this name: a record, a
/// remembered record or an attached row.
fn erasure_of(reader: VersionReader, state: &State, name: &RecordName, key: ErasureKey) -> Erasure {
    let rules = reader.rules;
    let mut erasure = Erasure::of_id(&name.source, &name.id, key);
    let mut builder = VersionsBuilder::new(reader);
    let all_fields = FieldIx::all(rules.fields.len());
    let columns: Vec<FieldIx> = if let Some(record) = state.table.find(name) {
        let positions = state.table.positions_of(&rules.field_names());
        let (source, _) = state.table.locate(record);
        builder.add_record(&state.table, record, &positions);
        all_fields
            .filter(|&field| positions[field].is_some_and(|place| source.columns[place].is_some()))
            .collect()
    } else if let Some(departed) = state
        .departed
        .get(name)
        .and_then(|versions| versions.last())
    {
        builder.add_departed(&name.source, departed, true);
        all_fields
            .filter(|&field| departed.values.contains_key(&rules.fields[field].name))
            .collect()
    } else {
        if let Some(row) = state.attached.get(name) {
            let digest = digest_of_carried_ids(&erasure.key, &row);
            erasure.values.insert(digest);
        }
        return erasure;
    };
    learn_values(
        rules,
        &mut erasure,
        &builder.finish(),
        RecordIx(0),
        &columns,
    );
    erasure
}

/// Adds an erasure to the list, and returns its position. If the same record was forgotten before,
/// that erasure absorbs the new one.
pub fn add_erasure(erasures: &mut Vec<Erasure>, erasure: Erasure) -> usize {
    let is_same = |known: &Erasure| {
        let either_is_blank = known.values.is_empty() || erasure.values.is_empty();
        let was_seen = !known.values.is_disjoint(&erasure.values)
            || !known.later_values.is_disjoint(&erasure.values);
        known.source == erasure.source
            && !known.ids.is_disjoint(&erasure.ids)
            && (either_is_blank || was_seen)
    };
    match erasures.iter().position(is_same) {
        Some(position) => {
            erasures[position].absorb(&erasure);
            position
        }
        None => {
            erasures.push(erasure);
            erasures.len() - 1
        }
    }
}

/// Drops the remembered records that have a forgotten record's values. They may be under an id that
/// it had before.
fn drop_earlier_versions(reader: VersionReader, state: &mut State) {
    let mut builder = VersionsBuilder::new(reader);
    for (name, versions) in &state.departed {
        for departed in versions {
            builder.add_departed(&name.source, departed, true);
        }
    }
    let versions = builder.finish();
    let mut places = RecordIx::all(versions.table.len());
    let mut indexes = BTreeMap::new();
    for (name, kept) in &mut state.departed {
        let new_index = || ErasureIndex::new(reader.rules, &state.erasures, &name.source);
        let index = &*indexes.entry(name.source.clone()).or_insert_with(new_index);
        kept.retain(|_| {
            let version = places.next().expect("each was added");
            index
                .recognize(&name.id, &versions, version)
                .by_values
                .is_none()
        });
    }
    state.departed.retain(|_, kept| !kept.is_empty());
}

/// A migrated erasure knows its row only by an id that, in a source without `id`, was made of all
/// the row's columns. So such a source goes on making its ids that way, until the erasure has seen
/// the row and learnt its values.
pub fn keep_migrated_ids(rules: &mut Rules, erasures: &[Erasure]) {
    for erasure in erasures {
        if !erasure.is_migrated || !erasure.values.is_empty() {
            continue;
        }
        for source in &mut rules.sources {
            let old_name = source.renamed_from.as_ref().map(|old| &old.name);
            if source.name == erasure.source || old_name == Some(&erasure.source) {
                source.counts_unread_columns = true;
            }
        }
    }
}
