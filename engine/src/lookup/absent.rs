//! Indexes of the records that are gone, and that a new one may be or succeed: those that left, and
//! those that were forgotten.

use std::collections::BTreeMap;

use foldhash::HashMap;
use idemlink_blocking::Values;
use idemlink_pipeline::continuity::erasure::ErasureIndex;
use idemlink_pipeline::continuity::sources::has_content_ids;
use idemlink_pipeline::fitted::Fitted;
use idemlink_pipeline::prepare::Prepared;
use idemlink_pipeline::versions::{VersionReader, VersionsBuilder, joint_digest};
use idemlink_records::{Erasure, RecordIx, RecordName, State};
use idemlink_rules::{Entity, Rules};

use super::candidates::CandidateFinder;
use crate::incremental::signatures::Passes;

/// Finds the departed and forgotten records that a lookup's record may be, or be linked to.
pub(super) struct AbsentRecords {
    /// The blocking indexes of the departed records whose values the state remembers.
    finder: CandidateFinder,
    /// The name of each of those records.
    remembered: Vec<RecordName>,
    /// The records that may return under another id, by the digest of the values that an entity
    /// reads.
    by_digest: HashMap<u64, Vec<RecordName>>,
    /// The erasures of each source that has any.
    erasures: BTreeMap<String, ErasureIndex>,
}

impl AbsentRecords {
    pub fn new(fitted: &Fitted, state: &State) -> Self {
        let rules = &fitted.rules;
        let reader = VersionReader::new(rules, &fitted.preparer, &state.metadata);
        let mut builder = VersionsBuilder::new(reader);
        let mut remembered = Vec::new();
        for (name, versions) in &state.departed {
            for departed in versions {
                builder.add_departed(&name.source, departed, false);
                remembered.push(name.clone());
            }
        }
        let versions = builder.finish();

        let mut erasures = BTreeMap::new();
        for Erasure { source, .. } in &state.erasures {
            let index = erasures.entry(source.clone());
            index.or_insert_with(|| ErasureIndex::new(rules, &state.erasures, source));
        }
        Self {
            finder: CandidateFinder::new(Passes::Linking, fitted, &versions, &versions.values()),
            remembered,
            by_digest: index_by_digest(rules, state),
            erasures,
        }
    }

    /// For each record of `probes`, the records that have left, and that it may be or be linked to.
    pub fn candidates(
        &self,
        fitted: &Fitted,
        state: &State,
        probes: &Prepared,
        values: &Values,
    ) -> Vec<Vec<&RecordName>> {
        let mut names = vec![Vec::new(); probes.table.len()];
        if !self.remembered.is_empty() {
            for (names, found) in names
                .iter_mut()
                .zip(self.finder.candidates(fitted, probes, values))
            {
                names.extend(found.into_iter().map(|version| &self.remembered[version]));
            }
        }
        if !self.by_digest.is_empty() {
            for fields in fitted.rules.entities.iter().map(Entity::fields_read) {
                for (record, names) in RecordIx::all(names.len()).zip(&mut names) {
                    let digest = probes.digest(&state.metadata, record, &fields);
                    names.extend(self.by_digest.get(&digest).into_iter().flatten());
                }
            }
        }
        names
    }

    /// The positions of the erasures that fit a probe's id or values. It is this record of `probes`.
    pub fn erasures(&self, name: &RecordName, probes: &Prepared, record: RecordIx) -> Vec<usize> {
        let Some(index) = self.erasures.get(&name.source) else {
            return Vec::new();
        };
        let found = index.recognize(&name.id, probes, record);
        let positions = [found.by_id, found.by_values, found.by_later_values];
        positions.into_iter().flatten().collect()
    }
}

/// A departed record is known again by its values if its source's ids do not last, or if an
/// attached row follows it.
fn index_by_digest(rules: &Rules, state: &State) -> HashMap<u64, Vec<RecordName>> {
    let mut unstable_sources = state.metadata.renumbering.clone();
    for source in state.table.sources() {
        if has_content_ids(rules, source) {
            unstable_sources.insert(source.name.clone());
        }
    }

    let mut by_digest = HashMap::<u64, Vec<RecordName>>::default();
    for (name, history) in state.entities.iter().flat_map(|entity| &entity.histories) {
        if (unstable_sources.contains(&name.source) || state.attached.follows(name))
            && let Some(departure) = &history.departure
            && let Some(digests) = &departure.values
            && let digest @ 1.. = joint_digest(digests.iter().copied())
        {
            by_digest.entry(digest).or_default().push(name.clone());
        }
    }
    by_digest
}
