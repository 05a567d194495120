//! What earlier runs and analysts left for this run.

use std::borrow::Cow;
use std::collections::BTreeSet;

use idemlink_records::{Decision, RecordName, Renames, State};

/// The prior state and the log of decisions. Both are copied only if something in them changes.
pub struct History<'a> {
    /// The state that the prior run left.
    pub state: Cow<'a, State>,
    /// Every decision, oldest first.
    pub decisions: Cow<'a, [Decision]>,
    /// Each change of names so far, for a store to apply to the rest of what it holds.
    pub renames: Vec<Renames>,
    /// The pseudonyms of the records that this run [forgets](Self::forget).
    pub erased: BTreeSet<RecordName>,
    /// The stored records and attached rows that this run deletes.
    pub deleted: BTreeSet<RecordName>,
}

impl<'a> History<'a> {
    /// A history that borrows its parts.
    pub fn new(state: &'a State, decisions: &'a [Decision]) -> Self {
        Self::from_parts(Cow::Borrowed(state), Cow::Borrowed(decisions))
    }

    /// A history that owns its parts.
    pub fn owning(state: State, decisions: Vec<Decision>) -> Self {
        Self::from_parts(Cow::Owned(state), Cow::Owned(decisions))
    }

    fn from_parts(state: Cow<'a, State>, decisions: Cow<'a, [Decision]>) -> Self {
        Self {
            state,
            decisions,
            renames: Vec::new(),
            erased: BTreeSet::new(),
            deleted: BTreeSet::new(),
        }
    }

    /// A cheap copy, which a run may change while this history stays as it is.
    pub fn branch(&self) -> History<'_> {
        History {
            renames: self.renames.clone(),
            erased: self.erased.clone(),
            deleted: self.deleted.clone(),
            ..History::new(&self.state, &self.decisions)
        }
    }

    /// Gives new names to everything that the state and the decisions have under the old ones.
    pub fn rename(&mut self, renames: Renames) {
        if renames.is_empty() {
            return;
        }
        let applied = self.state.metadata.decisions_seen;
        let log = self.decisions.iter().enumerate();
        self.decisions = log
            .map(|(position, decision)| renames.decision(decision, position >= applied))
            .collect();
        self.state = Cow::Owned(renames.state(&self.state));
        self.renames.push(renames);
    }

    /// Notes that the coming run reads no source, so that it does not count towards the time for
    /// which departed records are remembered.
    pub fn count_partial_run(&mut self) {
        self.state.to_mut().metadata.partial_runs += 1;
    }
}
