//! `keep_prior_links`: which of the prior run's clusters still hold their unedited records
//! together.

use foldhash::HashSet;
use idemlink_matcher::StandingDecisions;
use idemlink_records::{EntityState, IdIx, Lists, Reason, RecordIx, RecordName, Verdict};
use idemlink_rules::Entity;

use crate::decisions::latest;
use crate::run::Run;

impl Run<'_> {
    /// For each prior ID, the records that stay linked because they shared it. `edited` tells for
    /// each record whether a field that the entity reads has changed.
    pub(super) fn prior_links(
        &self,
        entity: &Entity,
        edited: &[bool],
        fingerprint: u64,
    ) -> Lists<RecordIx> {
        let Some(prior) = self.prior.entity(&entity.name) else {
            return Lists::default();
        };
        let rules_changed = prior.dormant
            || prior
                .fingerprint
                .is_some_and(|before| before != fingerprint);
        if entity.keep_prior_links.is_none() || rules_changed {
            return Lists::default();
        }

        let mut has_lapsed = vec![false; prior.ledger.len()];
        let lapsed = [
            self.parted_by_decisions(entity, prior),
            self.with_newly_crowded_values(entity, prior),
            self.joined_by_placeholders(entity, prior),
        ];
        for id in lapsed.into_iter().flatten() {
            has_lapsed[id] = true;
        }

        let kept = RecordIx::all(edited.len()).filter_map(|record| {
            let before = self.edits.prior_places[record]?;
            if edited[record] || prior.reasons[before] == Reason::Assumed {
                return None;
            }
            let id = prior.assigned_ids[before]?;
            (!has_lapsed[id]).then_some((id.index(), record))
        });
        Lists::grouped(has_lapsed.len(), kept)
    }

    /// The prior IDs whose links a new "apart" or "undo" puts in doubt. Taking a record out does not, nor
    /// does an "apart" that was withdrawn before any run applied it.
    fn parted_by_decisions(&self, entity: &Entity, prior: &EntityState) -> Vec<IdIx> {
        let id_of = |name: &RecordName| prior.assigned_ids[self.prior.table.find(name)?];
        let pending = self.pending_decisions();
        let applied = &self.decisions[..self.decisions.len() - pending.len()];
        let applied =
            StandingDecisions::of(&entity.name, applied.iter().filter(|_| !pending.is_empty()));
        let mut ids = Vec::new();
        for position in latest(pending).into_values() {
            let decision = &pending[position];
            let was_same = applied.verdict(decision) == Some(Verdict::Same);
            let is_harmless = decision.circumstances.takes_out || decision.verdict == Verdict::Undo;
            if decision.entity != entity.name || (is_harmless && !was_same) {
                continue;
            }
            match (decision.verdict, id_of(&decision.a), id_of(&decision.b)) {
                (Verdict::Apart | Verdict::Undo, Some(a), Some(b)) if a == b => ids.push(a),
                (Verdict::Undo, Some(id), None) | (Verdict::Undo, None, Some(id)) => ids.push(id),
                _ => {}
            }
        }
        ids
    }

    /// The prior IDs of the records with a value that has become crowded, as it may have linked
    /// them.
    fn with_newly_crowded_values(&self, entity: &Entity, prior: &EntityState) -> Vec<IdIx> {
        let fields_read = entity.fields_read();
        let statistics = &self.prepared.statistics;
        let mut ids = Vec::new();
        for crowd in &self.prepared.crowds {
            let field = &self.rules.fields[crowd.field].name;
            if fields_read.contains(&crowd.field)
                && statistics.is_newly_crowded(field, &crowd.keys[0])
            {
                let records = crowd.records.iter();
                ids.extend(records.filter_map(|&record| self.prior_id(prior, record)));
            }
        }
        ids
    }

    /// The IDs that a run under cleaning version 1 may have given to strangers, by taking a null, a
    /// mask or a dummy of each for one value.
    fn joined_by_placeholders(&self, entity: &Entity, prior: &EntityState) -> Vec<IdIx> {
        // The guard on mixed clusters came after version 1, and leaves an entry for each entity in a
        // run's metadata.
        let metadata = &self.prior.metadata;
        if prior.fingerprint.is_none()
            || metadata.sources.is_empty()
            || metadata.accepted_mixed.contains_key(&entity.name)
        {
            return Vec::new();
        }
        let mut joined = Vec::new();
        for field in entity.fields_matched() {
            let cleaner = &self.cleaned.cleaners[field];
            let mut holders = HashSet::default();
            let cells = &self.cleaned.columns[field].cells;
            let suspects = RecordIx::all(self.table.len()).filter(|&record| {
                let mut texts = self.table.texts(record, field);
                // Cleaning again is slow, and needless where each typed text gave a value.
                texts.clone().count() > cells.of(record).len()
                    && texts.any(|typed| cleaner.was_value_in_version_1(typed))
            });
            let ids = suspects.filter_map(|record| self.prior_id(prior, record));
            joined.extend(ids.filter(|&id| !holders.insert(id)));
        }
        joined
    }
}
