//! The recovery file, which the output folder keeps beside its tables. With it, losing the store
//! does not put someone who opted out back on a list, undo a decision, or bring back a forgotten
//! record.

use std::collections::{BTreeMap, BTreeSet};

use idemlink_pipeline::continuity::erasure::{ErasureIndex, add_erasure, covered_records};
use idemlink_pipeline::guards::list_first_few;
use idemlink_pipeline::history::History;
use idemlink_pipeline::versions::VersionReader;
use idemlink_records::{
    AttachedId, AttachedRows, Decision, DepartedRecords, Erasure, FileRows, Override, RecordName,
    RunMetadata, State, Table,
};
use idemlink_rules::Rules;
use idemlink_tables::{Place, read_text};
use serde::{Deserialize, Serialize};

use crate::error::{Error, InputKind, Result};
use crate::outcome::Outcome;

/// The file's folder, inside the output folder. Only its owner may look in, as with the store.
pub(super) const FOLDER: &str = ".idemlink";
pub(super) const FILE: &str = "recovery.json";

/// The part of a run's state that neither its tables nor the sources hold.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Recovery {
    /// The store's format, since the file holds the store's types.
    format: usize,
    /// The run's metadata without the table statistics, which can be measured again.
    metadata: RunMetadata,
    decisions: Vec<Decision>,
    overrides: Vec<Override>,
    /// The attached rows that may be in no file any more, or that apply to more than the IDs they
    /// carry.
    attached: AttachedRows,
    departed: DepartedRecords,
    erasures: Vec<Erasure>,
    file_rows: FileRows,
}

impl Recovery {
    /// Returns what to keep of an outcome, or `None` if its tables say it all.
    pub fn of(outcome: &Outcome) -> Option<Self> {
        let State {
            table,
            metadata,
            attached,
            departed,
            erasures,
            file_rows,
            overrides,
            ..
        } = &outcome.resolution.state;
        let is_beyond_file = Vec::from_iter(attached.ties().map_distinct(|ties| {
            let mut ids = ties.carried_ids.values();
            ids.any(|id| reaches_further(id, table))
        }));
        let attached = attached.select(|row| {
            metadata.upserts.contains(attached.key(row).0)
                || is_beyond_file[attached.ties().number(row)]
        });
        let recovery = Self {
            format: idemlink_store::FORMAT,
            metadata: RunMetadata {
                sources: BTreeMap::new(),
                crowded: BTreeMap::new(),
                ..metadata.clone()
            },
            decisions: outcome.resolution.decisions.clone(),
            overrides: overrides.clone(),
            attached,
            departed: departed.clone(),
            erasures: erasures.clone(),
            file_rows: file_rows.clone(),
        };
        let has_rows = !recovery.attached.is_empty()
            || !recovery.departed.is_empty()
            || !recovery.file_rows.is_empty();
        let has_metadata = !metadata.renumbering.is_empty()
            || metadata.accepted_mixed.values().any(|ids| !ids.is_empty());
        (has_rows
            || has_metadata
            || !recovery.decisions.is_empty()
            || !recovery.overrides.is_empty()
            || !recovery.erasures.is_empty())
        .then_some(recovery)
    }

    /// Reads the recovery file of the output folder that `table` is in, if there is one.
    pub fn beside(table: &Place, rules: &Rules) -> Result<Option<Self>> {
        let place = table.beside(FOLDER).join(FILE);
        let text = match read_text(&place) {
            Err(error) if error.is_missing_or_empty() => return Ok(None),
            text => text?,
        };
        let unusable = |cause: String| {
            Error::input(
                InputKind::SavedState,
                format!(
                    "{place}: {cause}. Without this file, a recovery loses decisions, erasures \
                     and some opt-outs."
                ),
            )
        };
        let recovery: Self = serde_json::from_str(&text)
            .map_err(|error| unusable(format!("it is damaged: {error}")))?;
        if recovery.format > idemlink_store::FORMAT {
            return Err(unusable(String::from(
                "it is from a later release. Upgrade Idemlink",
            )));
        }
        Ok(Some(recovery.with_current_names(rules)))
    }

    /// Applies the rule file's `renamed_from`.
    fn with_current_names(self, rules: &Rules) -> Self {
        let renames = rules.renames();
        let Self {
            format,
            metadata,
            decisions,
            overrides,
            attached,
            departed,
            erasures,
            file_rows,
        } = self;
        let State {
            metadata,
            attached,
            departed,
            erasures,
            file_rows,
            ..
        } = renames.state(&State {
            metadata,
            attached,
            departed,
            erasures,
            file_rows,
            ..State::default()
        });
        let decisions = decisions
            .iter()
            .map(|decision| renames.decision(decision, false))
            .collect();
        let overrides = overrides
            .iter()
            .map(|entry| renames.golden_override(entry))
            .collect();
        Self {
            format,
            metadata,
            decisions,
            overrides,
            attached,
            departed,
            erasures,
            file_rows,
        }
    }

    pub fn run(&self) -> u32 {
        self.metadata.run
    }

    pub fn erasures(&self) -> &[Erasure] {
        &self.erasures
    }

    /// Adds the erasures that the history lacks, and returns the names under which it still has
    /// their records. `prior` is the table of the folder's last run, if the run adopts it.
    pub fn restore_erasures(
        &self,
        history: &mut History,
        version_reader: VersionReader,
        prior: Option<&Table>,
    ) -> BTreeSet<RecordName> {
        let state = history.state.to_mut();
        state
            .metadata
            .renumbering
            .extend(self.metadata.renumbering.iter().cloned());
        let known = state.erasures.len();
        for erasure in &self.erasures {
            add_erasure(&mut state.erasures, erasure.clone());
        }
        let state = &*history.state;
        let restored = &state.erasures[known..];
        let has_left =
            |record| prior.is_some_and(|table| table.find(&state.table.name(record)).is_none());
        let records = covered_records(
            VersionReader {
                metadata: &state.metadata,
                ..version_reader
            },
            restored,
            &state.table,
            has_left,
        );
        let mut names: BTreeSet<RecordName> = records
            .into_iter()
            .map(|record| state.table.name(record))
            .collect();

        // An erased name may also remain where its record has gone. In a source that renumbers,
        // such a name may be another record's.
        let mut indexes = BTreeMap::new();
        for name in remembered_names(history) {
            let index = indexes
                .entry(name.source.clone())
                .or_insert_with(|| ErasureIndex::new(version_reader.rules, restored, &name.source));
            let is_renumbered = state.metadata.renumbering.contains(&name.source);
            if !is_renumbered && !index.of_id(&name.id).is_empty() {
                names.insert(name);
            }
        }
        names
    }

    /// Restores everything but the erasures, in place of what an older store has. That fits only
    /// the IDs of the same folder's tables, so the run must adopt those.
    pub fn restore(self, history: &mut History) {
        let mut decisions = self.decisions.clone();
        decisions.extend(
            missing_from(&history.decisions, &self.decisions)
                .into_iter()
                .map(|position| history.decisions[position].clone()),
        );
        history.decisions = decisions.into();

        let state = history.state.to_mut();
        let only_stored = state
            .overrides
            .extract_if(.., |entry| !has_override(&self.overrides, entry));
        let only_stored = Vec::from_iter(only_stored);
        state.overrides = [self.overrides, only_stored].concat();
        state.attached = self.attached;
        state.departed = self.departed;
        state.file_rows = self.file_rows;
        state.metadata.updated_columns = self.metadata.updated_columns;
        state.metadata.partial_runs = self.metadata.partial_runs;
        state.metadata.decisions_seen = self.decisions.len();
        state.metadata.accepted_mixed = self.metadata.accepted_mixed;
        // Where a source renumbers, the older store's histories may be of other records by now.
        for entity in &mut state.entities {
            entity
                .histories
                .retain(|name, _| !self.metadata.renumbering.contains(&name.source));
        }
    }

    /// Returns what a run on this history loses if it does not [`restore`](Self::restore), each as
    /// a phrase.
    pub fn losses(&self, history: &History) -> Vec<String> {
        let mut losses = Vec::new();
        let decisions = missing_from(&self.decisions, &history.decisions);
        if !decisions.is_empty() {
            let numbers = list_first_few(decisions.iter().map(|position| position + 1));
            losses.push(format!(
                "{} decisions that only the output folder has (number {numbers})",
                decisions.len()
            ));
        }
        let overrides = self.overrides.iter();
        let lost = overrides.filter(|entry| !has_override(&history.state.overrides, entry));
        if let count @ 1.. = lost.count() {
            losses.push(format!("{count} overrides that only the output folder has"));
        }
        let stored = &history.state.attached;
        let mut lost_rows = 0;
        let mut ids = BTreeSet::new();
        for row in self.attached.newly_tied(stored) {
            let carried_ids = self.attached.ties().of_row(row).carried_ids;
            let stored_row = stored.get(&self.attached.name(row));
            if stored_row.is_none_or(|stored| stored.carried_ids != carried_ids) {
                lost_rows += 1;
                ids.extend(carried_ids.into_values().map(|carried| carried.id));
            }
        }
        if lost_rows > 0 {
            losses.push(format!(
                "{lost_rows} attached rows or the families that they have come to cover, with any opt-outs \
                 among them (on {})",
                list_first_few(ids.into_iter())
            ));
        }
        losses
    }
}

/// Returns the positions of the decisions in `log` that `other` lacks. Records are not compared,
/// since they may have other names there.
fn missing_from(log: &[Decision], other: &[Decision]) -> Vec<usize> {
    let key = |decision: &Decision| {
        (
            decision.time.clone(),
            decision.author.clone(),
            decision.verdict.name(),
        )
    };
    let mut counts = BTreeMap::<_, usize>::new();
    for decision in other {
        *counts.entry(key(decision)).or_default() += 1;
    }
    let mut positions = Vec::new();
    for (position, decision) in log.iter().enumerate() {
        match counts.get_mut(&key(decision)) {
            Some(count @ 1..) => *count -= 1,
            _ => positions.push(position),
        }
    }
    positions
}

/// Whether a log has an entry, perhaps under other names or with its value erased.
fn has_override(log: &[Override], entry: &Override) -> bool {
    log.iter().any(|other| {
        other.id == entry.id && other.time == entry.time && other.author == entry.author
    })
}

/// Whether an attached row applies to more than a new reading of its ID would find: the ID has
/// split, or one of its records has left the table.
fn reaches_further(id: &AttachedId, table: &Table) -> bool {
    id.reached.len() > 1 || id.records.iter().any(|name| table.find(name).is_none())
}

/// Returns every record's name that a history holds outside its table.
fn remembered_names(history: &History) -> impl Iterator<Item = RecordName> {
    let state = &*history.state;
    let with_histories = state
        .entities
        .iter()
        .flat_map(|entity| entity.histories.keys());
    let decided = history
        .decisions
        .iter()
        .flat_map(|decision| [&decision.a, &decision.b]);
    with_histories
        .chain(decided)
        .chain(state.departed.keys())
        .cloned()
        .chain((0..state.attached.len()).map(|row| state.attached.name(row)))
}
