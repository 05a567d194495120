//! Why two records are apart. `explain`, `evaluate` and the rule file's examples all ask here, and
//! each words the answer for its own reader.

use idemlink_blocking::{Predicate, share_a_value};
use idemlink_records::{Clusters, RecordIx, Registers};
use idemlink_rules::{OnePer, Rule};

use crate::pairs::{Pair, PairTester};
use crate::prepare::Prepared;

/// How far a pair gets towards a link.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Separation {
    /// The pair is never compared.
    NotCompared(Barrier),
    /// The pair is compared, and meets no match rule.
    NoRule,
    /// The match rule at this position links the pair. If the records are apart all the same, then
    /// a [`Constraint`], a decision or a stronger link overruled it.
    Overruled(usize),
}

/// What keeps a pair from being compared.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Barrier {
    /// The records are in different clusters of the entity that this one is `within`.
    Parents,
    /// The pair fails the entity's `block`.
    Block,
    /// Only the model could link the pair, and its blocking leaves the pair out.
    ModelBlocking,
}

/// What forbids two records to be in one cluster.
#[derive(Debug, Clone, Copy)]
pub enum Constraint<'a> {
    /// This `never` rule holds for them.
    Never(&'a Rule),
    /// They are rows of one register.
    Register,
    /// They have the same source or value, of which a cluster may have only one record.
    OnePer(OnePer),
}

impl<'a> PairTester<'a> {
    /// Tells how far a pair gets. `parents` are the clusters that the entity is `within`.
    pub fn separation(&self, pair: Pair, parents: Option<&Clusters>) -> Separation {
        if let Some(barrier) = self.barrier(pair, parents) {
            return Separation::NotCompared(barrier);
        }
        self.linking_rule(pair)
            .map_or(Separation::NoRule, Separation::Overruled)
    }

    /// Tells what keeps a pair from being compared, if anything does.
    pub fn barrier(&self, pair @ [a, b]: Pair, parents: Option<&Clusters>) -> Option<Barrier> {
        if parents.is_some_and(|parents| parents.of(a) != parents.of(b)) {
            Some(Barrier::Parents)
        } else if !self.is_in_block(pair) {
            Some(Barrier::Block)
        } else if self.is_lost_by_model(pair) {
            Some(Barrier::ModelBlocking)
        } else {
            None
        }
    }

    /// Finds the first constraint that any of these pairs breaks, and that pair.
    pub fn constraint(
        &self,
        prepared: &Prepared,
        pairs: impl Iterator<Item = Pair> + Clone,
    ) -> Option<(Constraint<'a>, Pair)> {
        let registers = Registers::new(&prepared.table, &self.entity.registers);
        if let Some(pair) = pairs.clone().find(|&[a, b]| registers.is_own_pair(a, b)) {
            return Some((Constraint::Register, pair));
        }
        for never in &self.entity.nevers {
            let predicate = Predicate::new(&never.condition, self.values);
            if let Some(pair) = pairs.clone().find(|&[a, b]| predicate.holds(a, b)) {
                return Some((Constraint::Never(never), pair));
            }
        }
        let one_per = self.entity.one_per?;
        let pair = pairs
            .into_iter()
            .find(|&[a, b]| clash(prepared, one_per, a, b))?;
        Some((Constraint::OnePer(one_per), pair))
    }
}

fn clash(prepared: &Prepared, one_per: OnePer, a: RecordIx, b: RecordIx) -> bool {
    match one_per {
        OnePer::Source => prepared.table.source_of(a) == prepared.table.source_of(b),
        OnePer::Field(field) => {
            let cells = &prepared.matchable[field].cells;
            share_a_value(cells.of(a), cells.of(b))
        }
    }
}
