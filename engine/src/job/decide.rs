//! Checks analysts' decisions, and stores them for every later run.

use std::collections::BTreeMap;
use std::path::Path;

use idemlink_matcher::Standing;
use idemlink_records::{Decision, RecordName, Verdict};
use idemlink_rules::{Origin, Rules, suggestion};
use idemlink_store::Store;
use idemlink_tables::{ReadOptions, Reader};

use super::{Job, RunOptions, now};
use crate::input::required_column;
use crate::{Error, Outcome, Result};

const VERDICTS: [&str; 3] = ["same", "apart", "undo"];

/// A decision as an analyst gives it.
#[derive(Debug, Clone)]
pub struct Proposal {
    pub verdict: Verdict,
    pub entity: String,
    /// Each is `source:record_id`. In a job with one source, the id alone will do.
    pub records: [String; 2],
    pub note: Option<String>,
    /// Where it stands in a file, for messages.
    pub place: Option<String>,
}

impl Proposal {
    /// Reads a table with the columns `decision`, `entity`, `a`, `b` and perhaps `note`.
    /// Rows with no decision are skipped, so `review.csv` serves once that column is added.
    pub fn read_all(path: &Path) -> Result<Vec<Self>> {
        let wanted = ["decision", "verdict", "entity", "a", "b", "note"].map(String::from).into();
        let mut reader = Reader::open(&path.into(), &ReadOptions { wanted, ..ReadOptions::default() })?;
        let verdict = reader.position("verdict")?.map_or_else(|| required_column(&reader, "decision"), Ok);
        let [entity, a, b] = ["entity", "a", "b"].map(|name| required_column(&reader, name));
        let (columns, note) = ([verdict?, entity?, a?, b?], reader.position("note")?);
        let (mut proposals, unescape) = (Vec::new(), reader.unescaper());
        while let Some(row) = reader.next_row()? {
            let cell = |at: usize| unescape(row.cell(at).trim()).to_owned();
            let ([verdict, entity, a, b], note, line) = (columns.map(cell), note.map(cell), row.line());
            if !verdict.is_empty() {
                let place = reader.place(line);
                let unknown = || {
                    Error::Input(format!("{place}: unknown decision `{verdict}`; {}", suggestion(&verdict, VERDICTS)))
                };
                let verdict = Verdict::from_name(&verdict).ok_or_else(unknown)?;
                proposals.push(Self {
                    verdict,
                    entity,
                    records: [a, b],
                    note: note.filter(|note| !note.is_empty()),
                    place: Some(place),
                });
            }
        }
        Ok(proposals)
    }

    fn refuse(&self, cause: String) -> Error {
        Error::Input(self.place.as_ref().map_or_else(|| cause.clone(), |place| format!("{place}: {cause}")))
    }

    fn decision(&self, rules: &Rules, author: &str, time: &str) -> Result<Decision> {
        if rules.entity(&self.entity).is_none() {
            let choices = suggestion(&self.entity, rules.entities.iter().map(|entity| entity.name.as_str()));
            return Err(self.refuse(format!("unknown entity `{}`; {choices}", self.entity)));
        }
        let [a, b] = self.records.each_ref().map(|text| match (RecordName::parse(text), rules.sources.as_slice()) {
            (Some(name), sources) if sources.is_empty() || rules.source(&name.source).is_some() => Ok(name),
            (Some(name), _) if self.verdict == Verdict::Undo => Ok(name),
            (Some(name), sources) => {
                let choices = suggestion(&name.source, sources.iter().map(|source| source.name.as_str()));
                Err(self.refuse(format!("unknown source `{}` in {name}; {choices}", name.source)))
            }
            (None, [only]) if !text.trim().is_empty() => Ok(RecordName::new(&only.name, text.trim())),
            (None, _) => Err(self.refuse(format!("`{text}` names no record. Write it as source:record_id."))),
        });
        let (a, b) = (a?, b?);
        if a == b {
            return Err(self.refuse(format!("both records are {a}. Name two.")));
        }
        Ok(Decision {
            verdict: self.verdict,
            entity: self.entity.clone(),
            a,
            b,
            author: author.to_owned(),
            time: time.to_owned(),
            note: self.note.clone(),
        })
    }
}

/// Finds records in the last run or, failing that, in the sources as they are now.
struct Directory<'a> {
    job: &'a Job,
    store: Option<Store>,
    tonight: Option<Outcome>,
}

impl Directory<'_> {
    fn stored(&mut self, record: &RecordName) -> Result<Option<BTreeMap<String, String>>> {
        Ok(self.store.as_mut().map(|store| store.ids_of(record)).transpose()?.flatten())
    }

    fn has(&mut self, record: &RecordName) -> Result<bool> {
        if self.stored(record)?.is_some() {
            return Ok(true);
        }
        if self.tonight.is_none()
            && self
                .job
                .linker
                .rules
                .source(&record.source)
                .is_some_and(|source| !matches!(source.origin, Origin::Program))
        {
            self.tonight = Some(self.job.run(RunOptions { dry_run: true, ..RunOptions::default() })?);
        }
        Ok(self.tonight.as_ref().is_some_and(|outcome| outcome.state.table.find(record).is_some()))
    }

    fn id(&mut self, entity: &str, record: &RecordName) -> Result<Option<String>> {
        if let Some(outcome) = &self.tonight {
            return Ok(outcome.id(entity, &record.source, &record.id).map(str::to_owned));
        }
        Ok(self.stored(record)?.and_then(|mut ids| ids.remove(entity)))
    }

    /// Whether two records are in one cluster, or will be once the decisions in the log are applied.
    fn are_joined(&mut self, entity: &str, decision: &Decision, log: &[Decision]) -> Result<bool> {
        let (Some(a), Some(b)) = (self.id(entity, &decision.a)?, self.id(entity, &decision.b)?) else {
            return Ok(true);
        };
        if a == b {
            return Ok(true);
        }
        let mut ids_by_set: BTreeMap<usize, Vec<String>> = BTreeMap::new();
        for (record, set) in Standing::of(entity, log).sets() {
            ids_by_set.entry(set).or_default().extend(self.id(entity, record)?);
        }
        let mut reached = vec![a];
        while let Some((_, ids)) = ids_by_set.extract_if(.., |_, ids| ids.iter().any(|id| reached.contains(id))).next()
        {
            reached.extend(ids);
        }
        Ok(reached.contains(&b))
    }
}

impl Job {
    /// Stores all of these decisions, or none. They take effect at the next run.
    pub fn decide(&self, proposals: &[Proposal], author: &str) -> Result<Vec<Decision>> {
        let (rules, location, time) = (&self.linker.rules, self.location()?, now());
        let new =
            proposals.iter().map(|proposal| proposal.decision(rules, author, &time)).collect::<Result<Vec<_>>>()?;
        let mut directory = Directory { job: self, store: Store::open(&location)?, tonight: None };
        let mut log = directory.store.as_mut().map(Store::decisions).transpose()?.unwrap_or_default();
        check_against(&log, &new, proposals)?;
        log.extend_from_slice(&new);
        for (decision, proposal) in new.iter().zip(proposals).filter(|(decision, _)| decision.verdict != Verdict::Undo)
        {
            let Decision { a, b, entity, .. } = decision;
            for record in [a, b] {
                if !directory.has(record)? {
                    return Err(
                        proposal.refuse(format!("there is no record {record}. Check it against contributing.csv."))
                    );
                }
            }
            let parent =
                rules.entity(entity).and_then(|entity| entity.within).map(|parent| &rules.entities[parent].name);
            if let Some(parent) = parent.filter(|_| decision.verdict == Verdict::Same)
                && !directory.are_joined(parent, decision, &log)?
            {
                let needed = format!("idemlink decide same {parent} {a} {b}");
                return Err(proposal.refuse(format!(
                    "{a} and {b} are not one {parent}, so they cannot be one {entity}. First run: {needed}"
                )));
            }
        }
        let mut store = directory.store.map_or_else(|| Store::create(&location), Ok)?;
        // Another analyst may have decided meanwhile.
        store.decide(|log| check_against(log, &new, proposals).map(|()| new.clone()))?
    }

    /// The log of decisions, oldest first.
    pub fn decisions(&self) -> Result<Vec<Decision>> {
        Ok(Store::open(&self.location()?)?.as_mut().map(Store::decisions).transpose()?.unwrap_or_default())
    }
}

/// Refuses the first of the new decisions that contradicts those before it.
fn check_against(log: &[Decision], new: &[Decision], proposals: &[Proposal]) -> Result<()> {
    let mut by_entity: BTreeMap<&str, Standing> = BTreeMap::new();
    for (decision, proposal) in new.iter().zip(proposals) {
        let Decision { a, b, entity, verdict, .. } = decision;
        let standing = by_entity.entry(entity).or_insert_with(|| Standing::of(entity, log));
        match (standing.verdict(decision), *verdict) {
            (None, Verdict::Undo) => {
                return Err(proposal
                    .refuse(format!("no decision on the {entity} of {a} and {b} stands, so there is none to undo.")));
            }
            (Some(Verdict::Same), Verdict::Apart) | (Some(Verdict::Apart), Verdict::Same) => {
                let undo = format!("idemlink decide undo {entity} {a} {b}");
                return Err(proposal.refuse(format!("the opposite is decided for {a} and {b}. First run: {undo}")));
            }
            _ => standing.add(decision),
        }
    }
    for (entity, standing) in by_entity {
        let Some((a, b)) = standing.contradiction() else { continue };
        let sets = standing.sets();
        let is_involved =
            |(decision, _): &(&Decision, &Proposal)| decision.entity == entity && sets.get(&decision.a) == sets.get(a);
        let cause = format!(
            "{a} and {b} would be decided both apart and, through \"same\" decisions, one {entity}. Undo one of those first."
        );
        return Err(new
            .iter()
            .zip(proposals)
            .rfind(is_involved)
            .map_or_else(|| Error::Input(cause.clone()), |(_, proposal)| proposal.refuse(cause.clone())));
    }
    Ok(())
}
