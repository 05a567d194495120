//! The guards on names: a renaming that the rule file does not declare, and ids that pass from one
//! row to another.

use std::collections::{BTreeMap, BTreeSet};

use idemlink_records::{Erasure, FieldIx, RecordIx, RunMetadata};
use idemlink_rules::{Mode, Rules};
use serde::{Deserialize, Serialize};

use super::counts::Counts;
use crate::continuity::evidence::IdUse;
use crate::continuity::renumbering::{Renumbering, SourceIds};
use crate::intake::Attached;
use crate::run::Run;

/// A run is refused if at least this many of a source's ids now hold strangers.
const LEAST_REPLACED: usize = 3;
/// The limit is lower for an upsert source, which would lose the earlier records for good.
const LEAST_REPLACED_IN_UPSERT: usize = 2;

/// What a run saw of its sources' ids.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct IdFindings {
    /// For each source of records, the evidence on whether its ids last.
    pub sources: BTreeMap<String, SourceIds>,
    /// For each attached upsert source, how many stored rows were replaced by one that carries
    /// another ID.
    pub overwritten_rows: BTreeMap<String, usize>,
}

impl IdFindings {
    /// Gathers what was found in following the records and in merging the attached rows.
    pub fn new(renumbering: &Renumbering, attached: &Attached) -> Self {
        Self {
            sources: renumbering.sources.clone(),
            overwritten_rows: attached.overwritten.clone(),
        }
    }

    /// Adds the findings of other partitions. The caller must then judge again whether each
    /// source's ids last.
    pub fn add(&mut self, other: Self) {
        for (name, ids) in other.sources {
            let sum = self.sources.entry(name).or_default();
            sum.evidence.add(&ids.evidence);
            sum.renumbered += ids.renumbered;
            sum.id_use = ids.id_use;
        }
        for (name, count) in other.overwritten_rows {
            *self.overwritten_rows.entry(name).or_default() += count;
        }
    }

    /// The sources that give one record's id to another.
    pub fn renumbering_sources(&self) -> impl Iterator<Item = String> {
        self.sources
            .iter()
            .filter(|(_, ids)| ids.id_use == IdUse::Reused)
            .map(|(name, _)| name.clone())
    }

    /// Objects to ids that have passed to other rows. An upsert source keeps its rows by their ids,
    /// so where those do not last, each file overwrites other rows.
    pub fn objections(&self, rules: &Rules) -> Vec<String> {
        let mut objections = Vec::new();
        for name in self.renumbering_sources() {
            let shifted = self.sources[&name].evidence.shifted;
            if is_upsert(rules, &name) && shifted > 0 {
                objections.push(format!(
                    "the upsert source `{name}` has {shifted} records under other records' ids, \
                     as a row counter gives them, so it would overwrite stored records. Give it \
                     an `id` that lasts, or none."
                ));
            }
        }
        for (name, count) in &self.overwritten_rows {
            objections.push(format!(
                "{count} stored rows of the upsert source `{name}` would be replaced by rows \
                 about other clusters, and what they said would no longer hold. If its files \
                 number their rows anew, remove its `id`."
            ));
        }
        for (name, ids) in &self.sources {
            objections.extend(replaced_records(rules, name, ids));
        }
        objections
    }
}

fn is_upsert(rules: &Rules, source: &str) -> bool {
    rules
        .source(source)
        .is_some_and(|source| source.mode == Mode::Upsert)
}

/// Objects if most of a source's edited records changed beyond recognition. One record may do so,
/// but where most do, their ids have gone to other people.
fn replaced_records(rules: &Rules, name: &str, ids: &SourceIds) -> Option<String> {
    let is_upsert = is_upsert(rules, name);
    let least = if is_upsert {
        LEAST_REPLACED_IN_UPSERT
    } else {
        LEAST_REPLACED
    };
    let replaced = ids.evidence.replaced;
    let is_mostly_strangers = replaced >= least && 2 * replaced > ids.evidence.edited;
    let is_declared = rules
        .source(name)
        .is_some_and(|source| source.renumbers.is_some());
    let is_followed = !is_upsert && ids.id_use == IdUse::Reused;
    if !is_mostly_strangers || is_declared || is_followed {
        return None;
    }
    let advice = if is_upsert {
        "If each file numbers its rows anew, remove its `id`, or stored records are overwritten"
    } else {
        "If its `id` is a row counter, give it renumbers = true"
    };
    Some(format!(
        "{replaced} ids of source `{name}` now have another name and nothing else in common with \
         their records, which would pass their IDs to strangers. {advice}."
    ))
}

/// The objection to a source, field or entity that seems renamed. `noun` says which of those it is.
fn looks_renamed(noun: &str, gone: &str, new: &str, harm: &str) -> String {
    format!(
        "{noun} `{gone}` is gone and `{new}` is new, so {harm}. If it was renamed, give `{new}` \
         the key renamed_from = \"{gone}\", which keeps everything."
    )
}

/// Objects to sources, fields and entities that are gone, and that may only have been renamed.
pub(crate) fn renamings(
    rules: &Rules,
    prior_counts: &Counts,
    prior_metadata: &RunMetadata,
    metadata: &RunMetadata,
    erasures: &[Erasure],
) -> Vec<String> {
    let mut objections = gone_sources(rules, prior_counts, prior_metadata, erasures);
    objections.extend(gone_attached_fields(rules, prior_metadata, metadata));
    objections.extend(gone_erased_fields(rules, prior_metadata, erasures));
    objections.extend(gone_entity(rules, prior_counts));
    objections
}

/// Objects if one entity is gone and another is new.
pub(crate) fn gone_entity(rules: &Rules, prior_counts: &Counts) -> Option<String> {
    let mut entities = prior_counts.entities.iter();
    let (gone, _) = entities
        .find(|(name, entity)| !entity.dormant && entity.ids > 0 && rules.entity(name).is_none())?;
    let new = rules
        .entities
        .iter()
        .find(|entity| !prior_counts.entities.contains_key(&entity.name))?;
    Some(looks_renamed(
        "entity",
        gone,
        &new.name,
        "every ID would be new",
    ))
}

/// Objects to each source that is gone, if a new one may be the same, or if the store has the only
/// copy of its rows.
fn gone_sources(
    rules: &Rules,
    prior_counts: &Counts,
    prior_metadata: &RunMetadata,
    erasures: &[Erasure],
) -> Vec<String> {
    // A rule file that lists no sources takes whichever come.
    if rules.sources.is_empty() {
        return Vec::new();
    }
    let mut known: BTreeSet<&String> = prior_counts.records.keys().collect();
    known.extend(prior_metadata.sources.keys());
    let mut new_sources: Vec<_> = rules
        .all_sources()
        .filter(|source| !known.contains(&source.name))
        .collect();
    let mut objections = Vec::new();
    for &name in known.iter().filter(|name| rules.source(name).is_none()) {
        let attached_rows = prior_counts.attached.get(name);
        let rows = *prior_counts
            .records
            .get(name)
            .or(attached_rows)
            .unwrap_or(&0);
        if rows == 0 && erasures.iter().all(|erasure| erasure.source != *name) {
            continue;
        }
        let is_attached = attached_rows.is_some();
        let successor = new_sources
            .iter()
            .position(|source| source.attach.is_empty() != is_attached);
        if let Some(position) = successor {
            let new = new_sources.remove(position);
            let harm = "its stored rows, decisions and erasures would count for nothing";
            objections.push(looks_renamed("source", name, &new.name, harm));
        } else if is_attached || prior_metadata.upserts.contains(name) {
            objections.push(format!(
                "source `{name}` is not in the rule file, so the {rows} rows that are stored of \
                 it would be deleted. If it has a new name, give that one the key \
                 renamed_from = \"{name}\"."
            ));
        }
    }
    objections
}

/// Objects if a field of an attached source is gone and another is new. An attached row keeps its
/// values by field name, so no export would find an opt-out under the new name.
fn gone_attached_fields(
    rules: &Rules,
    prior_metadata: &RunMetadata,
    metadata: &RunMetadata,
) -> Vec<String> {
    let mut objections = Vec::new();
    for source in &rules.attached {
        let Some(before) = prior_metadata.sources.get(&source.name) else {
            continue;
        };
        let gone = before
            .filled
            .iter()
            .find(|&(field, &count)| count > 0 && rules.field(field).is_none());
        let new = rules
            .fields
            .iter()
            .filter(|field| !any_source_had(prior_metadata, &field.name))
            .find(|field| {
                source.mode == Mode::Upsert || metadata.had_column(&source.name, &field.name)
            });
        if let Some(((gone, _), new)) = gone.zip(new) {
            let harm = format!(
                "what the stored rows of `{}` say in it would no longer hold",
                source.name
            );
            objections.push(looks_renamed("field", gone, &new.name, &harm));
        }
    }
    objections
}

/// Whether any source had a column for the field, in the run that left this metadata.
fn any_source_had(metadata: &RunMetadata, field: &str) -> bool {
    metadata
        .sources
        .values()
        .any(|source| source.filled.contains_key(field))
}

/// Objects if a field is gone by which a forgotten row is recognized. Where ids do not last, such a
/// row is known only by one digest of all its fields.
fn gone_erased_fields(
    rules: &Rules,
    prior_metadata: &RunMetadata,
    erasures: &[Erasure],
) -> Option<String> {
    erasures.iter().find_map(|erasure| {
        let source = rules.source(&erasure.source)?;
        let gone = erasure.fields.iter().find(|field| {
            rules.field(field).is_none() && prior_metadata.had_column(&source.name, field)
        })?;
        let ids_last = !source.id.is_empty() && !prior_metadata.renumbering.contains(&source.name);
        if ids_last {
            return None;
        }
        Some(format!(
            "`{gone}` is no longer a field, and without it the forgotten rows of `{}` cannot be \
             told from others, so they would come back. Keep the field, or first remove those \
             rows from the source. If it has a new name, give that one `renamed_from`.",
            source.name
        ))
    })
}

impl Run<'_> {
    /// Objects to each field that is gone, if a new one has most of its values.
    pub(crate) fn renamed_fields(&self) -> Vec<String> {
        let former = &self.edits.previous.table;
        let gone: Vec<FieldIx> = FieldIx::all(former.fields().len())
            .filter(|&field| self.rules.field(&former.fields()[field]).is_none())
            .collect();
        if gone.is_empty() {
            return Vec::new();
        }
        let places = former.places_in(self.table);
        let mut objections = Vec::new();
        for old_field in gone {
            let new_field = FieldIx::all(self.rules.fields.len())
                .filter(|&field| !former.fields().contains(&self.rules.fields[field].name))
                .find(|&field| self.has_most_values_of(field, old_field, &places));
            if let Some(new_field) = new_field {
                let old_name = &former.fields()[old_field];
                let new_name = &self.rules.fields[new_field].name;
                let harm = "all that is stored under the old name would count for nothing";
                objections.push(looks_renamed("field", old_name, new_name, harm));
            }
        }
        objections
    }

    /// Whether most records that had a value in `old_field` now have it in `new_field`. `places`
    /// gives the record that each previous version has become.
    fn has_most_values_of(
        &self,
        new_field: FieldIx,
        old_field: FieldIx,
        places: &[Option<RecordIx>],
    ) -> bool {
        let former = &self.edits.previous.table;
        let mut filled = 0_usize;
        let mut equal = 0_usize;
        for before in RecordIx::all(places.len()) {
            let Some(record) = places[before] else {
                continue;
            };
            if former.texts(before, old_field).next().is_some() {
                let texts = self.table.texts(record, new_field);
                filled += 1;
                equal += usize::from(former.texts(before, old_field).eq(texts));
            }
        }
        2 * equal > filled
    }
}
