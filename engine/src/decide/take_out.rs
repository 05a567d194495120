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
        let name = self.stored(record)?.name;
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
}
