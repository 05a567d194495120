//! Knows a record that left in an earlier run when it is back under another id, by the digests of
//! its values.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use idemlink_records::{FieldIx, RecordName};

use super::evidence::IdUse;
use super::pairing::Pairing;
use super::renumbering::Renumberer;
use super::source_change::SourceChange;
use super::sources::of_source;
use crate::error::Result;
use crate::versions::joint_digest;

/// By the id of each record that has left, the digests of its last values. There is one for each
/// entity that it had an ID of, beside that entity's position.
type AbsentRecords<'a> = BTreeMap<&'a str, Vec<(usize, u64)>>;

impl<'a> Renumberer<'a> {
    /// Finds among these new rows the records that left before the prior run. Returns each such row
    /// with the id that it had.
    ///
    /// Where ids last, a record that returns has its old id. There, only the records that an
    /// attached row follows are looked for, since an opt-out must hold in any case.
    pub(super) fn returns(
        &self,
        change: &SourceChange<'a>,
        pairing: &Pairing,
        rows: &[usize],
        id_use: IdUse,
    ) -> Result<Vec<(usize, &'a str)>> {
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        let absent = self.absent_records(change, id_use);
        let mut taken = BTreeSet::new();
        let mut returns = Vec::new();
        for (ids, rows) in self.rows_by_candidates(change, &absent, rows, id_use) {
            if self.left_together(&change.source.name, &ids) {
                let free_ids = ids.into_iter().filter(|&id| taken.insert(id));
                returns.extend(rows.into_iter().zip(free_ids));
            }
        }

        // Under another id, equal values count only if a match rule would link them.
        let self_pairs: Vec<_> = returns
            .iter()
            .map(|&(row, _)| [change.new[row].version; 2])
            .collect();
        let is_linkable = pairing.are_linked(&self_pairs)?;
        let sure = returns
            .into_iter()
            .zip(is_linkable)
            .filter(|&((row, id), is_linked)| is_linked || change.new[row].id == id);
        Ok(sure.map(|(returned, _)| returned).collect())
    }

    /// The source's records that left in earlier runs, and that may be back under another id.
    fn absent_records(&self, change: &SourceChange<'a>, id_use: IdUse) -> AbsentRecords<'a> {
        let source = change.source;
        let mut absent = AbsentRecords::new();
        for (position, entity) in self.reader.rules.entities.iter().enumerate() {
            let Some(state) = self.prior.entity(&entity.name) else {
                continue;
            };
            for (name, history) in of_source(&state.histories, &source.name) {
                let is_sought = id_use != IdUse::Lasting || self.prior.attached.follows(name);
                let is_free = id_use == IdUse::Reused || source.ids.find_sorted(&name.id).is_none();
                if is_sought && is_free && self.prior.table.find(name).is_none() {
                    let digests = absent.entry(&name.id).or_default();
                    if let Some(departure) = &history.departure
                        && let Some(values) = &departure.values
                    {
                        digests.push((position, joint_digest(values.iter().copied())));
                    }
                }
            }
        }
        absent
    }

    /// Groups new rows by the ids of the absent records that have their values for every entity.
    fn rows_by_candidates(
        &self,
        change: &SourceChange,
        absent: &AbsentRecords<'a>,
        rows: &[usize],
        id_use: IdUse,
    ) -> BTreeMap<Vec<&'a str>, Vec<usize>> {
        let mut by_first_digest: HashMap<(usize, u64), Vec<&'a str>> = HashMap::default();
        for (&id, digests) in absent {
            if let Some(&first) = digests.first().filter(|(_, digest)| *digest != 0) {
                by_first_digest.entry(first).or_default().push(id);
            }
        }
        let mut groups: BTreeMap<Vec<&'a str>, Vec<usize>> = BTreeMap::new();
        if by_first_digest.is_empty() {
            return groups;
        }

        let entities = self.reader.rules.entities.iter();
        let fields: Vec<BTreeSet<FieldIx>> = entities.map(|entity| entity.fields_read()).collect();
        for &row in rows {
            let is_back_under_its_id =
                id_use != IdUse::Reused && self.has_left(&change.source.name, change.new[row].id);
            if is_back_under_its_id {
                continue;
            }
            let version = change.new[row].version;
            let digests: Vec<u64> = fields
                .iter()
                .map(|fields| {
                    change
                        .versions
                        .digest(self.reader.metadata, version, fields)
                })
                .collect();
            let keys = digests.iter().copied().enumerate();
            let candidates = keys.filter_map(|key| by_first_digest.get(&key)).flatten();
            let agreeing = candidates.copied().filter(|id| {
                let mut known = absent[id].iter();
                known.all(|&(entity, digest)| digests[entity] == digest)
            });
            groups.entry(agreeing.collect()).or_default().push(row);
        }
        groups
    }

    /// Whether these records left with the same IDs, so that it makes no difference which of them a
    /// row is.
    fn left_together(&self, source: &str, ids: &[&str]) -> bool {
        self.prior.entities.iter().all(|entity| {
            let last_ids = ids.iter().map(|id| {
                let history = entity.histories.get(&RecordName::new(source, id))?;
                Some(history.departure.as_ref()?.id)
            });
            last_ids.collect::<BTreeSet<_>>().len() <= 1
        })
    }
}
