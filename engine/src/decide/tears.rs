//! Refuses the verdicts that would tear a cluster, as the opposite stands on other records of the same two.

use std::collections::BTreeSet;

use idemlink_records::{Decision, Verdict};

use crate::error::Result;
use crate::inspect::Inspector;
use crate::proposal::Proposal;

impl Inspector<'_, '_> {
    /// Checks each new decision against those between the clusters of its records. Two verdicts on records
    /// may oppose each other there, since that is how a record is moved.
    pub(super) fn check_cluster_verdicts(
        &mut self,
        new: &[Decision],
        proposals: &[Proposal],
    ) -> Result<()> {
        let applied_count = self.store.metadata().decisions_seen;
        let has_pending = self.store.decision_count()? > applied_count;
        let undos = new.iter().filter(|entry| entry.verdict == Verdict::Undo);
        let withdrawn = BTreeSet::from_iter(undos.map(|undo| (&undo.entity, undo.pair())));
        for (decision, proposal) in new.iter().zip(proposals) {
            let is_on_clusters = decision.circumstances.clusters.is_some();
            let joins = decision.verdict == Verdict::Same;
            let is_checked = is_on_clusters || (has_pending && proposal.place.is_none());
            if !is_checked || !(joins || decision.circumstances.were_apart) {
                continue;
            }
            let counts = |position: usize, old: &Decision| {
                let can_oppose = if position >= applied_count {
                    is_on_clusters || old.circumstances.clusters.is_some()
                } else {
                    is_on_clusters && old.verdict == Verdict::Apart
                };
                can_oppose && !withdrawn.contains(&(&old.entity, old.pair()))
            };
            let names = [decision.a.clone(), decision.b.clone()];
            let [first, second] = self.pending_clusters(&decision.entity, &names, &counts)?;
            let opposing = match (first.records == second.records, joins) {
                (false, true) => first.decided_with(&second, Verdict::Apart),
                (true, false) => first.decided_with(&second, Verdict::Same),
                _ => continue,
            };
            if let Some((_, opposite)) = opposing.last_key_value() {
                return Err(proposal.refuse(refusal(decision, opposite, opposing.len())));
            }
        }
        Ok(())
    }
}

/// `opposite` is the latest of `count` decisions that stand in the way.
fn refusal(decision: &Decision, opposite: &Decision, count: usize) -> String {
    let Decision {
        author,
        entity,
        a,
        b,
        ..
    } = opposite;
    let subject = match &opposite.circumstances.clusters {
        Some([first, second]) => format!("{first} and {second}"),
        None => format!("{a} and {b}"),
    };
    let verdict = if opposite.verdict == Verdict::Same {
        "the same"
    } else {
        "apart"
    };
    let to_undo = match &decision.circumstances.clusters {
        Some([first, second]) if count > 1 => format!("{first} {second}"),
        _ => format!("{a} {b}"),
    };
    format!(
        "{author} has decided that {subject} are {verdict}. The opposite on {} and {} would tear a cluster, \
         so that decision must first be withdrawn. To withdraw it, run: idemlink decide undo {entity} {to_undo}",
        decision.a, decision.b
    )
}
