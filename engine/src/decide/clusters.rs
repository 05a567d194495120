//! Verdicts on whole clusters. Each is stored as a decision on one record of either, so that it outlasts
//! the IDs.

use std::collections::BTreeSet;
use std::iter::once;

use idemlink_pipeline::circumstances::{companions, needs_companions};
use idemlink_records::{Decision, RecordName, Verdict};
use idemlink_store::StoredId;

use super::{Draft, as_batch};
use crate::error::Result;
use crate::inspect::Inspector;
use crate::job::Job;
use crate::proposal::Proposal;
use crate::record_names::record_name;

impl Job {
    /// Stores a verdict on the clusters of two records, as [`decide`](Self::decide) does for their IDs. The
    /// standing entries with the numbers in `replaces` are withdrawn in the same batch.
    pub fn decide_on_clusters(
        &self,
        proposal: &Proposal,
        replaces: &[usize],
        author: &str,
    ) -> Result<Vec<Decision>> {
        self.decide_by(author, |inspector| {
            let mut drafts = Vec::new();
            for &number in replaces {
                let entries = inspector
                    .store
                    .decisions_at(number.saturating_sub(1)..number)?;
                let note = proposal.note.as_deref();
                drafts.extend(entries.values().map(|old| Draft::withdrawing(old, note)));
            }
            drafts.push(inspector.cluster_draft(proposal.clone())?);
            Ok(as_batch(drafts))
        })
    }
}

impl Inspector<'_, '_> {
    /// The drafts of proposals that name records or IDs. A record wins over an ID of the same text.
    pub(super) fn drafts(&mut self, proposals: &[Proposal]) -> Result<Vec<Draft>> {
        let texts = proposals.iter().flat_map(|proposal| &proposal.records);
        let names = Vec::from_iter(texts.filter_map(|text| record_name(self.rules, text).ok()));
        let present =
            BTreeSet::from_iter(self.fetch(&names)?.into_iter().map(|record| record.name));
        let rules = self.rules;
        let is_record =
            |text: &str| record_name(rules, text).is_ok_and(|name| present.contains(&name));

        let mut drafts = Vec::new();
        for proposal in proposals {
            let mut clusters = [None, None];
            for (text, cluster) in proposal.records.iter().zip(&mut clusters) {
                if !is_record(text) {
                    *cluster = self.cluster_named(proposal, text.trim())?;
                }
            }
            if clusters.iter().any(Option::is_some) {
                drafts.extend(as_batch(self.drafts_on_ids(proposal, clusters)?));
                continue;
            }
            let mut draft = Draft::new(proposal.clone());
            let mut further = Vec::new();
            // A row of a file concerns only its two records.
            if proposal.place.is_none() && proposal.records.iter().all(|text| is_record(text)) {
                self.add_companions(&mut draft)?;
                further = self.rest_of_take_out(proposal)?;
            }
            drafts.extend(as_batch(once(draft).chain(further).collect()));
        }
        Ok(drafts)
    }

    /// The cluster that has this ID, or that it was merged into, if the text is an ID at all.
    fn cluster_named(&mut self, proposal: &Proposal, text: &str) -> Result<Option<StoredId>> {
        let Some(entity) = self.rules.entity(&proposal.entity) else {
            return Ok(None);
        };
        if self.store.id(&entity.name, text)?.is_none() {
            return Ok(None);
        }
        let cluster = self.follow_merges(entity, text)?;
        if cluster.members.is_empty() {
            return Err(proposal.refuse(format!(
                "{text} is retired, and has no records to decide on."
            )));
        }
        Ok(Some(cluster))
    }

    /// `clusters` has the cluster of each side that the proposal names by its ID.
    fn drafts_on_ids(
        &mut self,
        proposal: &Proposal,
        clusters: [Option<StoredId>; 2],
    ) -> Result<Vec<Draft>> {
        let mut sides = [Vec::new(), Vec::new()];
        for ((side, cluster), text) in sides.iter_mut().zip(&clusters).zip(&proposal.records) {
            *side = match cluster {
                Some(cluster) => cluster.members.clone(),
                None => {
                    vec![record_name(self.rules, text).map_err(|cause| proposal.refuse(cause))?]
                }
            };
        }
        let [a, b] = &proposal.records;
        let entity = &proposal.entity;
        if proposal.verdict == Verdict::Undo {
            return self.withdrawals_between(proposal, &sides);
        }
        if sides[0].iter().any(|name| sides[1].contains(name)) {
            return Err(proposal.refuse(format!(
                "{a} and {b} are one {entity} already. To part it, name two of its records."
            )));
        }

        // A pair from the queue is the likeliest link between them, and so the best label for a model.
        let named = clusters
            .iter()
            .flatten()
            .next()
            .expect("a side is a cluster");
        let queued = self.store.queued_with(entity, &named.id)?;
        let mut pairs = queued.into_iter().flat_map(|pair| {
            let [a, b] = pair.records;
            [[a.clone(), b.clone()], [b, a]]
        });
        let queued = pairs.find(|[a, b]| sides[0].contains(a) && sides[1].contains(b));
        let records = queued.unwrap_or_else(|| sides.map(|mut side| side.swap_remove(0)));
        let draft = self.cluster_draft(Proposal {
            records: records.map(|name| name.to_string()),
            ..proposal.clone()
        })?;
        Ok(vec![draft])
    }

    /// Undoes the verdicts between two sides. Once a run has merged them, it goes by the IDs that they had.
    fn withdrawals_between(
        &mut self,
        proposal: &Proposal,
        sides: &[Vec<RecordName>; 2],
    ) -> Result<Vec<Draft>> {
        let entity = self.entity(&proposal.entity)?;
        let ids = BTreeSet::from_iter(proposal.records.iter().map(|text| text.trim()));
        let are_merged = sides[0] == sides[1];
        let mut drafts = Vec::new();
        for view in self.decisions_on(entity, &sides[0])? {
            let decision = &view.decision;
            let had_ids = decision
                .circumstances
                .clusters
                .iter()
                .flatten()
                .map(String::as_str);
            let is_between = if are_merged {
                BTreeSet::from_iter(had_ids) == ids
            } else {
                sides[1].contains(&decision.a) || sides[1].contains(&decision.b)
            };
            if view.stands && is_between {
                drafts.push(Draft::withdrawing(decision, proposal.note.as_deref()));
            }
        }
        if drafts.is_empty() {
            let [a, b] = &proposal.records;
            return Err(proposal.refuse(format!(
                "no decision on {a} and {b} stands, so there is none to undo. Name the two records of one."
            )));
        }
        Ok(drafts)
    }

    /// The draft of a verdict on the clusters of a proposal's records.
    fn cluster_draft(&mut self, proposal: Proposal) -> Result<Draft> {
        let mut draft = Draft::new(proposal);
        if draft.proposal.verdict == Verdict::Undo {
            return Ok(draft);
        }
        let mut ids = Vec::new();
        for text in &draft.proposal.records {
            let mut record = self.stored(text)?;
            ids.extend(
                record
                    .ids_and_reasons
                    .remove(&draft.proposal.entity)
                    .map(|(id, _)| id),
            );
        }
        draft.circumstances.clusters = <[String; 2]>::try_from(ids).ok().filter(|[a, b]| a != b);
        self.add_companions(&mut draft)?;
        Ok(draft)
    }

    /// Notes the other members of the two clusters of a "same", where a constraint could tear them off.
    fn add_companions(&mut self, draft: &mut Draft) -> Result<()> {
        let Proposal {
            verdict,
            entity,
            records,
            ..
        } = &draft.proposal;
        let entity = self.rules.entity(entity);
        let entity = entity.filter(|entity| needs_companions(entity));
        let Some(entity) = entity.filter(|_| *verdict == Verdict::Same) else {
            return Ok(());
        };
        let names = [
            self.stored(&records[0])?.name,
            self.stored(&records[1])?.name,
        ];
        let [first, second] = self.pending_clusters(&entity.name, &names, &|_, _| true)?;
        draft.circumstances.companions =
            companions(entity, [&first.records, &second.records], names.each_ref());
        Ok(())
    }
}
