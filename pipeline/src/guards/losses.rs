//! What a run loses that no file brings back. A refusal lists it, so that nobody forces a run
//! without knowing the cost.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use idemlink_records::{AttachedRows, ChangeKind, EntityResult, EntityState, RecordName, Verdict};

use crate::decisions;
use crate::run::Run;

/// How many IDs or numbers a message lists.
const MOST_NAMED: usize = 5;

/// Lists the first few of some IDs or numbers. They say nothing of a person, so a notice may carry
/// them.
pub fn list_first_few(items: impl ExactSizeIterator<Item = impl ToString>) -> String {
    let more = if items.len() > MOST_NAMED {
        ", and more"
    } else {
        ""
    };
    let named: Vec<String> = items
        .take(MOST_NAMED)
        .map(|item| item.to_string())
        .collect();
    named.join(", ") + more
}

/// Tells what the attached rows of a run say, whatever their names.
struct Statements<'a> {
    rows: &'a AttachedRows,
    /// For each distinct ties that apply to a cluster, the first ID that they carry.
    first_ids: Vec<OnceCell<Option<String>>>,
}

impl<'a> Statements<'a> {
    fn new(rows: &'a AttachedRows) -> Self {
        Self {
            rows,
            first_ids: vec![OnceCell::new(); rows.ties().distinct_count()],
        }
    }

    /// The source, the first ID and the content of a row that applies to a cluster.
    fn of(&self, row: usize) -> Option<[&str; 3]> {
        let ties = self.rows.ties();
        let first_id = self.first_ids[ties.number(row)].get_or_init(|| {
            let ties = ties.of_row(row);
            let first = ties.carried_ids.into_values().next();
            first
                .filter(|_| !ties.applies.is_empty())
                .map(|carried| carried.id)
        });
        Some([
            self.rows.key(row).0,
            first_id.as_deref()?,
            self.rows.contents().json(row),
        ])
    }
}

impl Run<'_> {
    /// Lists what the run loses, each as a phrase that can follow "would lose".
    pub(crate) fn losses(
        &self,
        states: &[EntityState],
        results: &[EntityResult],
        rows: &AttachedRows,
    ) -> Vec<String> {
        let mut losses = self.lost_records();
        losses.extend(self.lost_attached_rows(rows));
        losses.extend(self.lost_decisions());
        losses.extend(self.lost_erasures());
        for (state, result) in states.iter().zip(results) {
            let retired = result
                .changes
                .iter()
                .filter(|change| change.kind == ChangeKind::Retired)
                .count();
            if retired > 0 {
                losses.push(format!(
                    "{retired} {} IDs, which would be retired",
                    state.name
                ));
            }
        }
        for entity in self.dormant().filter(|entity| !entity.dormant) {
            losses.push(format!("the use of every {} ID", entity.name));
        }
        losses
    }

    /// The records that leave while the store has their only copy: those of an upsert source, and
    /// those of a source that is gone.
    fn lost_records(&self) -> Vec<String> {
        let table = &self.prior.table;
        let mut losses = Vec::new();
        for (position, source) in table.sources().iter().enumerate() {
            let is_only_copy = self.prior.metadata.upserts.contains(&source.name)
                || self.table.source(&source.name).is_none();
            let left = self.edits.has_stayed[table.span(position)]
                .iter()
                .filter(|&&has_stayed| !has_stayed)
                .count();
            if is_only_copy && left > 0 {
                losses.push(format!("{left} stored rows of `{}`", source.name));
            }
        }
        losses
    }

    /// A row is lost to a cluster that it applied to if it is gone, or if that cluster's ID is and
    /// it applies to no other.
    fn lost_attached_rows(&self, rows: &AttachedRows) -> Vec<String> {
        let prior = &self.prior.attached;
        let [before, now] = [prior, rows].map(Statements::new);
        // A row may be there under another id, so the changed rows are counted by what they say.
        let mut gains = HashMap::<[&str; 3], isize>::default();
        for (old, new) in prior.names().outer_join(rows.names()) {
            let is_unchanged = old.zip(new).is_some_and(|(old, new)| {
                prior.ties().json(old.index()) == rows.ties().json(new.index())
                    && prior.contents().json(old.index()) == rows.contents().json(new.index())
            });
            if is_unchanged || prior.is_empty() {
                continue;
            }
            if let Some(statement) = old.and_then(|old| before.of(old.index())) {
                *gains.entry(statement).or_default() -= 1;
            }
            if let Some(statement) = new.and_then(|new| now.of(new.index())) {
                *gains.entry(statement).or_default() += 1;
            }
        }
        let mut lost = BTreeMap::<&str, (usize, BTreeSet<&str>)>::new();
        for ([source, first_id, _], gain) in gains.into_iter().filter(|&(_, gain)| gain < 0) {
            let (count, ids) = lost.entry(source).or_default();
            *count += gain.unsigned_abs();
            ids.insert(first_id);
        }
        let mut losses = Vec::new();
        for (source, (count, ids)) in lost {
            losses.push(format!(
                "{count} attached rows of `{source}`, with any opt-outs among them (on {})",
                list_first_few(ids.into_iter())
            ));
        }
        losses
    }

    /// Whether the prior run had this record, and this run does not.
    fn has_lost_record(&self, name: &RecordName) -> bool {
        let before = self.prior.table.find(name);
        before.is_some_and(|before| !self.edits.has_stayed[before])
    }

    /// The standing decisions whose entity or one of whose records goes in this run.
    fn lost_decisions(&self) -> Option<String> {
        let mut numbers: Vec<usize> = Vec::new();
        for position in decisions::latest(self.decisions).into_values() {
            let decision = &self.decisions[position];
            if decision.verdict == Verdict::Undo {
                continue;
            }
            let entity_goes = self
                .dormant()
                .any(|entity| entity.name == decision.entity && !entity.dormant);
            if entity_goes || self.has_lost_record(&decision.a) || self.has_lost_record(&decision.b)
            {
                numbers.push(position + 1);
            }
        }
        if numbers.is_empty() {
            return None;
        }
        numbers.sort_unstable();
        Some(format!(
            "{} decisions (number {})",
            numbers.len(),
            list_first_few(numbers.iter())
        ))
    }

    /// The erasures of sources that the rule file no longer has.
    fn lost_erasures(&self) -> Option<String> {
        let source_goes = |name: &str| {
            self.prior.metadata.sources.contains_key(name) && self.rules.source(name).is_none()
        };
        let count = self
            .prior
            .erasures
            .iter()
            .filter(|erasure| source_goes(&erasure.source))
            .count();
        (count > 0).then(|| {
            format!("{count} erasures, whose records could come back under another source's name")
        })
    }
}
