//! The pairs that an audit stands for, each with how likely it is to be true.
//!
//! The linked side is every pair inside a cluster. The unlinked side is every pair between two clusters
//! that are [neighbours](super::neighbours).

use foldhash::{HashMap, HashSet};
use idemlink_blocking::{PairModel, probability};
use idemlink_matcher::StandingDecisions;
use idemlink_model::{AppliedModel, Labels, Model, ModelInput};
use idemlink_records::{ClusterIx, Clusters, RecordIx, Registers, Verdict};
use idemlink_rules::Entity;
use rayon::prelude::*;

use super::AuditRequest;
use super::blocks::{Block, list_pairs, pair_count};
use super::neighbours::{LEAST_CANDIDATE, NeighbourSearch};
use crate::error::{Error, InputKind, Result};
use crate::link::Linked;
use crate::pairs::{Pair, PairTester};
use crate::run::Run;

/// The run's verdict on a pair is expected to be right at least this often, whatever the pair's score.
const AT_WORST: f64 = 0.5;

/// The two sides of an audit's population.
pub(super) struct Population {
    pub linked: Side,
    pub unlinked: Side,
    /// The score down to which the model's candidates make neighbours.
    pub least_score: Option<f64>,
    /// The clusters that the entity was `within`.
    pub parents: Option<Clusters>,
}

/// The linked pairs or the unlinked ones.
pub(super) struct Side {
    pub is_linked: bool,
    /// How many pairs each listed one stands for.
    pub weight: f64,
    /// The decided pairs come last. Before them, pairs that are alike are next to each other.
    listed: Vec<Listed>,
}

/// A pair, with what is known of it before it has a label.
pub(super) struct Listed {
    /// The earlier record is first.
    pub records: Pair,
    /// Whether decisions settle it. Then `expected` is 0 or 1.
    pub is_decided: bool,
    /// The position of the match rule that links it, if it is linked and not only through others.
    rule: Option<usize>,
    /// About how likely it is to be true.
    pub expected: f64,
}

impl Side {
    /// The pairs that no decision settles.
    pub fn open(&self) -> &[Listed] {
        &self.listed[..self.listed.partition_point(|pair| !pair.is_decided)]
    }

    /// The other pairs, with the false ones first.
    pub fn decided(&self) -> &[Listed] {
        &self.listed[self.open().len()..]
    }
}

impl Population {
    pub fn list(run: &Run, linked: &Linked, request: &AuditRequest) -> Result<Self> {
        let entity = &run.rules.entities[request.entity];
        let evidence = &linked.evidence[request.entity];
        let clusters = &stored_clusters(run, request.entity)?;
        let parents = entity.within.map(|parent| stored_clusters(run, parent));
        let parents = parents.transpose()?;
        let registers = &Registers::new(run.table, &entity.registers);
        let model = deep_model(
            run,
            entity,
            evidence.model.as_deref(),
            clusters,
            parents.as_ref(),
        );
        let model = model.as_ref().map(|model| model as &dyn PairModel);

        let insides = Vec::from_iter(ClusterIx::all(clusters.len()).map(|cluster| Block {
            clusters: [cluster; 2],
            odds: f64::INFINITY,
        }));
        let search = NeighbourSearch {
            clusters,
            parents: parents.as_ref(),
            registers,
            linked_pairs: pair_count(&insides, clusters),
            model,
            for_review: &linked.clusterings[request.entity].review,
        };
        let neighbours = search.find();
        let least_likely = neighbours.last().map(|block| probability(block.odds));

        let lister = Lister {
            clusters,
            registers,
            model,
            tests: PairTester::new(entity, &evidence.values),
            settled: Settled::new(run, &StandingDecisions::of(&entity.name, run.decisions)),
            seed: request.seed,
        };
        Ok(Self {
            linked: lister.side(&insides, true),
            unlinked: lister.side(&neighbours, false),
            least_score: model.map(|_| least_likely.unwrap_or(0.0).max(LEAST_CANDIDATE)),
            parents,
        })
    }
}

/// Applies the entity's model, and keeps far more of its candidates than a run does. Rules alone would
/// call their own recall perfect, so an entity without a model gets one trained for the purpose, unless
/// that is over the budget.
fn deep_model(
    run: &Run,
    entity: &Entity,
    model: Option<&Model>,
    clusters: &Clusters,
    parents: Option<&Clusters>,
) -> Option<AppliedModel> {
    let settings = run.rules.model_settings(entity);
    let input = ModelInput::new(
        &settings,
        &run.rules.fields,
        run.table,
        &run.prepared.matchable,
        parents,
        run.guards.max_pairs,
    );
    let records = RecordIx::all(run.table.len());
    let is_in_scope = Vec::from_iter(records.map(|record| clusters.of(record).is_some()));
    let input = input.restricted_to(Some(&is_in_scope));
    let model = match model {
        Some(model) => model,
        None => &Model::train(&input, Labels::default()).ok()?,
    };
    model.apply(&input, LEAST_CANDIDATE).ok()
}

/// An entity's clusters as the last run left them, whatever the rules and the model are now.
fn stored_clusters(run: &Run, entity: usize) -> Result<Clusters> {
    let name = &run.rules.entities[entity].name;
    let Some(state) = run.prior.entity(name).filter(|state| !state.dormant) else {
        let message = format!("the last run did not link `{name}`. First run: idemlink run");
        return Err(Error::input(InputKind::NeedsRun, message));
    };
    let mut first_holders = vec![None; state.ledger.len()];
    let records = RecordIx::all(state.assigned_ids.len());
    Ok(Clusters::from_labels(records.map(|record| {
        let id = state.assigned_ids[record]?;
        Some(*first_holders[id].get_or_insert(record))
    })))
}

/// The pairs that decisions settle, directly or through a chain of "same".
struct Settled {
    set_of: HashMap<RecordIx, usize>,
    /// The pairs of sets that are apart, both ways round.
    aparts: HashSet<[usize; 2]>,
}

impl Settled {
    fn new(run: &Run, decisions: &StandingDecisions) -> Self {
        let sets = decisions.sets();
        let present = sets
            .iter()
            .filter_map(|(name, &set)| Some((run.table.find(name)?, set)));
        let aparts = decisions.pairs(Verdict::Apart);
        Self {
            set_of: present.collect(),
            aparts: aparts
                .flat_map(|(a, b)| [[sets[a], sets[b]], [sets[b], sets[a]]])
                .collect(),
        }
    }

    /// Whether the pair is true, if that is settled.
    fn is_match(&self, [a, b]: Pair) -> Option<bool> {
        let sets = [*self.set_of.get(&a)?, *self.set_of.get(&b)?];
        let is_same = sets[0] == sets[1];
        (is_same || self.aparts.contains(&sets)).then_some(is_same)
    }
}

/// Lists and scores the pairs of blocks.
struct Lister<'a> {
    clusters: &'a Clusters,
    registers: &'a Registers,
    model: Option<&'a dyn PairModel>,
    tests: PairTester<'a>,
    settled: Settled,
    seed: u64,
}

impl Lister<'_> {
    fn side(&self, blocks: &[Block], is_linked: bool) -> Side {
        let pairs = list_pairs(blocks, self.clusters, self.seed);
        let weight = pair_count(blocks, self.clusters) as f64 / pairs.len().max(1) as f64;
        let mut listed: Vec<Listed> = pairs
            .into_par_iter()
            .filter(|&([a, b], _)| !self.registers.is_own_pair(a, b))
            .map(|(pair, block)| self.describe(pair, block, is_linked))
            .collect();
        listed.sort_by(|x, y| {
            let by_kind = (x.is_decided, x.rule).cmp(&(y.is_decided, y.rule));
            by_kind.then(x.expected.total_cmp(&y.expected))
        });
        Side {
            is_linked,
            weight,
            listed,
        }
    }

    fn describe(&self, records @ [a, b]: Pair, block: &Block, is_linked: bool) -> Listed {
        let settled = self.settled.is_match(records);
        let mut rule = None;
        let expected = if let Some(is_match) = settled {
            f64::from(is_match)
        } else if is_linked {
            rule = self.tests.linking_rule(records);
            let score = match self.model {
                Some(model) => probability(model.odds(&[a], &[b]).min(f64::MAX)),
                None => f64::from(rule.is_some()),
            };
            AT_WORST + (1.0 - AT_WORST) * score
        } else {
            (1.0 - AT_WORST) * probability(block.odds)
        };
        Listed {
            records,
            is_decided: settled.is_some(),
            rule,
            expected,
        }
    }
}
