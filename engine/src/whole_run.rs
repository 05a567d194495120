//! A run: the stages of the pipeline, in order. [`Linker`](crate::Linker) and `Job` both link through
//! this. An update may call the same stages on a [`Part`] of the table.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use idemlink_pipeline::attach::attach;
use idemlink_pipeline::continuity::follow::{Differences, Follower};
use idemlink_pipeline::counter::{IdCounter, count_new_ids};
use idemlink_pipeline::evaluation::{Evaluation, evaluate};
use idemlink_pipeline::fitted::Fitted;
use idemlink_pipeline::guards::IdFindings;
use idemlink_pipeline::history::History;
use idemlink_pipeline::ids::{Identified, assign_ids};
use idemlink_pipeline::intake::file_rows::RowDigester;
use idemlink_pipeline::intake::updates::RecordUpdates;
use idemlink_pipeline::intake::{self, Adopted, Attached, Import};
use idemlink_pipeline::link::{Linked, details_of_tables};
use idemlink_pipeline::models::{
    KeptModels, Models, RenewedModels, RetrainedModels, StoredModels, TruthToLearn,
};
use idemlink_pipeline::prepare::{Preparer, prepare};
use idemlink_pipeline::resolution::{Conclusion, conclude};
use idemlink_pipeline::run::{Run, RunInput};
use idemlink_pipeline::shaping::{ShapedTable, shape_records};
use idemlink_pipeline::statistics::{self, TableStatistics};
use idemlink_pipeline::survivorship::golden_records;
use idemlink_pipeline::truth::Truth;
use idemlink_pipeline::versions::VersionReader;
use idemlink_pipeline::{budgets, figures, guards};
use idemlink_records::{SourceTable, Table};
use idemlink_rules::{Export, Rules};

use crate::clock::this_year;
use crate::error::Result;
use crate::outcome::Outcome;

/// Compares the prior table, which comes first, with this run's.
pub(crate) type Compare<'a> = &'a (dyn Fn(&Table, &Table) -> Result<Differences> + Sync);

/// Looks at the clusters and their IDs, while the evidence for their links is still there.
pub(crate) type Observer<'a> = &'a (dyn Fn(&Run, &Linked, &Identified) + Sync);

/// What a run on some whole partitions must be told of the whole table.
pub(crate) struct Part<'a> {
    pub fitted: &'a Fitted,
    pub counter: IdCounter,
}

/// What a run on some partitions has seen, and only the whole table's figures can judge.
pub(crate) struct PartFindings {
    pub ids: IdFindings,
    pub premature_ids: Vec<String>,
}

/// What a run is asked to do.
pub(crate) struct WholeRun<'a> {
    pub rules: &'a Rules,
    /// A prior table whose IDs are to be adopted.
    pub import: Option<&'a Import>,
    /// If this is set, every model is trained anew. Otherwise an entity is trained only if it has
    /// no saved model that fits the table.
    pub retraining: Option<TruthToLearn<'a>>,
    /// The saved models, by entity.
    pub models: &'a BTreeMap<String, String>,
    /// Lifts the budgets. Acting on the other guards' objections is left to the caller.
    pub is_forced: bool,
    /// The positions of the entities whose golden records are wanted.
    pub golden_entities: Vec<usize>,
    /// What to score the clusters against.
    pub truth: Option<&'a Truth>,
    /// Finds the records that changed. A job asks its store, so that it need not load the values of
    /// unchanged records.
    pub compare: Compare<'a>,
    /// Called with the name of each stage as it begins. An error ends the run.
    pub begin_stage: &'a dyn Fn(&str) -> Result<()>,
    pub observe: Observer<'a>,
}

/// The records of a run once they are prepared, and what came with them.
struct Received<'a> {
    input: RunInput<'a>,
    attached: Attached,
    adopted: Adopted,
    /// How many rows each source's `where` left out, by the source's name.
    filtered: BTreeMap<String, usize>,
}

/// What the stages after `prepare` found.
struct Concluded {
    conclusion: Conclusion,
    evaluations: Vec<Evaluation>,
    shaped: Vec<ShapedTable>,
}

impl<'a> WholeRun<'a> {
    /// Sets up a run with the default choices. The history must have all its records' values.
    pub fn new(rules: &'a Rules, history: &'a History) -> Self {
        Self {
            rules,
            import: None,
            retraining: None,
            models: &history.state.models,
            is_forced: false,
            golden_entities: (0..rules.entities.len()).collect(),
            truth: None,
            compare: &|prior, table| Ok(Differences::between(prior, table)),
            begin_stage: &|_| Ok(()),
            observe: &|_, _, _| {},
        }
    }

    /// Runs every stage. The guards' objections are in the outcome's summary.
    pub fn resolve(&self, history: &History, sources: Vec<SourceTable>) -> Result<Outcome> {
        let stored = StoredModels(self.models);
        let models: &dyn Models = match self.retraining {
            Some(truth) => &RetrainedModels { stored, truth },
            None => &RenewedModels(stored),
        };
        let lost_columns = self.lost_columns(history, &sources);
        let exports = self.rules.exports.iter();
        let to_shape = Vec::from_iter(exports.filter(|export| !export.is_view()));
        self.resolve_by(models, history.branch(), sources, lost_columns, &to_shape)
    }

    /// Runs every stage on the stored records with these changes. The history must have all its
    /// records' values.
    pub fn update(&self, mut history: History, updates: &RecordUpdates) -> Result<Outcome> {
        let rules = self.rules;
        let preparer = &prior_preparer(rules, &history);
        let (sources, ahead) = updates.apply_to(RowDigester { rules, preparer }, &mut history);
        let models = KeptModels(StoredModels(self.models));
        let mut outcome = self.resolve_by(&models, history, sources, Vec::new(), &[])?;
        ahead.note_in(rules, &mut outcome.resolution.state);
        Ok(outcome)
    }

    /// Does what [`update`](Self::update) does, for the history of the partitions that the changes
    /// touch. The outcome has no objections yet, and its figures are those of the part.
    pub fn update_part(
        &self,
        part: Part,
        mut history: History,
        updates: &RecordUpdates,
    ) -> Result<(Outcome, PartFindings)> {
        let Part { fitted, counter } = part;
        let rules = &fitted.rules;
        let preparer = &fitted.prior;
        let (sources, ahead) = updates.apply_to(RowDigester { rules, preparer }, &mut history);
        let (table, attached) = intake::admit_part(rules, &history, &fitted.prior, sources)?;
        let input = fitted.receive(history, table)?;
        let clean = |rows: &Table| Ok(fitted.preparer.clean(rules, rows));
        let attached = Attached::new(rules, &input.history, attached, clean)?;

        let run = Run::new(&input);
        let Concluded { mut conclusion, .. } =
            self.link_and_conclude(&run, fitted, &counter, attached, &Adopted::default(), &[])?;
        drop(run);
        let findings = PartFindings {
            ids: std::mem::take(&mut conclusion.findings),
            premature_ids: std::mem::take(&mut conclusion.premature_ids),
        };
        let mut outcome = self.outcome(conclusion, input);
        ahead.note_in(rules, &mut outcome.resolution.state);
        Ok((outcome, findings))
    }

    fn resolve_by(
        &self,
        models: &dyn Models,
        history: History,
        sources: Vec<SourceTable>,
        lost_columns: Vec<String>,
        to_shape: &[&Export],
    ) -> Result<Outcome> {
        (self.begin_stage)("clean")?;
        let received = self.receive(history, sources)?;
        let run = Run::new(&received.input);
        let counter = IdCounter::after(self.rules, run.prior);
        let Concluded {
            mut conclusion,
            evaluations,
            shaped,
        } = self.link_and_conclude(
            &run,
            models,
            &counter,
            received.attached,
            &received.adopted,
            to_shape,
        )?;

        let run_objections = conclusion.objections(&run);
        let summary = &mut conclusion.summary;
        summary.objections = [received.adopted.objections, lost_columns, run_objections].concat();
        for source in &mut summary.sources {
            source.filtered = received.filtered.get(&source.name).copied().unwrap_or(0);
        }
        let losses = conclusion.losses(&run);
        drop(run);

        let mut outcome = self.outcome(conclusion, received.input);
        outcome.evaluations = evaluations;
        outcome.losses = losses;
        outcome.add_shaped(self.rules, shaped);
        Ok(outcome)
    }

    fn outcome(&self, conclusion: Conclusion, input: RunInput) -> Outcome {
        let continues_prior = self.import.is_none() && input.history.renames.is_empty();
        let arrived = continues_prior.then(|| input.followed.differences.new_or_changed());
        let mut outcome = Outcome::new(self.rules, conclusion.into_resolution(input));
        outcome.arrived = arrived;
        outcome
    }

    /// Runs the stages before linking: intake, continuity, table statistics and prepare.
    fn receive<'h>(
        &self,
        mut history: History<'h>,
        sources: Vec<SourceTable>,
    ) -> Result<Received<'h>>
    where
        'a: 'h,
    {
        let rules = self.rules;
        let budgets = budgets::of(rules, self.is_forced);
        let prior = prior_preparer(rules, &history);
        let mut adopted = match self.import {
            Some(import) => import.adopt_into(&mut history, &prior, rules)?,
            None => Adopted::default(),
        };
        let admitted = intake::admit(rules, &history, &prior, sources)?;
        let known = &admitted.known;
        let measure = |table: &Table| statistics::measure(rules, &prior.cleaners, table, known);

        let follower = Follower {
            reader: VersionReader::new(rules, &prior, &history.state.metadata),
            budgets,
            models: &StoredModels(&history.state.models),
            id_uses: None,
        };
        // The table is measured while its records are followed, unless that may drop rows: a
        // forgotten row must leave no trace in the statistics.
        let has_all_rows = history.state.erasures.is_empty();
        let compare = self.compare;
        let (measured, followed) = rayon::join(
            || has_all_rows.then(|| measure(&admitted.table)),
            || -> Result<_> {
                let differences = compare(&history.state.table, &admitted.table)?;
                Ok(follower.follow(&history, &admitted.table, differences)?)
            },
        );
        let mut followed = followed?;
        if let Some(import) = self.import {
            import.check_fits(rules, &admitted.table, &followed.renumbering.renames)?;
        }
        adopted.rename(&followed.renumbering.renames);
        let table = followed.apply(&mut history, admitted.table);

        let mut attached = Attached::new(rules, &history, admitted.attached, |rows| {
            statistics::settle_and_clean(rules, &prior.cleaners, rows, known)
        })?;
        adopted.apply_attached_ids(&mut attached, history.state.metadata.run + 1);
        let measured = measured.unwrap_or_else(|| measure(&table))?;
        let input = RunInput {
            prepared: prepare(rules, Cow::Owned(table), measured),
            history,
            followed,
            prior_statistics: Arc::clone(&prior.statistics),
            budgets,
        };
        Ok(Received {
            input,
            attached,
            adopted,
            filtered: admitted.filtered,
        })
    }

    /// Links each entity, assigns IDs, and makes the golden records and the exports `to_shape`.
    fn link_and_conclude(
        &self,
        run: &Run,
        models: &dyn Models,
        counter: &IdCounter,
        attached: Attached,
        adopted: &Adopted,
        to_shape: &[&Export],
    ) -> Result<Concluded> {
        let rules = self.rules;
        let mut linked = Linked::new(details_of_tables(rules));
        for entity in &rules.entities {
            (self.begin_stage)(&format!("link {}", entity.name))?;
            linked.add(run, entity, models)?;
        }

        (self.begin_stage)("IDs")?;
        let numbering = |entity, earlier| counter.number(entity, earlier);
        let mut identified = assign_ids(run, &mut linked, &numbering)?;
        for (state, result) in identified.states.iter().zip(&mut identified.results) {
            adopted.list_changes(run.table, state, &mut result.changes);
        }
        let last_ids = counter.last_ids(rules, &count_new_ids(run.prior, &identified.states));
        let evaluations = match self.truth {
            Some(truth) => evaluate(run, &linked, &identified, truth)?,
            None => Vec::new(),
        };
        (self.observe)(run, &linked, &identified);
        let reports = figures::describe_entities(run, linked, &identified);

        (self.begin_stage)("golden records")?;
        let mut attachments = attach(run, &identified, attached);
        if !self.is_forced {
            attachments =
                attachments.map_err(|error| guards::blame_renamed_entity(rules, run.prior, error));
        }
        let attachments = attachments?;
        let mut shaped = Vec::new();
        for export in to_shape.iter().filter(|export| export.entity.is_none()) {
            shaped.push(shape_records(run, &identified, export)?);
        }
        for &entity in &self.golden_entities {
            let golden = golden_records(run, &identified, &attachments, entity)?;
            for export in to_shape
                .iter()
                .filter(|export| export.entity == Some(entity))
            {
                shaped.push(golden.shape(run, &identified.results[entity].clusters, export)?);
            }
            golden.add_to(&mut identified.results[entity]);
        }

        let mut conclusion = conclude(run, identified, attachments, reports);
        conclusion.summary.last_ids = last_ids;
        Ok(Concluded {
            conclusion,
            evaluations,
            shaped,
        })
    }

    /// Objects to each source that has lost a column since the prior run. It looks at the sources
    /// as they were read, since an upsert source later keeps its stored values for such a column.
    fn lost_columns(&self, history: &History, sources: &[SourceTable]) -> Vec<String> {
        let mut objections = Vec::new();
        for source in sources.iter().filter(|source| !source.is_empty()) {
            let has_columns = source.columns.iter().map(Option::is_some);
            let prior = &history.state.metadata;
            objections.extend(guards::lost_columns(
                self.rules,
                &source.name,
                has_columns,
                prior,
            ));
        }
        objections
    }
}

/// Prepares records as the prior run did, but with this year's reading of two-digit years.
pub(crate) fn prior_preparer(rules: &Rules, history: &History) -> Preparer {
    let statistics = TableStatistics {
        year: this_year(),
        ..TableStatistics::of_run(&history.state.metadata)
    };
    Preparer::new(rules, statistics)
}
