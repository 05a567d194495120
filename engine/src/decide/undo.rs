//! Takes back one action of an analyst, and nothing that others decided before it.

use idemlink_records::{Decision, Verdict};

use super::{Draft, as_batch};
use crate::error::{Error, InputKind, Result};
use crate::inspect::{Inspector, latest_on_pairs};
use crate::job::Job;

impl Job {
    /// Undoes the batch that has the entry with this number: each of its pairs is again as it was before.
    /// So an earlier verdict that the batch repeated or replaced stands again. A pair that was decided
    /// since is left alone.
    pub fn undo(&self, number: usize, author: &str) -> Result<Vec<Decision>> {
        self.decide_by(author, |inspector| inspector.undo_drafts(number))
    }
}

impl Inspector<'_, '_> {
    fn undo_drafts(&mut self, number: usize) -> Result<Vec<Draft>> {
        let batch = self.batch(number)?;
        let Some(first) = batch.first() else {
            let message = format!("the log has no entry {number}.");
            return Err(Error::input(InputKind::UnknownName, message));
        };
        let positions = first.number - 1..first.number - 1 + batch.len();
        let on_records = self
            .store
            .decisions_naming(batch.iter().map(|view| &view.decision.a))?;
        let mut earlier = on_records.clone();
        earlier.split_off(&positions.start);
        let mut earlier = latest_on_pairs(earlier);
        // Undoing an undo only withdraws, or two verdicts would take turns for ever.
        earlier.retain(|_, old| {
            old.verdict != Verdict::Undo && first.decision.circumstances.undoes.is_none()
        });

        let mut withdrawals = Vec::new();
        let mut restorations = Vec::new();
        for (_, own) in latest_on_pairs(on_records).range(positions) {
            let mut on_pair = earlier.values();
            let old = on_pair.find(|old| old.entity == own.entity && old.pair() == own.pair());
            if own.verdict != Verdict::Undo && old.is_none_or(|old| old.verdict != own.verdict) {
                withdrawals.push(Draft::withdrawing(own, None));
            }
            restorations.extend(old.map(restoring));
        }
        let mut drafts = Vec::from_iter(withdrawals.into_iter().chain(restorations));
        if drafts.is_empty() {
            let message =
                format!("Nothing of entry {number} stands now, so there is nothing to undo.");
            return Err(Error::input(InputKind::Decision, message));
        }
        for draft in &mut drafts {
            draft.circumstances.undoes = Some(first.number);
        }
        Ok(as_batch(drafts))
    }
}

/// Gives an earlier verdict again, with its note and its circumstances.
fn restoring(decision: &Decision) -> Draft {
    let mut draft = Draft::withdrawing(decision, decision.note.as_deref());
    draft.proposal.verdict = decision.verdict;
    draft.circumstances = decision.circumstances.clone();
    draft.seen.clone_from(&decision.seen);
    draft
}
