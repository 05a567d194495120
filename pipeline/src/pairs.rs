//! Tests single pairs against an entity's match rules, to explain a result or to score it.

use idemlink_blocking::{Plan, Predicate, ScoredPair, Strength, Values};
use idemlink_records::{Clusters, RecordIx};
use idemlink_rules::{Entity, Threshold};

/// Two records of one table.
pub type Pair = [RecordIx; 2];

/// An entity's match rules and its `block`, compiled to test one pair at a time.
pub struct PairTester<'a> {
    /// The entity whose rules these are.
    pub entity: &'a Entity,
    /// The keys and the model's scores that the rules read.
    pub values: &'a Values,
    /// The condition of each match rule.
    rules: Vec<Predicate<'a>>,
    /// For each match rule, whether some of its pairs come from a model's blocking.
    needs_model: Vec<bool>,
    block: Option<Predicate<'a>>,
}

/// Every pair of these records, once.
pub(crate) fn pairs_of(records: &[RecordIx]) -> impl Iterator<Item = Pair> + Clone {
    records
        .iter()
        .enumerate()
        .flat_map(move |(position, &a)| records[position + 1..].iter().map(move |&b| [a, b]))
}

/// How many pairs this many records make.
pub(crate) fn pairs_in(count: usize) -> u64 {
    count as u64 * count.saturating_sub(1) as u64 / 2
}

/// Whether two records are in one cluster.
pub(crate) fn are_together(clusters: &Clusters, [a, b]: Pair) -> bool {
    clusters
        .of(a)
        .is_some_and(|cluster| clusters.of(b) == Some(cluster))
}

impl<'a> PairTester<'a> {
    /// Compiles the entity's conditions. `values` must have all that they read.
    pub fn new(entity: &'a Entity, values: &'a Values) -> Self {
        let block = entity.block.as_ref();
        let mut rules = Vec::new();
        let mut needs_model = Vec::new();
        for rule in &entity.matches {
            rules.push(Predicate::new(&rule.condition, values));
            needs_model.push(Plan::new(&rule.condition, block).needs_model());
        }
        Self {
            entity,
            values,
            rules,
            needs_model,
            block: block.map(|block| Predicate::new(block, values)),
        }
    }

    /// Whether the pair meets the entity's `block`. Without a `block`, every pair does.
    pub fn is_in_block(&self, [a, b]: Pair) -> bool {
        self.block.iter().all(|block| block.holds(a, b))
    }

    /// The positions of the match rules that hold for a pair, whatever the blocking.
    pub fn rules_holding(&self, [a, b]: Pair) -> impl Iterator<Item = usize> {
        (0..self.rules.len()).filter(move |&rule| self.rules[rule].holds(a, b))
    }

    /// Whether a rule that holds for a pair does so only by a probability.
    pub fn is_by_model(&self, rule: usize, [a, b]: Pair) -> bool {
        self.needs_model[rule] && !self.rules[rule].holds_without_model(a, b)
    }

    /// Whether only a model could link the pair, and its blocking leaves the pair out.
    pub(crate) fn is_lost_by_model(&self, pair @ [a, b]: Pair) -> bool {
        self.needs_model.contains(&true)
            && !self.values.model().compares(a, b)
            && self
                .rules_holding(pair)
                .all(|rule| self.is_by_model(rule, pair))
    }

    /// The positions of the match rules that hold for a pair. There are none if it fails `block`.
    pub fn rules_met(&self, pair: Pair) -> impl Iterator<Item = usize> {
        self.is_in_block(pair)
            .then(|| self.rules_holding(pair))
            .into_iter()
            .flatten()
    }

    /// The position of the first rule by which a run links the pair. Unlike [`met`](Self::met),
    /// this heeds the model's blocking.
    pub fn linking_rule(&self, pair @ [a, b]: Pair) -> Option<usize> {
        self.rules_met(pair)
            .find(|&rule| !self.is_by_model(rule, pair) || self.values.model().compares(a, b))
    }

    /// How strongly the pair meets the match rule at this position.
    pub fn strength(&self, rule: usize, [a, b]: Pair) -> Strength {
        self.rules[rule].strength(a, b)
    }

    /// The position of the first rule that the pair would meet if the probability of its two
    /// clusters reached the model's cut.
    pub fn rule_met_at_cut(&self, pair: Pair) -> Option<usize> {
        (0..self.rules.len()).find(|&rule| {
            self.needs_model[rule] && self.is_in_block(pair) && self.holds_at_cut(rule, pair)
        })
    }

    /// Whether a rule holds for the pair, supposing that it reaches the cut.
    fn holds_at_cut(&self, rule: usize, pair @ [a, b]: Pair) -> bool {
        let scored = ScoredPair {
            records: pair,
            odds: self.values.model().odds(&[a], &[b]),
        };
        self.rules[rule].holds_with_probability(scored, |threshold, is_reached| {
            is_reached || threshold == Threshold::Cut
        })
    }

    /// The model's match probability for the pair, or `None` if no match rule depends on it.
    pub fn probability(&self, [a, b]: Pair) -> Option<f64> {
        self.needs_model
            .contains(&true)
            .then(|| self.values.model().probability(a, b))
    }
}
