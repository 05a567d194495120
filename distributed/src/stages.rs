//! The list of stages, and the [`Stages`] value that carries what the driver has learnt to each
//! task. The stages themselves are methods in the other modules, which `dispatch` calls.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use idemlink::{Error, InputKind, Linker, Result, internal};
use idemlink_pipeline::continuity::erasure::keep_migrated_ids;
use idemlink_pipeline::continuity::evidence::IdUses;
use idemlink_pipeline::error::Error as PipelineError;
use idemlink_pipeline::fitted::{Fitted, ReviewRules, needed_models};
use idemlink_pipeline::models::StoredModels;
use idemlink_pipeline::prepare::Preparer;
use idemlink_pipeline::statistics::TableStatistics;
use idemlink_pipeline::{budgets, examples};
use idemlink_records::Decision;
use idemlink_rules::{Condition, Entity, Rules, Test};
use serde::{Deserialize, Serialize};

use crate::broadcast::{Broadcast, Followed};
use crate::forgetting::Forgetting;
use crate::header::StateHeader;
use crate::json::{from_json, to_json};

/// One step of a distributed run. [`run`](crate::run) has their order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// Turns the sources' tables into rows, through [`Stages::read`]. A source whose ids all prove
    /// to be floats is then read again.
    Read,
    /// Tells the driver the state's rows of the records to forget. A second time, it tells the rows
    /// of their earlier selves.
    Forget,
    /// Gives the rows of the prior state their nodes and anchors.
    Recall,
    /// Tells apart the equal rows of a source without `id`. It runs by shard.
    Copies,
    /// Learns whether an upsert source's new rows write dates and numbers as its stored ones do, by what
    /// `Notations` finds in the new rows alone.
    Fit,
    /// Keeps the prior records that an upsert source no longer has. It runs by shard.
    Upsert,
    /// Drops the stored records of a source without `id` that have come again under a new id. It
    /// runs by shard of their values.
    Supersede,
    /// Applies each source's `where`, by the notations that `Notations` finds in all the rows of
    /// those sources.
    Admit,
    /// Gives the prior rows that an attached upsert source retains, since their notations count
    /// too. It runs by shard.
    Retained,
    /// Sends each distinct date or number, as it was typed, to the node that examines it.
    ToNotations,
    /// Tells the driver how dates and numbers are written. It runs by node.
    Notations,
    /// Sends each record to the nodes that count its values.
    ToCrowds,
    /// Tells the driver which values are crowded. It runs by node.
    Crowds,
    /// Compares records with their prior rows, by shard. It gives ties, and the earlier versions of
    /// records, which go on only to `ToLinks`.
    Versions,
    /// Sends each record to the nodes of its blocking keys.
    ToLinks,
    /// Finds the ties that rules make, and the pairs of a model. It runs by node.
    Links,
    /// Gives a row for each new cluster, to which the executor adds its position by key. It runs on
    /// shards of whole components, and once more if a source's ids prove not to last.
    Count,
    /// Gives the output tables and the next state, from the same shards and those positions.
    Resolve,
}

impl Stage {
    /// Whether it sends its rows to a few nodes, on which the next stage runs.
    pub fn routes(self) -> bool {
        matches!(self, Self::ToNotations | Self::ToCrowds | Self::ToLinks)
    }
}

/// What a run is asked to do, beside its rules and records.
#[derive(Debug, Clone, Default)]
pub struct RunRequest<'a> {
    /// The header of the prior state, from that run's [`Finished`](crate::Finished).
    pub memory: Option<&'a str>,
    /// Models as JSON, by entity. They replace those in the header.
    pub models: BTreeMap<String, String>,
    /// Decisions to add to those in the header.
    pub decisions: Vec<Decision>,
    /// Records to erase from the state, each as `source:record_id`.
    pub forget: Vec<String>,
    /// Whether to leave the review queue out. Its pairs are gathered in one task, as links are.
    pub skip_review: bool,
    /// Whether to lift the budgets, and go ahead whatever the guards say.
    pub force: bool,
    /// About how many records one task should hold.
    pub records_per_shard: usize,
    /// The least number of shards, so that a small table still uses every core.
    pub fewest_shards: usize,
}

/// The stages of one run, with all that has been learnt so far.
pub struct Stages {
    pub(crate) broadcast: Broadcast,
    pub(crate) rules: Rules,
    /// Its statistics are this run's, as far as they are learnt.
    pub(crate) fitted: Fitted,
}

/// Tells this build from any other. Machines that differ in their source, or in how they hash,
/// might send two records that match to different places.
fn build_id() -> String {
    let hash = foldhash::quality::FixedState::default().hash_one((1_usize, [1_u8; 40]));
    format!("{}-{hash:016x}", env!("IDEMLINK_SOURCE_DIGEST"))
}

/// Whether tasks can find all of the review queue. They cannot train a model, or find what is
/// `nearest` in the whole table.
fn can_review(rules: &Rules, models: &BTreeMap<String, String>) -> bool {
    rules.entities.iter().all(|entity| {
        let mut reviews = entity.reviews.iter();
        let reads_model = reviews.any(|rule| rule.condition.reads_model());
        !entity.needs_every_record() && (!reads_model || models.contains_key(&entity.name))
    })
}

/// Without a review queue, the review rules matter only for the runners-up of `matches`.
fn review_rules(rules: &Rules, has_review: bool) -> ReviewRules {
    if has_review || rules.registers().next().is_some() {
        ReviewRules::All
    } else {
        ReviewRules::Dropped
    }
}

/// Refuses an entity whose rules cannot run on several machines.
fn check_distributable(entity: &Entity, reviews: ReviewRules) -> Result<()> {
    let review_rules = entity.reviews.iter();
    let conditions = entity
        .matches
        .iter()
        .chain(&entity.nevers)
        .chain(review_rules.filter(|_| reviews == ReviewRules::All))
        .map(|rule| &rule.condition)
        .chain(&entity.block);
    let mut tests = conditions.flat_map(Condition::tests);
    if tests.any(Test::needs_every_record) {
        return Err(Error::input(
            InputKind::Unsupported,
            format!(
                "`{}` reads `nearest`, which needs every text on one machine. Use `token_overlap` \
                 or a model in its place.",
                entity.name
            ),
        ));
    }
    Ok(())
}

/// Refuses the tables that only one machine makes.
fn check_exports(rules: &Rules) -> Result<()> {
    let message = match rules.exports.iter().find(|export| !export.is_view()) {
        None => return Ok(()),
        Some(_) if rules.is_conversion() => String::from(
            "the rules have no entity, so there is nothing to link. Convert the files with `idemlink run`.",
        ),
        Some(export) => format!(
            "the export `{}` has `of`, `count_by` or `pivot`, which need every record on one machine. \
             Remove it, and make that table from `contributing` with Spark's own `groupBy` or `pivot`.",
            export.name
        ),
    };
    Err(Error::input(InputKind::Unsupported, message))
}

impl Stages {
    /// Starts a run on the driver. It is an error if the rules cannot be distributed, or lack a
    /// model.
    pub fn new(linker: &Linker, request: RunRequest) -> Result<Self> {
        let rules = internal::rules(linker);
        check_exports(rules)?;
        for entity in &rules.entities {
            check_distributable(entity, review_rules(rules, false))?;
        }
        let (mut prior, migration) = request
            .memory
            .map(StateHeader::from_json)
            .transpose()?
            .unwrap_or_default();
        let mut renames = vec![migration, prior.follow_renamings(rules)?];
        renames.retain(|step| !step.is_empty());
        let forgetting = Forgetting::new(rules, &prior, &request)?;
        prior.models.extend(request.models);
        let has_review = !request.skip_review && can_review(rules, &prior.models);
        prior.decisions.extend(request.decisions);
        let statistics = TableStatistics {
            year: internal::this_year(),
            ..TableStatistics::default()
        };
        let recodings = rules
            .fields
            .iter()
            .map(|field| field.cleaning.recode.clone());
        let words = rules
            .fields
            .iter()
            .map(|field| field.cleaning.words.clone());
        let broadcast = Broadcast {
            rules: internal::portable_rules(linker).to_owned(),
            path: rules.path().to_string_lossy().into_owned().into(),
            recodings: recodings.collect(),
            words: words.collect(),
            prior,
            renames,
            forgetting,
            has_review,
            misfits: BTreeMap::new(),
            recounted: Vec::new(),
            followed: Followed::default(),
            force: request.force,
            records_per_shard: request.records_per_shard.max(1),
            shards: request.fewest_shards.max(1),
            sources: BTreeMap::new(),
            numbering: Vec::new(),
        };
        let stages = Self::assemble(broadcast, statistics, IdUses::new())?;
        for entity in &rules.entities {
            if let Some(model) = stages.fitted.model(entity) {
                examples::check_by_model(rules, entity, model, stages.statistics().year)?;
            }
        }
        Ok(stages)
    }

    /// All that is learnt so far, for [`from_broadcast`](Self::from_broadcast) on another machine.
    pub fn broadcast(&self) -> String {
        let learnt = (&self.broadcast, self.statistics(), &self.fitted.id_uses);
        format!("{} {}", build_id(), to_json(&learnt))
    }

    /// The stages as the driver has them. It is an error if the driver runs another build.
    pub fn from_broadcast(text: &str) -> Result<Self> {
        let Some(json) = text.strip_prefix(&build_id()) else {
            let message = "the machines have different builds of Idemlink. Install one on all.";
            return Err(Error::input(InputKind::Unsupported, message));
        };
        let (broadcast, statistics, id_uses) = from_json(json)?;
        Self::assemble(broadcast, statistics, id_uses)
    }

    fn assemble(
        broadcast: Broadcast,
        statistics: TableStatistics,
        id_uses: IdUses,
    ) -> Result<Self> {
        let mut rules = Rules::parse(&broadcast.rules, &broadcast.rules, &broadcast.path)?;
        for (field, recodings) in rules.fields.iter_mut().zip(&broadcast.recodings) {
            field.cleaning.recode.clone_from(recodings);
        }
        for (field, words) in rules.fields.iter_mut().zip(&broadcast.words) {
            field.cleaning.words.clone_from(words);
        }
        keep_migrated_ids(&mut rules, &broadcast.prior.erasures);
        let reviews = review_rules(&rules, broadcast.has_review);
        let stored = StoredModels(&broadcast.prior.models);
        let models = needed_models(&rules, reviews, &stored, |entity| {
            let message = format!(
                "`{}` reads `probability`, and has no model for its fields and settings. \
                 Link a sample on one machine with these rules, and pass that outcome's `models`.",
                entity.name
            );
            PipelineError::input(InputKind::NeedsRun, message)
        })?;
        let preparer = Preparer::new(&rules, statistics);
        let prior_preparer =
            preparer.with_statistics(TableStatistics::of_run(&broadcast.prior.metadata));
        let budgets = budgets::of(&rules, broadcast.force);
        let mut fitted = Fitted::new(&rules, reviews, preparer, prior_preparer, models, budgets);
        fitted.id_uses = id_uses;
        Ok(Self {
            broadcast,
            rules,
            fitted,
        })
    }

    /// This run's statistics, as far as they are learnt.
    pub(crate) fn statistics(&self) -> &TableStatistics {
        &self.fitted.preparer.statistics
    }

    /// The number of shards. A node's shard is its remainder when divided by this.
    pub(crate) fn shards(&self) -> usize {
        self.broadcast.shards
    }

    /// The node at which a value with this hash is handled. `work` numbers the field or blocking
    /// pass, and each has its own range of nodes.
    pub(crate) fn route(&self, work: usize, hash: u64) -> i64 {
        (work as u64 * self.shards() as u64 + hash % self.shards() as u64) as i64
    }

    /// The `work` that [`route`](Self::route) was given for this node.
    pub(crate) fn work_at(&self, node: i64) -> usize {
        node as usize / self.shards()
    }
}
