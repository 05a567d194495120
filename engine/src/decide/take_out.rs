//! Takes a record out of its cluster.

use idemlink_records::{Decision, Verdict};

use super::{Draft, as_batch};
use crate::error::{Error, InputKind, Result};
use crate::inspect::Inspector;
use crate::job::Job;
use crate::proposal::Proposal;

impl Job {
    /// Decides a record apart from each other record of its cluster, so that the next run takes it
    /// out. Any "same" on it is undone first. The ID stays with the others.
    pub fn take_out(
        &self,
        entity: &str,
        record: &str,
        note: Option<&str>,
        author: &str,
    ) -> Result<Vec<Decision>> {
        self.decide_by(author, |inspector| {
            inspector.take_out_drafts(entity, record, note)
        })
    }
}

impl Inspector<'_, '_> {
    pub(crate) fn take_out_drafts(
        &mut self,
        entity: &str,
        record: &str,
        note: Option<&str>,
    ) -> Result<Vec<Draft>> {
        let entity = self.entity(entity)?;
        let stored = self.stored(record);
        if stored.is_err() && self.store.id(&entity.name, record.trim())?.is_some() {
            let message = format!(
                "{record} is an ID. Name the record to take out of it, as source:record_id."
            );
            return Err(Error::input(InputKind::UnknownName, message));
        }
        let name = stored?.name;
        let mut others = self.fellow_members(&entity.name, std::slice::from_ref(&name))?;
        others.remove(&name);
        if others.is_empty() {
            let message = format!("{name} shares its {} with no other record.", entity.name);
            return Err(Error::input(InputKind::Decision, message));
        }

        let standing = self.decisions_on(entity, std::slice::from_ref(&name))?;
        let sames = standing
            .iter()
            .filter(|view| view.decision.verdict == Verdict::Same);
        let mut drafts = Vec::from_iter(sames.map(|view| Draft::withdrawing(&view.decision, note)));
        for other in others {
            let mut draft = Draft::new(Proposal {
                verdict: Verdict::Apart,
                entity: entity.name.clone(),
                records: [name.to_string(), other.to_string()],
                note: note.map(str::to_owned),
                place: None,
            });
            draft.circumstances.takes_out = true;
            drafts.push(draft);
        }
        Ok(as_batch(drafts))
    }

    /// If a proposal undoes one "apart" of a take-out, the undos of the others. They would keep the record
    /// out by themselves.
    pub(super) fn rest_of_take_out(&mut self, proposal: &Proposal) -> Result<Vec<Draft>> {
        let entity = self.rules.entity(&proposal.entity);
        let Some(entity) = entity.filter(|_| proposal.verdict == Verdict::Undo) else {
            return Ok(Vec::new());
        };
        let undo = proposal.decision(self.rules, "", "")?;
        let views = self.decisions_on(entity, &[undo.a.clone(), undo.b.clone()])?;
        let take_outs = views
            .iter()
            .map(|view| &view.decision)
            .filter(|decision| decision.circumstances.takes_out);
        let Some(named) = take_outs.clone().find(|old| old.pair() == undo.pair()) else {
            return Ok(Vec::new());
        };
        let others =
            take_outs.filter(|old| old.a == named.a && old.time == named.time && old.b != named.b);
        let note = proposal.note.as_deref();
        Ok(others.map(|old| Draft::withdrawing(old, note)).collect())
    }
}
