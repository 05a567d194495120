//! Checks what analysts decide, and stores it for every later run.
//!
//! Each way to decide first makes [`Draft`]s from one moment of the store. All of them then pass the same
//! checks, and the last checks share a transaction with the writing.

mod clusters;
mod contradictions;
mod decision_file;
mod overrides;
mod record_finder;
mod repeats;
mod take_out;
mod tears;
mod undo;

use idemlink_pipeline::partition::rows::TypedValues;
use idemlink_records::{Circumstances, Decision, Verdict};
use idemlink_rules::Rules;
use idemlink_store::{Store, StoreReader};

use crate::clock::now;
use crate::error::{Error, Result};
use crate::inspect::Inspector;
use crate::job::Job;
use crate::proposal::Proposal;
use contradictions::check_against;
pub use overrides::GoldenEdit;
use record_finder::RecordFinder;
use repeats::inherit_circumstances;

/// A proposal that names two records, with what is to be noted beside it.
pub(crate) struct Draft {
    proposal: Proposal,
    circumstances: Circumstances,
    /// What the records said, if this gives an earlier decision again.
    seen: [TypedValues; 2],
}

impl Draft {
    fn new(proposal: Proposal) -> Self {
        Self {
            proposal,
            circumstances: Circumstances::default(),
            seen: Default::default(),
        }
    }

    /// The undo of the pair that a decision is about.
    fn withdrawing(decision: &Decision, note: Option<&str>) -> Self {
        Self::new(Proposal {
            verdict: Verdict::Undo,
            entity: decision.entity.clone(),
            records: [decision.a.to_string(), decision.b.to_string()],
            note: note.map(str::to_owned),
            place: None,
        })
    }

    pub fn decision(&self, rules: &Rules, author: &str, time: &str) -> Result<Decision> {
        Ok(Decision {
            circumstances: self.circumstances.clone(),
            seen: self.seen.clone(),
            ..self.proposal.decision(rules, author, time)?
        })
    }
}

/// Makes these drafts one batch.
fn as_batch(mut drafts: Vec<Draft>) -> Vec<Draft> {
    for (position, draft) in drafts.iter_mut().enumerate() {
        draft.circumstances.continues_batch = position > 0;
    }
    drafts
}

impl Job {
    /// Checks analysts' decisions and stores all of them, or none. They take effect at the next
    /// run, and hold in every later one. A proposal may name clusters by their IDs, in place of records.
    ///
    /// It refuses a decision that names an unknown record, contradicts another, or would join two
    /// rows of a register.
    pub fn decide(&self, proposals: &[Proposal], author: &str) -> Result<Vec<Decision>> {
        let mut store = Store::open(&self.location()?)?;
        let drafts = match &mut store {
            Some(store) => self.draft_from(store, |inspector| inspector.drafts(proposals))?,
            None => proposals.iter().cloned().map(Draft::new).collect(),
        };
        self.store_drafts(store, drafts, author)
    }

    /// Returns the log of decisions, oldest first.
    pub fn decisions(&self) -> Result<Vec<Decision>> {
        match Store::open(&self.location()?)? {
            Some(mut store) => Ok(store.decisions()?),
            None => Ok(Vec::new()),
        }
    }

    fn draft_from(
        &self,
        store: &mut Store,
        draft: impl FnOnce(&mut Inspector) -> Result<Vec<Draft>>,
    ) -> Result<Vec<Draft>> {
        store.read(|store| Ok(draft(&mut Inspector::new(self.linker(), store))))?
    }

    /// Stores what `draft` makes of the last run, which there must be.
    fn decide_by(
        &self,
        author: &str,
        draft: impl FnOnce(&mut Inspector) -> Result<Vec<Draft>>,
    ) -> Result<Vec<Decision>> {
        let mut store = Store::open(&self.location()?)?.ok_or_else(Error::no_run)?;
        let drafts = self.draft_from(&mut store, draft)?;
        self.store_drafts(Some(store), drafts, author)
    }

    fn store_drafts(
        &self,
        mut store: Option<Store>,
        drafts: Vec<Draft>,
        author: &str,
    ) -> Result<Vec<Decision>> {
        let time = now();
        let new = drafts
            .iter()
            .map(|draft| draft.decision(self.rules(), author, &time));
        let mut new = new.collect::<Result<Vec<_>>>()?;
        let proposals = Vec::from_iter(drafts.into_iter().map(|draft| draft.proposal));
        if store.is_none() {
            // A refusal must leave no store behind.
            check_against(&Default::default(), &new, &proposals)?;
        }
        RecordFinder::new(self, store.as_mut()).check(&mut new, &proposals)?;

        let mut store = match store {
            Some(store) => store,
            None => Store::create(&self.location()?)?,
        };
        store.read_to_write(|store| match self.fit_to_log(store, &mut new, &proposals) {
            Ok(()) => store.append_decisions(&new).map(Ok),
            Err(refusal) => Ok(Err(refusal)),
        })??;
        Ok(new)
    }

    /// Completes the new decisions that repeat the log, and refuses those that contradict it or each other.
    fn fit_to_log(
        &self,
        store: &mut StoreReader,
        new: &mut [Decision],
        proposals: &[Proposal],
    ) -> Result<()> {
        let log =
            store.decisions_around(new.iter().flat_map(|decision| [&decision.a, &decision.b]))?;
        inherit_circumstances(&log, store.metadata().decisions_seen, new);
        Inspector::new(self.linker(), store).check_cluster_verdicts(new, proposals)?;
        check_against(&log, new, proposals)
    }
}
