//! Carries all that is known of a source, a field, an entity or a record over to its new name.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::{
    AttachedRow, AttachedRows, Audit, Decision, Departed, EntityState, Erasure, FileRow, FileRows,
    Override, PreviousVersions, RecordName, RowContent, RowTies, RunMetadata, SourceStatistics,
    SourceTable, State, Table, Texts,
};

/// A map from old names to new ones.
type Names = BTreeMap<String, String>;

/// A set of renamings. Each map leads from an old name to a new one. All of them apply at once, so
/// two records may swap their ids.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Renames {
    /// The renamed sources.
    pub sources: Names,
    /// The renamed fields.
    pub fields: Names,
    /// The renamed entities.
    pub entities: Names,
    /// The changed record ids, by the old name of their source.
    pub records: BTreeMap<String, HashMap<String, String>>,
    /// The old record names that the prior run had no record of. A decision made since then on such
    /// a name is about the row that has the name now, so it is not renamed.
    pub absent: BTreeSet<RecordName>,
    /// Set when the records are being forgotten. The decisions on them then lose their notes and
    /// values.
    pub erases: bool,
}

fn new_name(names: &Names, old: &str) -> String {
    names.get(old).map_or(old, String::as_str).to_owned()
}

fn with_new_keys<T: Clone>(names: &Names, map: &BTreeMap<String, T>) -> BTreeMap<String, T> {
    map.iter()
        .map(|(key, value)| (new_name(names, key), value.clone()))
        .collect()
}

fn with_new_items<C: FromIterator<String>>(
    names: &Names,
    items: impl IntoIterator<Item = impl AsRef<str>>,
) -> C {
    items
        .into_iter()
        .map(|item| new_name(names, item.as_ref()))
        .collect()
}

impl Renames {
    /// Returns whether nothing is renamed.
    pub fn is_empty(&self) -> bool {
        self.sources.is_empty()
            && self.fields.is_empty()
            && self.entities.is_empty()
            && self.records.is_empty()
    }

    /// Gives a record another id in its source.
    pub fn add_record(&mut self, source: &str, old: &str, new: String) {
        self.records
            .entry(source.to_owned())
            .or_default()
            .insert(old.to_owned(), new);
    }

    /// Returns the new name of a source, which is the old one if it is not renamed.
    pub fn source(&self, old: &str) -> String {
        new_name(&self.sources, old)
    }

    /// Returns the new name of a field, which is the old one if it is not renamed.
    pub fn field(&self, old: &str) -> String {
        new_name(&self.fields, old)
    }

    /// Returns the new name of an entity, which is the old one if it is not renamed.
    pub fn entity(&self, old: &str) -> String {
        new_name(&self.entities, old)
    }

    /// Returns the new name of a record, whose source and id may both have changed.
    pub fn record(&self, old: &RecordName) -> RecordName {
        let id = self
            .records
            .get(&old.source)
            .and_then(|ids| ids.get(&old.id));
        RecordName {
            source: self.source(&old.source),
            id: id.unwrap_or(&old.id).clone(),
        }
    }

    /// Returns a decision under the new names. `is_pending` says that no run has applied it yet.
    pub fn decision(&self, old: &Decision, is_pending: bool) -> Decision {
        let mut decision = Decision {
            entity: self.entity(&old.entity),
            ..old.clone()
        };
        for (record, seen) in [&mut decision.a, &mut decision.b]
            .into_iter()
            .zip(&mut decision.seen)
        {
            if is_pending && self.absent.contains(record) {
                continue;
            }
            let renamed = self.record(record);
            if self.erases && renamed != *record {
                decision.note = None;
                seen.clear();
            }
            *seen = with_new_keys(&self.fields, seen);
            *record = renamed;
        }
        for companion in &mut decision.circumstances.companions {
            *companion = self.record(companion);
        }
        decision
    }

    /// Returns an override under the new names.
    pub fn golden_override(&self, old: &Override) -> Override {
        Override {
            entity: self.entity(&old.entity),
            field: self.field(&old.field),
            ..old.clone()
        }
    }

    /// Returns an audit under the new names.
    pub fn audit(&self, old: &Audit) -> Audit {
        let mut audit = Audit {
            entity: self.entity(&old.entity),
            ..old.clone()
        };
        let drawn = audit
            .strata
            .iter_mut()
            .flat_map(|stratum| &mut stratum.drawn);
        for record in drawn.flat_map(|pair| &mut pair.records) {
            *record = self.record(record);
        }
        audit
    }

    /// Returns a table under the new names, sorted anew, and the index that each record had before.
    pub fn table(&self, old: &Table) -> (Table, Vec<usize>) {
        let mut sources = Vec::new();
        for (position, source) in old.sources().iter().enumerate() {
            let (renamed, rows) = self.source_table(source);
            let start = old.span(position).start;
            sources.push((
                renamed,
                rows.into_iter().map(move |row| start + row as usize),
            ));
        }
        sources.sort_by(|a, b| a.0.name.cmp(&b.0.name));
        let (sources, places): (Vec<_>, Vec<_>) = sources.into_iter().unzip();
        let table = Table::new(with_new_items(&self.fields, old.fields()), sources);
        (table, places.into_iter().flatten().collect())
    }

    /// Returns a source under the new names, sorted anew, and the row that each record had before.
    fn source_table(&self, old: &SourceTable) -> (SourceTable, Vec<u32>) {
        let name = self.source(&old.name);
        let Some(new_ids) = self.records.get(&old.name) else {
            let renamed = SourceTable {
                name,
                ..old.clone()
            };
            return (renamed, (0..old.len() as u32).collect());
        };
        let ids: Texts = old
            .ids
            .iter()
            .map(|id| new_ids.get(id).map_or(id, String::as_str))
            .collect();
        let order = ids.order();
        let rows = order.iter().map(|&row| row as usize);
        let columns = old.columns.iter().map(|column| {
            let column = column.as_ref()?;
            // A store leaves the rows out of the columns whose values a run does not need.
            if column.cells.is_empty() {
                return Some(column.clone());
            }
            Some(column.select(rows.clone()))
        });
        let renamed = SourceTable {
            name,
            columns: columns.collect(),
            ids: rows.map(|row| ids.get(row)).collect(),
        };
        (renamed, order)
    }

    /// Returns previous versions under the new names. `state` is the state that they belong to,
    /// already renamed.
    pub fn previous_versions(&self, old: &PreviousVersions, state: &State) -> PreviousVersions {
        let (table, _) = self.table(&old.table);
        PreviousVersions {
            records: table
                .places_in(&state.table)
                .into_iter()
                .flatten()
                .collect(),
            table,
        }
    }

    /// Returns a state under the new names. The names inside its models stay as they are, since a
    /// model is only text to this crate.
    pub fn state(&self, old: &State) -> State {
        let (table, places) = self.table(&old.table);
        let departed = old.departed.iter().map(|(name, versions)| {
            (
                self.record(name),
                versions
                    .iter()
                    .map(|version| self.departed(version))
                    .collect(),
            )
        });
        State {
            table,
            entities: old
                .entities
                .iter()
                .map(|entity| self.entity_state(entity, &places))
                .collect(),
            metadata: self.metadata(&old.metadata),
            models: with_new_keys(&self.entities, &old.models),
            attached: self.attached_rows(&old.attached),
            departed: departed.collect(),
            erasures: old
                .erasures
                .iter()
                .map(|erasure| self.erasure(erasure))
                .collect(),
            file_rows: self.file_rows(&old.file_rows),
            filtered_rows: with_new_keys(&self.sources, &old.filtered_rows),
            overrides: Vec::from_iter(
                old.overrides
                    .iter()
                    .map(|entry| self.golden_override(entry)),
            ),
        }
    }

    /// A file row belongs to an id of the file, so it does not follow a record to another id. That of a
    /// forgotten record is dropped.
    fn file_rows(&self, old: &FileRows) -> FileRows {
        let is_erased = |name: &RecordName| self.erases && self.record(name).id != name.id;
        let kept = old.iter().filter(|(name, _)| !is_erased(name));
        kept.map(|(name, row)| {
            let name = RecordName::new(&self.source(&name.source), &name.id);
            (name, FileRow(with_new_keys(&self.fields, &row.0)))
        })
        .collect()
    }

    /// `places` gives the index that each record had before, as [`table`](Self::table) returns it.
    fn entity_state(&self, old: &EntityState, places: &[usize]) -> EntityState {
        EntityState {
            name: self.entity(&old.name),
            ledger: old.ledger.clone(),
            assigned_ids: places
                .iter()
                .map(|&place| old.assigned_ids[place])
                .collect(),
            reasons: places.iter().map(|&place| old.reasons[place]).collect(),
            rule_names: old.rule_names.clone(),
            fingerprint: old.fingerprint,
            dormant: old.dormant,
            histories: old
                .histories
                .iter()
                .map(|(name, past)| (self.record(name), past.clone()))
                .collect(),
        }
    }

    /// Returns a run's metadata under the new names, noting the original name of each field.
    pub fn metadata(&self, old: &RunMetadata) -> RunMetadata {
        let sources = old.sources.iter().map(|(name, metadata)| {
            let notations = with_new_keys(&self.fields, &metadata.notations);
            let filled = with_new_keys(&self.fields, &metadata.filled);
            (self.source(name), SourceStatistics { notations, filled })
        });
        let mut first_names = with_new_keys(&self.fields, &old.first_names);
        for (old_name, name) in &self.fields {
            first_names
                .entry(name.clone())
                .or_insert_with(|| old_name.clone());
        }
        let updated_columns = old
            .updated_columns
            .iter()
            .map(|(source, fields)| (self.source(source), with_new_items(&self.fields, fields)));
        RunMetadata {
            sources: sources.collect(),
            updated_columns: updated_columns.collect(),
            crowded: with_new_keys(&self.fields, &old.crowded),
            accepted_mixed: with_new_keys(&self.entities, &old.accepted_mixed),
            upserts: with_new_items(&self.sources, &old.upserts),
            renumbering: with_new_items(&self.sources, &old.renumbering),
            id_floors: with_new_keys(&self.entities, &old.id_floors),
            first_names,
            ..old.clone()
        }
    }

    fn attached_rows(&self, old: &AttachedRows) -> AttachedRows {
        let (names, rows) = self.table(old.names());
        let contents = old
            .contents()
            .edited(|content| self.rename_content(content));
        let ties = old.ties().edited(|ties| self.rename_ties(ties));
        old.with_contents(contents)
            .with_ties(ties)
            .with_names(names, &rows)
    }

    /// Returns an attached row under the new names.
    pub fn attached_row(&self, old: AttachedRow) -> AttachedRow {
        let (mut content, mut ties) = old.into_parts();
        self.rename_content(&mut content);
        self.rename_ties(&mut ties);
        AttachedRow::from_parts(content, ties)
    }

    fn rename_content(&self, content: &mut RowContent) {
        content.values = with_new_keys(&self.fields, &content.values);
        content.rejects = with_new_keys(&self.fields, &content.rejects);
    }

    fn rename_ties(&self, ties: &mut RowTies) {
        for carried in ties.carried_ids.values_mut() {
            for record in &mut carried.records {
                *record = self.record(record);
            }
            carried.records.sort_unstable();
        }
        ties.carried_ids = with_new_keys(&self.entities, &ties.carried_ids);
        ties.applies = with_new_keys(&self.entities, &ties.applies);
    }

    /// Returns a departed record under the new names of its fields and entities.
    pub fn departed(&self, old: &Departed) -> Departed {
        Departed {
            since: old.since,
            values: with_new_keys(&self.fields, &old.values),
            crowded: with_new_items(&self.fields, &old.crowded),
            ids: with_new_keys(&self.entities, &old.ids),
        }
    }

    /// Returns an erasure under the new names of its source and fields.
    pub fn erasure(&self, old: &Erasure) -> Erasure {
        Erasure {
            source: self.source(&old.source),
            fields: with_new_items(&self.fields, &old.fields),
            ..old.clone()
        }
    }
}
