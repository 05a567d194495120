//! What is fitted on the whole table, held fixed so that some partitions can be resolved alone.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use idemlink_model::Model;
use idemlink_records::Table;
use idemlink_rules::{Entity, Guards, Rule, Rules, Test};

use crate::continuity::evidence::IdUses;
use crate::continuity::follow::{Differences, Follower};
use crate::error::{Error, Result};
use crate::fingerprint::fingerprint;
use crate::history::History;
use crate::models::{Models, ScoreRequest, Scored, StoredModels};
use crate::prepare::{Prepared, Preparer};
use crate::run::RunInput;
use crate::versions::VersionReader;

/// The rules, with the statistics and the models of the whole table.
pub struct Fitted {
    /// The rules, with only the [`ReviewRules`] that were asked for.
    pub rules: Rules,
    /// Prepares records by the statistics of this run's whole table.
    pub preparer: Preparer,
    /// Prepares the earlier versions of records, by the statistics of the prior run.
    pub prior: Preparer,
    /// The sources whose ids turned out not to last in this run.
    pub id_uses: IdUses,
    /// The limits on the work of each rule.
    pub budgets: Guards,
    entities: BTreeMap<String, FittedEntity>,
}

struct FittedEntity {
    /// Its model, if one of the remaining rules reads that.
    model: Option<Arc<Model>>,
    /// The fingerprint of the full rules, which the shortened ones may not give.
    fingerprint: u64,
}

/// Which review rules are kept. A few partitions cannot fill the review queue, but the rules also
/// find a record's near misses and runners-up. One that reads `nearest` is never kept.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReviewRules {
    /// None of them.
    Dropped,
    /// All but those that read a model which decides no link.
    WithoutOwnModel,
    /// All of them.
    All,
}

impl ReviewRules {
    fn keeps(self, rule: &Rule, model_decides: bool) -> bool {
        let is_wanted = match self {
            Self::Dropped => false,
            Self::WithoutOwnModel => model_decides || !rule.condition.reads_model(),
            Self::All => true,
        };
        let tests = rule.condition.tests();
        is_wanted && !tests.into_iter().any(Test::needs_every_record)
    }

    /// Whether one of the entity's remaining rules reads its model.
    fn needs_model(self, entity: &Entity) -> bool {
        let mut kept = entity.reviews.iter().filter(|rule| self.keeps(rule, false));
        entity.model_decides() || kept.any(|rule| rule.condition.reads_model())
    }
}

/// For each entity, its stored model if one of the remaining rules reads that. A few partitions are
/// too few to train one on, so an entity that lacks its model is an error, which `missing` words.
pub fn needed_models(
    rules: &Rules,
    reviews: ReviewRules,
    stored: &StoredModels,
    missing: impl Fn(&Entity) -> Error,
) -> Result<Vec<Option<Arc<Model>>>> {
    let mut models = Vec::new();
    for entity in &rules.entities {
        if reviews.needs_model(entity) {
            let model = stored.get(rules, entity)?.ok_or_else(|| missing(entity))?;
            models.push(Some(Arc::new(model)));
        } else {
            models.push(None);
        }
    }
    Ok(models)
}

impl Fitted {
    /// `models` has an item for each entity, and a model for each that [needs one](needed_models).
    pub fn new(
        rules: &Rules,
        reviews: ReviewRules,
        preparer: Preparer,
        prior: Preparer,
        models: Vec<Option<Arc<Model>>>,
        budgets: Guards,
    ) -> Self {
        let mut entities = BTreeMap::new();
        for (entity, model) in rules.entities.iter().zip(models) {
            let model = model.filter(|_| reviews.needs_model(entity));
            let fingerprint = fingerprint(rules, entity, model.as_deref());
            entities.insert(entity.name.clone(), FittedEntity { model, fingerprint });
        }
        let mut rules = rules.clone();
        for entity in &mut rules.entities {
            let model_decides = entity.model_decides();
            entity
                .reviews
                .retain(|rule| reviews.keeps(rule, model_decides));
            if !reviews.needs_model(entity) {
                entity.model = None;
            }
        }
        Self {
            rules,
            preparer,
            prior,
            id_uses: IdUses::new(),
            budgets,
            entities,
        }
    }

    /// The entity's model, if one of the remaining rules reads that.
    pub fn model(&self, entity: &Entity) -> Option<&Arc<Model>> {
        self.entities[&entity.name].model.as_ref()
    }

    /// The entities that are within no other. Only their links can join two partitions.
    pub fn outermost(&self) -> impl Iterator<Item = &Entity> {
        self.rules
            .entities
            .iter()
            .filter(|entity| entity.within.is_none())
    }

    /// Prepares any records of the table.
    pub fn prepare<'a>(&'a self, table: &'a Table) -> Prepared<'a> {
        self.preparer.prepare(&self.rules, Cow::Borrowed(table))
    }

    /// Follows and prepares the records of some whole partitions, whose slice of the state is in
    /// `history`. The records must have been admitted.
    pub fn receive<'a>(&'a self, mut history: History<'a>, table: Table) -> Result<RunInput<'a>> {
        let follower = Follower {
            reader: VersionReader::new(&self.rules, &self.prior, &history.state.metadata),
            budgets: self.budgets,
            models: self,
            id_uses: Some(&self.id_uses),
        };
        let differences = Differences::between(&history.state.table, &table);
        let mut followed = follower.follow(&history, &table, differences)?;
        let table = followed.apply(&mut history, table);
        Ok(RunInput {
            prepared: self.preparer.prepare(&self.rules, Cow::Owned(table)),
            history,
            followed,
            prior_statistics: Arc::clone(&self.prior.statistics),
            budgets: self.budgets,
        })
    }
}

impl Models for Fitted {
    fn existing(&self, _: &Rules, entity: &Entity) -> Option<Arc<Model>> {
        self.model(entity).cloned()
    }

    fn score(&self, request: &ScoreRequest) -> Result<Scored> {
        let model = self.model(request.entity);
        let model = model.expect("the fitted rules keep only the models that they read");
        Ok(Scored {
            applied: request.apply(model)?,
            model: Arc::clone(model),
            report: None,
        })
    }

    fn fingerprint(&self, _: &Rules, entity: &Entity, _: Option<&Model>) -> u64 {
        self.entities[&entity.name].fingerprint
    }
}
