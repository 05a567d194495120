//! Where each entity's model comes from.
//!
//! A run uses the stored model for as long as it fits the rules and describes the table, so that IDs
//! do not drift with every training. Only a whole table may train one.

use std::collections::BTreeMap;
use std::sync::Arc;

use idemlink_matcher::StandingDecisions;
use idemlink_model::{AppliedModel, Drift, Labels, Model, ModelInput, TruthLabels, Unreadable};
use idemlink_records::{RecordIx, Table, Verdict};
use idemlink_rules::{Condition, Entity, Guards, Rules, Test, Threshold};

use crate::error::{Error, InputKind, Result};
use crate::fingerprint::fingerprint;
use crate::history::History;
use crate::prepare::Prepared;
use crate::summary::ModelSummary;
use crate::truth::Truth;
use crate::{budgets, examples};

/// Less likely pairs are dropped, unless a rule asks for them. Likelier ones may be lifted by their
/// clusters.
const LEAST_KEPT: f64 = 0.01;

/// A source of models for the link stage: [`RenewedModels`] for a run on a whole table,
/// [`KeptModels`] for an update, [`RetrainedModels`] for a training, [`StoredModels`] to repeat the last run, and
/// [`Fitted`](crate::fitted::Fitted) for a part of one.
pub trait Models: Sync {
    /// The model that the entity has before any training, if it has one that can be used.
    fn existing(&self, rules: &Rules, entity: &Entity) -> Option<Arc<Model>>;

    /// Scores the candidate pairs of an entity that has a model.
    fn score(&self, request: &ScoreRequest) -> Result<Scored>;

    /// The [`fingerprint`] of the entity's rules under this model.
    fn fingerprint(&self, rules: &Rules, entity: &Entity, model: Option<&Model>) -> u64 {
        fingerprint(rules, entity, model)
    }
}

/// The records of one entity, whose pairs are to be scored.
pub struct ScoreRequest<'a> {
    /// All the records of the run.
    pub prepared: &'a Prepared<'a>,
    /// The entity whose model is wanted.
    pub entity: &'a Entity,
    /// The entity's records, as a model reads them.
    pub input: ModelInput<'a>,
    /// The run's history.
    pub history: &'a History<'a>,
    /// The limits on the number of pairs.
    pub budgets: &'a Guards,
}

impl ScoreRequest<'_> {
    /// Finds the candidate pairs by the model's own blocking, and scores them.
    pub fn apply(&self, model: &Model) -> Result<AppliedModel> {
        let applied = model.apply(&self.input, least_probability(self.entity));
        applied.map_err(|over| budgets::model_too_costly(self.budgets, &self.entity.name, over))
    }
}

/// A model, and its scores of the candidate pairs.
pub struct Scored {
    /// The model that gave the scores.
    pub model: Arc<Model>,
    /// The scored pairs, and the means to score others.
    pub applied: AppliedModel,
    /// What the run tells of the model. A model that was fitted elsewhere has been told of there.
    pub report: Option<ModelReport>,
}

/// What a run stores and reports of a model.
pub struct ModelReport {
    /// The JSON to store, if the model is new or changed and had records to learn from.
    pub json: Option<String>,
    /// The model's part of the summary.
    pub summary: ModelSummary,
}

/// Saved models as JSON, by entity. An entity that has none, or none that fits its rules, gets one
/// trained on the run's records.
pub struct StoredModels<'a>(pub &'a BTreeMap<String, String>);

impl StoredModels<'_> {
    /// The saved model of an entity, if it is of this version, and for the same fields and
    /// settings.
    pub fn get(&self, rules: &Rules, entity: &Entity) -> Result<Option<Model>> {
        let (Some(settings), Some(json)) = (&entity.model, self.0.get(&entity.name)) else {
            return Ok(None);
        };
        let read = Model::from_json(json);
        if matches!(read, Err(Unreadable::Older(_))) {
            return Ok(None);
        }
        let model = read.map_err(|fault| {
            let message = format!(
                "the stored model of `{}` cannot be read: {fault}. Run `idemlink train` to fit a \
                 new one.",
                entity.name
            );
            Error::input(InputKind::SavedState, message)
        })?;
        Ok(model
            .is_trained_for(settings, &rules.fields)
            .then_some(model))
    }
}

impl Models for StoredModels<'_> {
    fn existing(&self, rules: &Rules, entity: &Entity) -> Option<Arc<Model>> {
        // A run that trains anew does not need the stored model to be readable.
        self.get(rules, entity).ok()?.map(Arc::new)
    }

    fn score(&self, request: &ScoreRequest) -> Result<Scored> {
        match self.get(request.prepared.rules, request.entity)? {
            Some(model) => score_and_report(request, model, Origin::Stored),
            None => {
                let model = train(request, TruthLabels::None)?;
                score_and_report(request, model, Origin::Trained(None))
            }
        }
    }
}

/// The stored models, each refreshed or trained anew if it no longer describes the table.
pub struct RenewedModels<'a>(pub StoredModels<'a>);

impl Models for RenewedModels<'_> {
    fn existing(&self, rules: &Rules, entity: &Entity) -> Option<Arc<Model>> {
        self.0.existing(rules, entity)
    }

    fn score(&self, request: &ScoreRequest) -> Result<Scored> {
        let Some(mut model) = self.0.get(request.prepared.rules, request.entity)? else {
            return self.0.score(request);
        };
        let input = &request.input;
        let records = input.record_count();
        let outgrown = model
            .outgrown_by(records)
            .or_else(|| model.outgrown_by_list(input));
        match outgrown.or_else(|| model.drift(input, records)) {
            None => score_and_report(request, model, Origin::Stored),
            Some(drift) if model.refresh(input, &drift) => {
                score_and_report(request, model, Origin::Refreshed(drift))
            }
            Some(drift) => {
                let model = train(request, TruthLabels::TaughtTo(&model))?;
                score_and_report(request, model, Origin::Trained(Some(drift)))
            }
        }
    }
}

/// The stored models, for a run that reads no source. It renews only one that the table has outgrown,
/// since no other drift shows in a few partitions.
pub struct KeptModels<'a>(pub StoredModels<'a>);

impl Models for KeptModels<'_> {
    fn existing(&self, rules: &Rules, entity: &Entity) -> Option<Arc<Model>> {
        self.0.existing(rules, entity)
    }

    fn score(&self, request: &ScoreRequest) -> Result<Scored> {
        let records = request.input.record_count();
        match self.0.get(request.prepared.rules, request.entity)? {
            Some(model) if model.outgrown_by(records).is_none() => {
                score_and_report(request, model, Origin::Stored)
            }
            _ => RenewedModels(StoredModels(self.0.0)).score(request),
        }
    }
}

/// The known clusters that new models learn from.
#[derive(Clone, Copy)]
pub enum TruthToLearn<'a> {
    /// Each keeps what an earlier truth taught the stored model, if any did.
    Earlier,
    /// Each learns from this truth, if it has labels for the entity.
    Given(&'a Truth),
    /// They learn from none.
    None,
}

/// Trains every model anew, in place of the stored ones.
pub struct RetrainedModels<'a> {
    /// The models that are replaced.
    pub stored: StoredModels<'a>,
    /// What the new ones learn from, beside the records and the decisions.
    pub truth: TruthToLearn<'a>,
}

impl Models for RetrainedModels<'_> {
    fn existing(&self, _: &Rules, _: &Entity) -> Option<Arc<Model>> {
        None
    }

    fn score(&self, request: &ScoreRequest) -> Result<Scored> {
        let entity = request.entity;
        let stored = self.stored.existing(request.prepared.rules, entity);
        let earlier = stored
            .as_deref()
            .map_or(TruthLabels::None, TruthLabels::TaughtTo);
        let clusters = match self.truth {
            TruthToLearn::Given(truth) => truth.clusters(&entity.name, &request.prepared.table)?,
            TruthToLearn::Earlier | TruthToLearn::None => None,
        };
        let truth = match self.truth {
            TruthToLearn::None => TruthLabels::None,
            TruthToLearn::Earlier | TruthToLearn::Given(_) => {
                clusters.as_deref().map_or(earlier, TruthLabels::Clusters)
            }
        };
        score_and_report(request, train(request, truth)?, Origin::Trained(None))
    }
}

/// Where a run's model came from.
enum Origin {
    Stored,
    /// It is the stored one, with some counts brought up to date.
    Refreshed(Drift),
    /// It is new. The drift is what made a stored one unfit, if there was one.
    Trained(Option<Drift>),
}

fn score_and_report(request: &ScoreRequest, mut model: Model, origin: Origin) -> Result<Scored> {
    let rules = request.prepared.rules;
    let entity = request.entity;
    // A model holds its most common values, and must not keep those of a forgotten record.
    let is_erasing = !request.history.erased.is_empty();
    if is_erasing {
        model.forget_absent(&request.input);
    }
    examples::check_by_model(rules, entity, &model, request.prepared.statistics.year)?;
    let applied = request.apply(&model)?;

    let (is_new, drift) = match origin {
        Origin::Stored => (false, None),
        Origin::Refreshed(drift) => (false, Some(drift)),
        Origin::Trained(drift) => (true, drift),
    };
    let is_changed = is_new || drift.is_some() || is_erasing;
    let records = request.input.record_count();
    let settings = entity.model.as_ref().expect("the entity has a model");
    let report = ModelReport {
        json: (is_changed && records > 1).then(|| model.to_json()),
        summary: ModelSummary {
            is_new,
            drift: drift.as_ref().map(Drift::to_string),
            crowded: model
                .default_identities()
                .map(|values| values.join(", "))
                .collect(),
            fault: is_new.then(|| objection(request, &applied)).flatten(),
            records,
            model: model.describe(settings, &rules.fields),
        },
    };
    Ok(Scored {
        model: Arc::new(model),
        applied,
        report: Some(report),
    })
}

/// Says what is wrong with a model that fails its own checks, where a rule links by it alone.
fn objection(request: &ScoreRequest, applied: &AppliedModel) -> Option<String> {
    let entity = request.entity;
    let mut rules = entity.matches.iter();
    let rule =
        rules.find(|rule| matches!(rule.condition, Condition::Test(Test::Probability(_))))?;
    let fault = applied.fault(&request.input, entity.matches.len() == 1)?;
    Some(format!(
        "the model of `{}` fails its own check: {}.\n    Look at `model.kind` and `model.fields`, \
         or try this in place of `match.{}`: match.by_name = \"{}\"",
        entity.name, fault.cause, rule.name, fault.rule_to_try
    ))
}

fn train(request: &ScoreRequest, truth: TruthLabels) -> Result<Model> {
    let entity = &request.entity.name;
    let decisions = StandingDecisions::of(entity, request.history.decisions.iter());
    let decided = &labelled_pairs(&request.prepared.table, &decisions);
    Model::train(&request.input, Labels { decided, truth })
        .map_err(|over| budgets::model_too_costly(request.budgets, entity, over))
}

/// The decided pairs whose records are both present, each with whether it is a match.
pub(crate) fn labelled_pairs(
    table: &Table,
    decisions: &StandingDecisions,
) -> Vec<([RecordIx; 2], bool)> {
    let mut labelled = Vec::new();
    for verdict in [Verdict::Same, Verdict::Apart] {
        for (a, b) in decisions.pairs(verdict) {
            if let (Some(a), Some(b)) = (table.find(a), table.find(b)) {
                labelled.push(([a, b], verdict == Verdict::Same));
            }
        }
    }
    labelled
}

/// The lowest probability at which a pair can matter to the entity's rules.
pub fn least_probability(entity: &Entity) -> f64 {
    let mut least = LEAST_KEPT;
    for test in entity.conditions().flat_map(Condition::tests) {
        if let Test::Probability(Threshold::Fixed(bar)) = test {
            least = bar.min(least);
        }
    }
    least
}
