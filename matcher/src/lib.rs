//! Turns an entity's links into clusters, under its constraints and the analysts' decisions.
//!
//! A [`MatchInput`] holds all that one entity's clusters depend on: its rules, the records and
//! their values, the [`StandingDecisions`], and the prior run's links. [`MatchInput::link`] returns
//! a [`Clustering`], or else [`TooCostly`] where a rule needs more work than the guards allow.
//!
//! Links are first joined as they stream from the blocking, into connected components, and none is
//! held in memory. Most components are then final. One that breaks a constraint (`never`, `one_per`,
//! a register or an "apart" decision), or in which a model proposes links, is rebuilt link by link:
//!
//! 1. "Same" decisions come first, and outrank `never` and `one_per`, but no register.
//! 2. The match rules follow as listed, each with its strongest links first, and among equals those
//!    to a register's row. A link that would break a constraint is skipped. A record that is drawn
//!    equally to two clusters which may not be joined takes neither. A link that a model proposes
//!    is weighed against the whole clusters at its ends.
//! 3. Kept prior links come last, unless the entity puts them before the rules.
//!
//! Then `assume_one` places the records that have no values to match by. Last, each cluster's
//! strongest links to other clusters become pairs to review. The input's [`Details`] may ask for
//! more: the links that joined each cluster, each record's match in a register, or some records'
//! near misses.
//!
//! The result is the same on any number of threads.

mod apart_sides;
mod assume;
mod closeness;
mod clusterer;
mod component_decisions;
mod constraint_profile;
mod constraints;
mod decisions;
mod forest;
mod links;
mod near_misses;
mod plain_rule;
mod proposals;
mod rebuild;
mod rebuilder;
mod register_matches;
mod repair;
mod review;
mod rivals;
mod rule_spans;
mod rule_trees;
mod scope;
mod weighing;

use std::sync::Arc;

use idemlink_blocking::{OverBudget, Values};
use idemlink_records::{
    ClusterLink, Clusters, Column, Lists, Reason, RecordIx, RegisterMatch, Registers, ReviewPair,
    Table,
};
use idemlink_rules::{Entity, Guards, Rule};

pub use decisions::StandingDecisions;
pub use near_misses::{MOST_NEAR_MISSES, NearMiss};

/// All that one entity's clusters depend on.
#[derive(Clone, Copy)]
pub struct MatchInput<'a> {
    /// The entity, with its rules and constraints.
    pub entity: &'a Entity,
    /// The records of all sources.
    pub table: &'a Table,
    /// Each field's cleaned values.
    pub cleaned: &'a [Arc<Column>],
    /// Each field's cleaned values, without the crowded ones.
    pub matchable: &'a [Arc<Column>],
    /// What the entity's conditions read, with its model if it has one.
    pub values: &'a Values,
    /// The clusters of the entity that this one is `within`, if any.
    pub parents: Option<&'a Clusters>,
    /// For each record, whether it meets the entity's `where`, if there is one.
    pub eligible: Option<&'a [bool]>,
    /// The entity's decisions, which must not contradict each other.
    pub decisions: &'a StandingDecisions<'a>,
    /// Finds the sets of records that the prior run's links hold together, each sorted. It is a
    /// function so that it can run while the match rules do.
    pub prior_links: &'a (dyn Fn() -> Lists<RecordIx> + Sync),
    /// The records that analysts have taken out of their clusters since the prior run, sorted.
    pub taken_out: &'a [RecordIx],
    /// The limits on each rule's comparisons, and on the links that it holds in memory.
    pub guards: &'a Guards,
    /// What to report beside the clusters.
    pub details: &'a Details,
}

/// What is reported beside the clusters.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Details {
    /// The pairs to review, and perhaps more of a run's tables.
    Tables {
        /// Whether to fill [`Clustering::links`].
        links: bool,
        /// Whether to fill [`Clustering::matches`], where the entity has a register.
        matches: bool,
    },
    /// What lookups tell of some records: the links of their clusters, and their near misses.
    OfRecords(Vec<LookedUp>),
}

/// A record whose near misses are asked for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LookedUp {
    /// The record itself.
    pub record: RecordIx,
    /// The records that it is tested against, in order.
    pub others: Vec<RecordIx>,
}

impl Default for Details {
    fn default() -> Self {
        Self::Tables {
            links: false,
            matches: false,
        }
    }
}

impl MatchInput<'_> {
    /// The rows of the entity's registers.
    pub fn registers(&self) -> Registers {
        Registers::new(self.table, &self.entity.registers)
    }
}

/// One entity's clusters, with what explains them.
#[derive(Debug, Clone, Default)]
pub struct Clustering {
    /// The final clusters. A record that is out of the entity's scope is in none.
    pub clusters: Clusters,
    /// The connected components of all links, before constraints and the model's weighing split
    /// them. It is empty where the entity has no constraint and no model proposes a link.
    pub components: Clusters,
    /// For each record, why it is in its cluster.
    pub reasons: Vec<Reason>,
    /// The pairs that an analyst should look at, strongest first.
    pub review: Vec<ReviewPair>,
    /// For each match rule, how many records it links that no other rule does.
    pub sole_links: Vec<usize>,
    /// If asked for, the links that joined each cluster in turn. Those of one cluster are in the
    /// order of the matcher's preference.
    pub links: Vec<ClusterLink>,
    /// If asked for, what the registers have for each other record.
    pub matches: Vec<RegisterMatch>,
    /// For each record that was looked up, its nearest misses, the closest first.
    pub near_misses: Vec<Vec<NearMiss>>,
}

/// A rule needs more work than the guards allow.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TooCostly {
    /// The rule's key in the entity's table, such as `match.by_phone`.
    pub rule: String,
    /// Which limit it passed.
    pub excess: Excess,
}

impl TooCostly {
    /// `table` is where the rule file lists the rule: `match`, `never` or `review`.
    fn of_rule(table: &str, rule: &Rule, excess: impl Into<Excess>) -> Self {
        Self {
            rule: format!("{table}.{}", rule.name),
            excess: excess.into(),
        }
    }
}

/// The limit that a rule passed, with the count at which the work stopped.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Excess {
    /// It would compare more pairs than [`Guards::max_pairs`].
    Pairs(u64),
    /// It would hold more links in memory than [`Guards::max_weighed_links`].
    Links(u64),
}

impl From<OverBudget> for Excess {
    fn from(over: OverBudget) -> Self {
        Self::Pairs(over.pairs)
    }
}
