//! Draws pairs for people to label, to train a model or to audit a run.

use std::path::PathBuf;

use idemlink_pipeline::audit::{self, AuditRequest};
use idemlink_pipeline::error::Result as PipelineResult;
use idemlink_pipeline::history::History;
use idemlink_pipeline::labels::pairs_to_label;
use idemlink_pipeline::link::{Linked, link};
use idemlink_pipeline::models::StoredModels;
use idemlink_pipeline::pairs::Pair;
use idemlink_pipeline::run::Run;
use idemlink_records::{Audit, Decision, FieldIx, Table};
use idemlink_rules::{Origin, suggestion};
use idemlink_store::Store;
use idemlink_tables::Rows;

use super::sample_file::SampleFile;
use super::{Job, RunOptions};
use crate::error::{Error, InputKind, Result};
use crate::last_run::{LastRun, has_rules_of_last_run};

/// The position of the column `a` in a sample's table, which `b` follows.
const COLUMN_A: usize = 2;

/// What the labels of a sample are for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SamplePurpose {
    /// To teach a model. The pairs are those that it would learn most from.
    Training,
    /// To [estimate](Job::estimate) the last run's accuracy. The pairs are a stratified random
    /// sample, whose design the store remembers.
    Audit,
}

/// The options of [`Job::sample`].
#[derive(Debug, Clone, Default)]
pub struct SampleOptions {
    /// Takes only this entity's pairs. By default, the entities share the sample evenly.
    pub entity: Option<String>,
    /// The seed of an audit's draw. By default it is that of the last audit of the same run, which
    /// the new one then extends. Training pairs are chosen and not drawn, so it does not change them.
    pub seed: Option<u64>,
    /// A file to write the sample to, in the format of its extension. It replaces only an earlier
    /// sample whose labels are all stored.
    pub to: Option<PathBuf>,
}

/// Pairs to label. Pass the answers to [`Job::decide`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Sample {
    /// The run whose records these are, unless the job has not run.
    pub run: Option<u32>,
    /// Set if the rules or a model have changed since the run that an audit is of.
    pub is_outdated: bool,
    /// How many labels the file had that was replaced. The store has them all.
    pub replaced_labels: usize,
    header: Vec<String>,
    rows: Vec<Vec<String>>,
}

impl Sample {
    /// Returns a row for each pair: an empty `decision`, `entity`, `a`, `b`, and then `FIELD_a` and
    /// `FIELD_b` for each field. Nothing in it tells how a pair was scored or linked.
    pub fn table(&self) -> Rows<'_> {
        Rows::new(self.header.clone(), self.rows.len(), |row, cell| {
            for text in &self.rows[row] {
                cell(text);
            }
        })
    }

    /// Iterates over the pairs in the table's order, with each record as `source:record_id`.
    pub fn pairs(&self) -> impl Iterator<Item = [&str; 2]> {
        self.rows
            .iter()
            .map(|row| [&*row[COLUMN_A], &*row[COLUMN_A + 1]])
    }

    fn of_fields(fields: &[String]) -> Self {
        let mut header = ["decision", "entity", "a", "b"].map(String::from).to_vec();
        for field in fields {
            header.extend([format!("{field}_a"), format!("{field}_b")]);
        }
        Self {
            run: None,
            is_outdated: false,
            replaced_labels: 0,
            header,
            rows: Vec::new(),
        }
    }

    fn add(&mut self, table: &Table, entity: &str, pair: Pair) {
        let mut row = vec![String::new(), entity.to_owned()];
        row.extend(pair.map(|record| table.name(record).to_string()));
        for field in FieldIx::all(table.fields().len()) {
            row.extend(pair.map(|record| Vec::from_iter(table.texts(record, field)).join("; ")));
        }
        self.rows.push(row);
    }
}

impl Job {
    /// Chooses up to `size` pairs of the last run's records, for people to label. A sample for
    /// training may come before any run, and then reads the sources.
    pub fn sample(
        &self,
        purpose: SamplePurpose,
        size: usize,
        options: &SampleOptions,
    ) -> Result<Sample> {
        if size == 0 {
            let message = "a sample needs a size of 1 or more.";
            return Err(Error::input(InputKind::Usage, message));
        }
        let entities = self.entities_to_sample(purpose, options.entity.as_deref())?;
        let target = options
            .to
            .as_deref()
            .map(|path| SampleFile::check(self, path));
        let target = target.transpose()?;
        let mut sample = match purpose {
            SamplePurpose::Training => self.sample_for_training(&entities, size)?,
            SamplePurpose::Audit => self.sample_for_audit(&entities, size, options.seed)?,
        };
        if let Some(target) = target {
            // Labels may have been saved to the file while the sample was drawn.
            sample.replaced_labels = SampleFile::check(self, target.path)?.stored_labels;
            target.write(&sample.table(), self.rules().job.shared_files)?;
        }
        Ok(sample)
    }

    /// The positions of the entities that share a sample.
    fn entities_to_sample(&self, purpose: SamplePurpose, name: Option<&str>) -> Result<Vec<usize>> {
        let entities = &self.rules().entities;
        let mut chosen = Vec::from_iter(0..entities.len());
        if let Some(name) = name {
            chosen.retain(|&position| entities[position].name == name);
            if chosen.is_empty() {
                let choices = suggestion(name, entities.iter().map(|entity| entity.name.as_str()));
                let message = format!("unknown entity `{name}`; {choices}");
                return Err(Error::input(InputKind::UnknownName, message));
            }
        }
        if purpose == SamplePurpose::Training {
            chosen.retain(|&position| entities[position].model.is_some());
        }
        if chosen.is_empty() {
            let message = format!(
                "{}: no rule{} reads `probability`, so there is no model to teach. Add one such as \
                 match.likely = \"probability >= cut\", or measure these rules with a sample for \
                 an audit.",
                self.rules().path().display(),
                name.map_or_else(String::new, |name| format!(" of `{name}`"))
            );
            return Err(Error::input(InputKind::Usage, message));
        }
        Ok(chosen)
    }

    fn sample_for_training(&self, entities: &[usize], size: usize) -> Result<Sample> {
        let has_run = match Store::open(&self.location()?)? {
            Some(mut store) => store.version()?.is_some(),
            None => false,
        };
        let history = if has_run {
            self.last_run()?.1
        } else {
            self.first_run_in_memory()?
        };
        let last = LastRun::new(self.rules(), history)?;
        let mut sample = self.fill(&last, &last.decisions, entities, size, pairs_to_label)?;
        sample.run = has_run.then_some(last.state.metadata.run);
        Ok(sample)
    }

    /// What a first run would leave.
    fn first_run_in_memory(&self) -> Result<History<'static>> {
        let sources = &self.rules().sources;
        if sources.is_empty()
            || sources
                .iter()
                .any(|source| matches!(source.origin, Origin::Program))
        {
            let message = "a program gives this job its records, so decisions on them can be \
                           stored only after a run. Run the job first.";
            return Err(Error::input(InputKind::NeedsRun, message));
        }
        let outcome = self.run(RunOptions {
            dry_run: true,
            skip_golden: true,
            ..RunOptions::default()
        })?;
        let resolution = outcome.resolution;
        Ok(History::owning(resolution.state, resolution.decisions))
    }

    fn sample_for_audit(
        &self,
        entities: &[usize],
        size: usize,
        seed: Option<u64>,
    ) -> Result<Sample> {
        let rules = self.rules();
        let (_, history) = self.last_run()?;
        let last = LastRun::new(rules, history)?;
        if last.is_renamed {
            let message = "the store does not have the names of `renamed_from` yet. \
                           Run the job first, and then draw the audit.";
            return Err(Error::input(InputKind::NeedsRun, message));
        }
        let run_number = last.state.metadata.run;
        let mut store = Store::create(&self.location()?)?;
        let earlier = store.audits()?;
        let mut audits: Vec<Audit> = Vec::new();
        let draw = |run: &Run, linked: &Linked, entity: usize, size: usize| {
            let name = &rules.entities[entity].name;
            let extended = earlier
                .iter()
                .rfind(|audit| audit.run == run_number && audit.entity == *name);
            let request = AuditRequest {
                entity,
                size,
                seed: seed
                    .or(extended.map(|audit| audit.seed))
                    .unwrap_or(run_number.into()),
                decisions: &last.decisions,
            };
            let (audit, pairs) = audit::draw(run, linked, &request)?;
            audits.push(audit);
            Ok(pairs)
        };
        let mut sample = self.fill(&last, last.applied_decisions(), entities, size, draw)?;
        store.add_audits(&audits)?;
        sample.run = Some(run_number);
        sample.is_outdated = !has_rules_of_last_run(rules, &last.state);
        Ok(sample)
    }

    /// Links a run's records again under these decisions, and lets `choose` take each entity's part of
    /// the sample. What one entity does not use goes to the next.
    fn fill(
        &self,
        last: &LastRun,
        decisions: &[Decision],
        entities: &[usize],
        size: usize,
        mut choose: impl FnMut(&Run, &Linked, usize, usize) -> PipelineResult<Vec<Pair>>,
    ) -> Result<Sample> {
        let rules = self.rules();
        let input = last.input(rules, decisions)?;
        let run = Run::new(&input);
        let linked = link(&run, &StoredModels(&last.state.models))?;
        let mut sample = Sample::of_fields(run.table.fields());
        for (done, &entity) in entities.iter().enumerate() {
            let part = size
                .saturating_sub(sample.rows.len())
                .div_ceil(entities.len() - done);
            for pair in choose(&run, &linked, entity, part)? {
                sample.add(run.table, &rules.entities[entity].name, pair);
            }
        }
        Ok(sample)
    }
}
