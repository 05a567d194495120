//! Finds the records that have another id than in the prior run, and the rows of records that were
//! forgotten.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;
use idemlink_records::{
    Decision, Erasure, FieldIx, PreviousVersions, RecordIx, RecordName, Renames, SourceTable,
    State, Table,
};
use idemlink_rules::Guards;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::erasure::{ErasureIndex, learn_values};
use super::evidence::{IdEvidence, IdUse, IdUses};
use super::identifying_fields::IdentifyingFields;
use super::pairing::Pairing;
use super::source_change::{ChangedRow, SourceChange};
use super::sources::has_content_ids;
use super::sources::of_source;
use crate::error::Result;
use crate::models::Models;
use crate::versions::VersionReader;

/// Compares this run's records with the prior run's, one source at a time.
#[derive(Clone, Copy)]
pub(super) struct Renumberer<'a> {
    /// Reads versions by the prior run's statistics, as this run's are not known yet.
    pub reader: VersionReader<'a>,
    pub budgets: Guards,
    pub prior: &'a State,
    pub decisions: &'a [Decision],
    pub table: &'a Table,
    /// For each record, the place of the record with its name in the prior table.
    pub prior_places: &'a [Option<RecordIx>],
    pub previous: &'a PreviousVersions,
    /// The records of the prior run that this run forgets. No row is paired with one of them.
    pub erased: &'a BTreeSet<RecordName>,
    pub models: &'a dyn Models,
    /// Set if `table` has only some of the records, which are too few to show how a source uses its
    /// ids.
    pub id_uses: Option<&'a IdUses>,
}

/// What became of the records' ids.
#[derive(Default)]
pub struct Renumbering {
    /// Gives the history this run's ids. A record whose id has gone to another gets one that no row
    /// has.
    pub renames: Renames,
    /// The rows of forgotten records, in order.
    pub skipped: Vec<RecordIx>,
    /// The erasures that have learnt more of their rows, by position.
    pub erasures: BTreeMap<usize, Erasure>,
    /// What became of each source's ids. A source with no new or changed row is left out.
    pub sources: BTreeMap<String, SourceIds>,
}

/// What became of one source's ids.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct SourceIds {
    /// The counts that show how the source uses its ids.
    pub evidence: IdEvidence,
    /// How this run takes the source to use them.
    pub id_use: IdUse,
    /// How many records have another id.
    pub renumbered: usize,
    /// How many rows are skipped as forgotten.
    pub forgotten: usize,
}

impl SourceIds {
    /// Whether each changed row is simply the record with its id. Anything else is judged by the size
    /// of the whole source, or changes its statistics.
    pub fn are_plain(&self) -> bool {
        let counts = [
            self.evidence.moved,
            self.evidence.shifted,
            self.renumbered,
            self.forgotten,
        ];
        counts == [0; 4]
    }
}

impl<'a> Renumberer<'a> {
    /// Follows every source, in parallel.
    pub fn run(&self) -> Result<Renumbering> {
        let sources = (0..self.table.sources().len())
            .into_par_iter()
            .with_max_len(1);
        let mut all = Renumbering::default();
        for found in sources
            .map(|position| self.follow_source(position))
            .collect::<Vec<_>>()
        {
            let found = found?;
            all.renames.records.extend(found.renames.records);
            all.renames.absent.extend(found.renames.absent);
            all.skipped.extend(found.skipped);
            all.erasures.extend(found.erasures);
            all.sources.extend(found.sources);
        }
        Ok(all)
    }

    /// Whether the source has any earlier record that a row could turn out to be.
    fn has_history(&self, source: &str) -> bool {
        let previous = self.previous.table.source(source);
        let mut entities = self.prior.entities.iter();
        previous.is_some_and(|rows| !rows.is_empty())
            || entities.any(|entity| of_source(&entity.histories, source).next().is_some())
            || self.prior.metadata.renumbering.contains(source)
    }

    /// Pairs one source's changed rows, skips the forgotten ones, looks for records that are back,
    /// and then renames whatever has another id.
    fn follow_source(&self, position: usize) -> Result<Renumbering> {
        let source = &self.table.sources()[position];
        let erasures = ErasureIndex::new(self.reader.rules, &self.prior.erasures, &source.name);
        let mut found = Renumbering::default();
        if !self.has_history(&source.name) && erasures.is_empty() {
            return Ok(found);
        }
        let change = SourceChange::new(self, position, &erasures);
        if change.new.is_empty() {
            return Ok(found);
        }

        let mut pairing = Pairing::new(self, &change);
        let evidence = pairing.evidence()?;
        let has_content_ids = has_content_ids(self.reader.rules, source);
        let id_use = self.id_use(&source.name, has_content_ids, &evidence);
        pairing.pair(id_use, has_content_ids, |id| {
            self.has_left(&source.name, id)
        })?;
        let mut old_ids: Vec<Option<&str>> = pairing
            .old_row_of
            .iter()
            .map(|from| Some(change.old[(*from)?].id))
            .collect();
        let is_skipped =
            self.skip_forgotten(&change, &old_ids, id_use, has_content_ids, &mut found);
        let unexplained: Vec<usize> = (0..old_ids.len())
            .filter(|&row| {
                let is_edit = id_use != IdUse::Reused && change.new[row].same_id.is_some();
                old_ids[row].is_none() && !is_skipped[row] && !is_edit
            })
            .collect();
        for (row, old_id) in self.returns(&change, &pairing, &unexplained, id_use)? {
            old_ids[row] = Some(old_id);
        }

        let renumbered = self.rename(&change, &old_ids, id_use, &mut found.renames);
        let forgotten = found.skipped.len();
        found.sources.insert(
            source.name.clone(),
            SourceIds {
                evidence,
                id_use,
                renumbered,
                forgotten,
            },
        );
        Ok(found)
    }

    /// How a source uses its ids: as earlier runs knew, as this run shows, or as `renumbers` says.
    fn id_use(&self, source: &str, has_content_ids: bool, evidence: &IdEvidence) -> IdUse {
        let known = if has_content_ids {
            IdUse::Replaced
        } else if self.prior.metadata.renumbering.contains(source) {
            IdUse::Reused
        } else {
            IdUse::Lasting
        };
        let prior_records = self.prior.table.source(source).map_or(0, SourceTable::len);
        let seen = match self.id_uses {
            Some(judged) if known == IdUse::Lasting => {
                judged.get(source).copied().unwrap_or_default()
            }
            _ => evidence.judge(known, prior_records),
        };
        let listed = self.reader.rules.source(source);
        match listed.and_then(|listed| listed.renumbers) {
            Some(true) if !has_content_ids => IdUse::Reused,
            Some(false) if seen == IdUse::Reused => IdUse::Lasting,
            _ => seen,
        }
    }

    /// Whether this id is that of a record which left before the prior run.
    pub(super) fn has_left(&self, source: &str, id: &str) -> bool {
        let name = RecordName::new(source, id);
        self.prior
            .entities
            .iter()
            .any(|entity| entity.histories.contains_key(&name))
            && self.prior.table.find(&name).is_none()
    }

    /// Whether a new row has the id of a record which left earlier, and is plainly somebody else.
    fn takes_departed_id(
        &self,
        change: &SourceChange,
        row: &ChangedRow,
        identifying: &IdentifyingFields,
    ) -> bool {
        if self.prior_places[row.record].is_some() {
            return false;
        }
        let name = RecordName::new(&change.source.name, row.id);
        let departures = self
            .prior
            .entities
            .iter()
            .filter_map(|entity| entity.histories.get(&name)?.departure.as_ref());
        let known: Vec<u64> = departures
            .flat_map(|departure| departure.values.iter().flatten().copied())
            .collect();
        !known.is_empty() && identifying.is_someone_else(&change.versions, row.version, &known)
    }

    /// Notes the rows of forgotten records in `found`, and returns for each new row whether it is
    /// one. A row that is known to be another record never is.
    fn skip_forgotten(
        &self,
        change: &SourceChange,
        old_ids: &[Option<&str>],
        id_use: IdUse,
        has_content_ids: bool,
        found: &mut Renumbering,
    ) -> Vec<bool> {
        let has_column = |field: &FieldIx| change.source.columns[*field].is_some();
        let columns: Vec<FieldIx> = FieldIx::all(change.source.columns.len())
            .filter(has_column)
            .collect();
        let trusts_ids = id_use != IdUse::Reused;
        let mut is_skipped = vec![false; change.new.len()];
        for (row_position, row) in change.new.iter().enumerate() {
            if old_ids[row_position].is_some() {
                continue;
            }
            let by_id = row
                .forgotten
                .by_id
                .filter(|_| trusts_ids && row.same_id.is_none());
            let by_values = row
                .forgotten
                .by_values
                .or(row.forgotten.by_later_values.filter(|_| trusts_ids));
            let Some(position) = by_id.or(by_values) else {
                continue;
            };
            is_skipped[row_position] = true;
            found.skipped.push(row.record);

            // An erasure follows its row through an edit or a change of key, so that it still knows
            // the row after both.
            let is_rekeyed = by_id.is_none() && id_use == IdUse::Replaced && !has_content_ids;
            if by_values.is_none() || is_rekeyed {
                let erasure = found
                    .erasures
                    .entry(position)
                    .or_insert_with(|| self.prior.erasures[position].clone());
                erasure.ids.insert(erasure.key.of_id(row.id));
                learn_values(
                    self.reader.rules,
                    erasure,
                    &change.versions,
                    row.version,
                    &columns,
                );
            }
        }
        is_skipped
    }

    /// Adds the renames of one source, and returns how many records have another id. `old_ids` has
    /// the earlier id of each new row that is a known record.
    fn rename(
        &self,
        change: &SourceChange<'a>,
        old_ids: &[Option<&str>],
        id_use: IdUse,
        renames: &mut Renames,
    ) -> usize {
        let source = change.source.name.as_str();
        let identifying = IdentifyingFields::new(self.reader);
        let mut renumbered = 0;
        let mut displaced = Vec::new();
        for (row, &old_id) in change.new.iter().zip(old_ids) {
            match old_id {
                Some(old_id) if old_id == row.id => {}
                Some(old_id) => {
                    renames.add_record(source, old_id, row.id.to_owned());
                    renumbered += 1;
                    displaced.push(row.id);
                }
                None if id_use == IdUse::Reused
                    || self.takes_departed_id(change, row, &identifying) =>
                {
                    displaced.push(row.id)
                }
                None => {}
            }
        }
        if displaced.is_empty() {
            return 0;
        }

        self.rename_displaced(source, &displaced, renames);
        renumbered
    }

    /// Renames whatever the history has under the ids that now belong to other records, unless it
    /// has a new id already. Also notes which old names are not in the prior table.
    fn rename_displaced(&self, source: &'a str, displaced: &[&str], renames: &mut Renames) {
        let mentioned = self.mentioned_ids(source);
        let prior_rows = self.prior.table.source(source);
        let was_there =
            |id: &str| prior_rows.is_some_and(|rows| rows.ids.find_sorted(id).is_some());
        for &id in displaced {
            let renamed = renames.records.get(source);
            let is_renamed = renamed.is_some_and(|ids| ids.contains_key(id));
            if !is_renamed && (was_there(id) || mentioned.contains(id)) {
                let new_id = format!("{id} (until run {})", self.prior.metadata.run);
                renames.add_record(source, id, new_id);
            }
        }
        let renamed = renames.records.get(source);
        renames.absent = renamed
            .into_iter()
            .flat_map(|ids| ids.keys())
            .filter(|id| !was_there(id))
            .map(|id| RecordName::new(source, id))
            .collect();
    }

    /// The source's ids that an attached row, an applied decision, a remembered record or an ID's
    /// history names.
    fn mentioned_ids(&self, source: &'a str) -> HashSet<&'a str> {
        let mut mentioned: HashSet<&str> = self.prior.attached.followed_ids(source).collect();
        let applied = self.prior.metadata.decisions_seen;
        for decision in self.decisions.iter().take(applied) {
            for name in [&decision.a, &decision.b] {
                if name.source == source {
                    mentioned.insert(&name.id);
                }
            }
        }
        for (name, _) in of_source(&self.prior.departed, source) {
            mentioned.insert(&name.id);
        }
        for entity in &self.prior.entities {
            for (name, _) in of_source(&entity.histories, source) {
                mentioned.insert(&name.id);
            }
        }
        mentioned
    }
}
