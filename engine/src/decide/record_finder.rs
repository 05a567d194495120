//! Finds the records that decisions name, and refuses the decisions that those records rule out.

use std::collections::BTreeMap;

use idemlink_matcher::StandingDecisions;
use idemlink_records::{Decision, FieldIx, RecordName, Verdict};
use idemlink_rules::Origin;
use idemlink_store::{LogEntries, Store, StoredRecord};

use crate::error::Result;
use crate::job::{Job, RunOptions};
use crate::outcome::Outcome;
use crate::proposal::Proposal;

/// Finds records in the last run or, failing that, in the sources as they are now.
pub(super) struct RecordFinder<'a> {
    job: &'a Job,
    store: Option<&'a mut Store>,
    /// Every name that was asked of the store, with its record if there is one.
    fetched: BTreeMap<RecordName, Option<StoredRecord>>,
    /// A dry run on the current sources, which is made only once the store lacks a record.
    dry_run: Option<Outcome>,
    /// The stored log, once a check has needed all of it.
    log: Option<Vec<Decision>>,
}

impl<'a> RecordFinder<'a> {
    pub fn new(job: &'a Job, store: Option<&'a mut Store>) -> Self {
        Self {
            job,
            store,
            fetched: BTreeMap::new(),
            dry_run: None,
            log: None,
        }
    }

    /// Notes in each decision what its records say now, and whether they are apart. Refuses an unknown
    /// record, and a "same" that no run could apply.
    pub fn check(&mut self, new: &mut [Decision], proposals: &[Proposal]) -> Result<()> {
        self.fetch(new.iter().flat_map(|decision| [&decision.a, &decision.b]))?;
        for (position, proposal) in proposals.iter().enumerate() {
            // A decision that an undo brings back was checked in its time.
            if proposal.verdict != Verdict::Undo && new[position].circumstances.undoes.is_none() {
                self.note_seen_values(&mut new[position], proposal)?;
                self.check_same_parent(&new[position], proposal, new)?;
            }
        }
        self.check_registers(new, proposals)
    }

    fn fetch<'n>(&mut self, names: impl Iterator<Item = &'n RecordName>) -> Result<()> {
        let unknown = Vec::from_iter(names.filter(|name| !self.fetched.contains_key(name)));
        self.fetched
            .extend(unknown.iter().map(|&name| (name.clone(), None)));
        if let Some(store) = self.store.as_mut().filter(|_| !unknown.is_empty()) {
            for record in store.read(|store| store.records(unknown))? {
                self.fetched.insert(record.name.clone(), Some(record));
            }
        }
        Ok(())
    }

    fn stored(&mut self, record: &RecordName) -> Result<Option<StoredRecord>> {
        self.fetch([record].into_iter())?;
        Ok(self.fetched[record].clone())
    }

    /// Returns a record's values as typed, by field, or `None` if there is no such record.
    fn values(&mut self, record: &RecordName) -> Result<Option<BTreeMap<String, Vec<String>>>> {
        if let Some(stored) = self.stored(record)? {
            return Ok(Some(stored.values));
        }
        let rules = self.job.rules();
        let can_read_source = rules
            .source(&record.source)
            .is_some_and(|source| !matches!(source.origin, Origin::Program));
        if self.dry_run.is_none() && can_read_source {
            let options = RunOptions {
                dry_run: true,
                skip_golden: true,
                ..RunOptions::default()
            };
            self.dry_run = Some(self.job.run(options)?);
        }
        let Some(outcome) = &self.dry_run else {
            return Ok(None);
        };
        let table = &outcome.resolution.state.table;
        let Some(record) = table.find(record) else {
            return Ok(None);
        };
        let fields = rules.field_names();
        let texts = FieldIx::all(fields.len())
            .map(|field| table.texts(record, field).map(str::to_owned).collect());
        Ok(Some(fields.into_iter().zip(texts).collect()))
    }

    /// Notes in a decision the values that its records have now. Refuses an unknown record.
    fn note_seen_values(&mut self, decision: &mut Decision, proposal: &Proposal) -> Result<()> {
        let records = [&decision.a, &decision.b];
        for (record, seen) in records.into_iter().zip(&mut decision.seen) {
            let Some(values) = self.values(record)? else {
                return Err(proposal.refuse(format!(
                    "there is no record {record}. Check it against contributing.csv."
                )));
            };
            *seen = values;
        }
        let ids = records.map(|record| {
            let stored = self.fetched[record].as_ref()?;
            Some(&stored.ids_and_reasons.get(&decision.entity)?.0)
        });
        if decision.verdict == Verdict::Apart {
            decision.circumstances.were_apart = matches!(ids, [Some(a), Some(b)] if a != b);
        }
        Ok(())
    }

    /// Refuses a "same" for an entity that is within another, if the records are apart in that one.
    fn check_same_parent(
        &mut self,
        decision: &Decision,
        proposal: &Proposal,
        new: &[Decision],
    ) -> Result<()> {
        let Decision { a, b, entity, .. } = decision;
        let rules = self.job.rules();
        let Some(parent) = rules.entity(entity).and_then(|entity| entity.within) else {
            return Ok(());
        };
        let parent = &rules.entities[parent].name;
        if decision.verdict != Verdict::Same || self.are_joined(parent, decision, new)? {
            return Ok(());
        }
        Err(proposal.refuse(format!(
            "{a} and {b} are not one {parent}, so they cannot be one {entity} until \
             they are decided the same {parent}. First run: idemlink decide same {parent} {a} {b}"
        )))
    }

    /// Refuses the last "same" that would join two rows of a register, directly or through other
    /// decisions.
    fn check_registers(&mut self, new: &[Decision], proposals: &[Proposal]) -> Result<()> {
        let job = self.job;
        let entities = job.rules().entities.iter();
        for entity in entities.filter(|entity| !entity.registers.is_empty()) {
            let names = new.iter().flat_map(|decision| [&decision.a, &decision.b]);
            let log = match &mut self.store {
                Some(store) => store.read(|store| store.decisions_around(names))?,
                None => LogEntries::new(),
            };
            let sets = StandingDecisions::of(&entity.name, log.values().chain(new)).sets();
            let mut to_blame = BTreeMap::new();
            for (decision, proposal) in new.iter().zip(proposals) {
                if decision.entity == entity.name && decision.verdict == Verdict::Same {
                    to_blame.extend(sets.get(&decision.a).map(|set| (set, proposal)));
                }
            }
            let mut rows_by_set = BTreeMap::new();
            for (&row, set) in &sets {
                // A row that has left the register may be succeeded by another.
                if let Some(proposal) = to_blame.get(set)
                    && entity.has_register(&row.source)
                    && self.is_present(row, new)?
                    && let Some(other) = rows_by_set.insert((set, &row.source), row)
                {
                    return Err(proposal.refuse(format!(
                        "{other} and {row} would be one {}, but both are rows of the register \
                         `{}`. Undo any \"same\" that leads to the wrong one. If the register \
                         lists a thing twice, remove one of the rows.",
                        entity.name, row.source
                    )));
                }
            }
        }
        Ok(())
    }

    /// Whether a record is in the last run, or is one that the `new` decisions were checked for.
    fn is_present(&mut self, record: &RecordName, new: &[Decision]) -> Result<bool> {
        let names_it = |decision: &Decision| {
            decision.verdict != Verdict::Undo && [&decision.a, &decision.b].contains(&record)
        };
        Ok(self.stored(record)?.is_some() || new.iter().any(names_it))
    }

    fn id(&mut self, entity: &str, record: &RecordName) -> Result<Option<String>> {
        if let Some(outcome) = &self.dry_run {
            return Ok(outcome
                .id(entity, &record.source, &record.id)
                .map(str::to_owned));
        }
        Ok(self
            .stored(record)?
            .and_then(|mut stored| Some(stored.ids_and_reasons.remove(entity)?.0)))
    }

    /// Whether two records are in one cluster, or will be once the log and the `new` decisions are
    /// applied. A record without an ID gets the benefit of the doubt.
    fn are_joined(&mut self, entity: &str, decision: &Decision, new: &[Decision]) -> Result<bool> {
        let Some((a, b)) = self
            .id(entity, &decision.a)?
            .zip(self.id(entity, &decision.b)?)
        else {
            return Ok(true);
        };
        if a == b {
            return Ok(true);
        }
        // Each set of records that are decided "same" joins their clusters. Follow the sets from
        // `a`.
        let mut ids_by_set: BTreeMap<usize, Vec<String>> = BTreeMap::new();
        let log = match (self.log.take(), &mut self.store) {
            (None, Some(store)) => store.decisions()?,
            (known, _) => known.unwrap_or_default(),
        };
        let sets = StandingDecisions::of(entity, log.iter().chain(new)).sets();
        self.fetch(sets.keys().copied())?;
        for (record, set) in sets {
            ids_by_set
                .entry(set)
                .or_default()
                .extend(self.id(entity, record)?);
        }
        self.log = Some(log);
        let mut reached = vec![a];
        while let Some((_, ids)) = ids_by_set
            .extract_if(.., |_, ids| ids.iter().any(|id| reached.contains(id)))
            .next()
        {
            reached.extend(ids);
        }
        Ok(reached.contains(&b))
    }
}
