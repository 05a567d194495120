//! Checks analysts' decisions, and stores them for every later run.

use std::collections::BTreeMap;

use idemlink_matcher::StandingDecisions;
use idemlink_records::{Decision, FieldIx, RecordName, Verdict};
use idemlink_rules::Origin;
use idemlink_store::{Store, StoredRecord};

use super::contradictions::check_against;
use super::{Job, RunOptions};
use crate::clock::now;
use crate::error::{Error, InputKind, Result};
use crate::outcome::Outcome;
use crate::proposal::Proposal;

/// Finds records in the last run or, failing that, in the sources as they are now.
struct RecordFinder<'a> {
    job: &'a Job,
    store: Option<Store>,
    /// A dry run on the current sources, which is made only once the store lacks a record.
    dry_run: Option<Outcome>,
}

impl RecordFinder<'_> {
    fn stored(&mut self, record: &RecordName) -> Result<Option<StoredRecord>> {
        match &mut self.store {
            Some(store) => Ok(store.read(|store| store.record(record))?),
            None => Ok(None),
        }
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
        Ok(())
    }

    /// Refuses a "same" for an entity that is within another, if the records are apart in that one.
    fn check_same_parent(
        &mut self,
        decision: &Decision,
        proposal: &Proposal,
        log: &[Decision],
    ) -> Result<()> {
        let Decision { a, b, entity, .. } = decision;
        let rules = self.job.rules();
        let Some(parent) = rules.entity(entity).and_then(|entity| entity.within) else {
            return Ok(());
        };
        let parent = &rules.entities[parent].name;
        if decision.verdict != Verdict::Same || self.are_joined(parent, decision, log)? {
            return Ok(());
        }
        Err(proposal.refuse(format!(
            "{a} and {b} are not one {parent}, so they cannot be one {entity}. \
             First run: idemlink decide same {parent} {a} {b}"
        )))
    }

    /// Refuses the last "same" that would join two rows of a register, directly or through other
    /// decisions. `log` ends with the `new` decisions.
    fn check_registers(
        &mut self,
        log: &[Decision],
        new: &[Decision],
        proposals: &[Proposal],
    ) -> Result<()> {
        let job = self.job;
        let entities = job.rules().entities.iter();
        for entity in entities.filter(|entity| !entity.registers.is_empty()) {
            let sets = StandingDecisions::of(&entity.name, log).sets();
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

    /// Whether two records are in one cluster, or will be once the decisions in the log are
    /// applied. A record without an ID gets the benefit of the doubt.
    fn are_joined(&mut self, entity: &str, decision: &Decision, log: &[Decision]) -> Result<bool> {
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
        for (record, set) in StandingDecisions::of(entity, log).sets() {
            ids_by_set
                .entry(set)
                .or_default()
                .extend(self.id(entity, record)?);
        }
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

impl Job {
    /// Checks analysts' decisions and stores all of them, or none. They take effect at the next
    /// run, and hold in every later one.
    ///
    /// It refuses a decision that names an unknown record, contradicts another, or would join two
    /// rows of a register.
    pub fn decide(&self, proposals: &[Proposal], author: &str) -> Result<Vec<Decision>> {
        let location = self.location()?;
        let time = now();
        let mut new = proposals
            .iter()
            .map(|proposal| proposal.decision(self.rules(), author, &time))
            .collect::<Result<Vec<_>>>()?;
        let mut store = Store::open(&location)?;
        let mut log = match &mut store {
            Some(store) => store.decisions()?,
            None => Vec::new(),
        };
        check_against(&log, &new, proposals)?;
        log.extend_from_slice(&new);

        let mut finder = RecordFinder {
            job: self,
            store,
            dry_run: None,
        };
        for (decision, proposal) in new.iter_mut().zip(proposals) {
            if decision.verdict != Verdict::Undo {
                finder.note_seen_values(decision, proposal)?;
                finder.check_same_parent(decision, proposal, &log)?;
            }
        }
        finder.check_registers(&log, &new, proposals)?;

        let mut store = match finder.store {
            Some(store) => store,
            None => Store::create(&location)?,
        };
        // The log is checked again, since another analyst may have decided meanwhile.
        store.decide(|log| check_against(log, &new, proposals).map(|()| new.clone()))?
    }

    /// Decides a record apart from each other record of its cluster, so that the next run takes it
    /// out. Any "same" between it and one of those is undone first.
    pub fn take_out(
        &self,
        entity: &str,
        record: &str,
        note: Option<&str>,
        author: &str,
    ) -> Result<Vec<Decision>> {
        let (name, cluster) = self.inspect(|inspector| {
            let view = inspector.record(record)?;
            let cluster = view
                .id(entity)
                .map(|id| inspector.cluster(entity, id))
                .transpose()?;
            Ok((view.name, cluster))
        })?;
        let cluster = cluster
            .filter(|cluster| cluster.members.len() > 1)
            .ok_or_else(|| {
                Error::input(
                    InputKind::Decision,
                    format!("{name} shares its {entity} with no other record."),
                )
            })?;
        let propose = |verdict, records| Proposal {
            verdict,
            entity: entity.to_owned(),
            records,
            note: note.map(str::to_owned),
            place: None,
        };
        let mut proposals = Vec::new();
        for view in &cluster.decisions {
            let decision = &view.decision;
            let pair = [decision.a.to_string(), decision.b.to_string()];
            if decision.verdict == Verdict::Same && pair.contains(&name) {
                proposals.push(propose(Verdict::Undo, pair));
            }
        }
        for member in &cluster.members {
            if member.name != name {
                proposals.push(propose(Verdict::Apart, [name.clone(), member.name.clone()]));
            }
        }
        self.decide(&proposals, author)
    }

    /// Returns the log of decisions, oldest first.
    pub fn decisions(&self) -> Result<Vec<Decision>> {
        match Store::open(&self.location()?)? {
            Some(mut store) => Ok(store.decisions()?),
            None => Ok(Vec::new()),
        }
    }
}
