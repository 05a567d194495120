//! Limits how often one person's records may have wholly different given names.
//!
//! Two records that differ only in the given name are twins, or one has the wrong name. Nothing in
//! the pair tells which, and EM alone would take every such pair for an error. But a table in which
//! names get replaced shows it in ways that twins do not:
//!
//! - Other names occur under one identifier.
//! - Dates and surnames get replaced too.
//! - Many names are garbled, though still recognisable.
//! - Beside such errors, there are more of these *contested* pairs than twins could explain.
//!
//! Errors may explain as many pairs as those signs justify, and the rest are left to relatives.

use idemlink_rules::{FieldRole, Level};

use super::patterns::Patterns;
use super::priors::Priors;
use crate::comparators::contradicting_level;
use crate::mixture::{FieldRates, INDEPENDENCE};
use crate::relations::Relation;

/// The rate of replaced names that is allowed in a table with no sign of them.
const IN_CLEAN_DATA: f64 = 0.002;
/// A rate is measured as if there were this many more pairs without an error, so that a few odd
/// pairs in a small table are no sign.
const CLEAN_PAIRS: f64 = 200.0;
/// How many replaced names are allowed for each replaced date or garbled name.
const PER_SIGN: f64 = 1.5;
/// Up to this share of dates differ in any table, as some relatives of one name pass for one person.
const REPLACED_ANYWHERE: f64 = 0.01;
/// Slips in typing garble up to this share of names, and replace none.
const GARBLED_BY_TYPOS: f64 = 0.05;
/// The share of the most twins that a table may well have.
const PLAUSIBLE_TWINS: f64 = 0.5;
/// Where the contested pairs are more than the plausible twins, each sign allows more names: this
/// many, times the excess as a share of the most twins.
const PER_SIGN_BEYOND_TWINS: f64 = 3.0;

const SAME: usize = Relation::Same as usize;
const TWINS: usize = Relation::Twins as usize;

/// The highest rate at which [`Relation::Same`] may reach one level of one field.
#[derive(Clone, Copy)]
pub(super) struct RateLimit {
    pub field: usize,
    pub level: Level,
    pub most: f64,
    /// The pairs at that level which are too many to be errors.
    pub surplus_pairs: f64,
}

impl RateLimit {
    /// This is 1 for a table with no sign of replaced values, and nears 0 as the signs grow.
    pub fn cleanness(self) -> f64 {
        IN_CLEAN_DATA / self.most
    }
}

/// The field that tells relatives apart, with what is known of its errors before EM.
pub(super) struct TellingName {
    field: usize,
    /// The level at which two names contradict each other.
    level: Level,
    /// The pairs at that level that an identifier shows to be one person.
    vouched_pairs: f64,
}

impl TellingName {
    /// It is `None` for a model that has no relatives to tell apart.
    pub fn find(priors: &Priors, patterns: &Patterns) -> Option<Self> {
        let field = priors.telling_name?;
        let level = contradicting_level(priors.fields[field].1)?;
        let mut vouched_pairs = 0.0;
        for (pattern, outcomes) in patterns
            .patterns
            .iter()
            .zip(patterns.outcomes_of_pattern.iter())
        {
            let mut contradicts = false;
            let mut is_vouched = false;
            for &outcome in outcomes {
                let outcome = &patterns.outcomes[outcome as usize];
                let (role, _) = priors.fields[outcome.field];
                contradicts |= outcome.field == field && outcome.level == level;
                is_vouched |= role == FieldRole::Identifier && outcome.level == Level::Same;
            }
            if contradicts && is_vouched {
                vouched_pairs += pattern.pairs;
            }
        }
        Some(Self {
            field,
            level,
            vouched_pairs,
        })
    }

    /// The limit that follows from the expected `counts` of each field, in a table that could hold
    /// `most_twins` pairs of twins' records.
    pub fn limit(&self, priors: &Priors, counts: &[FieldRates], most_twins: f64) -> RateLimit {
        let names = &counts[self.field];
        let vouched = self.vouched_pairs / pairs_of_same(names).max(1.0);
        let replaced = replaced_elsewhere(priors, counts);
        let garbled = rate(self.garbled_pairs(names), names);

        let contested = &names[self.level as usize];
        let contested = contested[SAME] + contested[TWINS];
        let beyond_twins = (contested / most_twins - PLAUSIBLE_TWINS).max(0.0);
        let unusual_errors =
            (replaced - REPLACED_ANYWHERE).max(0.0) + (garbled - GARBLED_BY_TYPOS).max(0.0);
        let justified = vouched
            + PER_SIGN * unusual_errors
            + PER_SIGN_BEYOND_TWINS * beyond_twins * (replaced + garbled);
        RateLimit {
            field: self.field,
            level: self.level,
            most: IN_CLEAN_DATA + justified,
            surplus_pairs: (contested - justified * pairs_of_same(names)).max(0.0),
        }
    }

    /// One person's pairs whose names are further apart than a typo, and still recognisable.
    fn garbled_pairs(&self, names: &FieldRates) -> f64 {
        let similar = names[Level::Similar as usize][SAME];
        // In full names, `loose` is a name that was left out.
        if self.level == Level::SameSurname {
            return similar;
        }
        similar + names[Level::Loose as usize][SAME]
    }
}

/// How often the steadiest of a person's dates and surnames is wholly different. The others may
/// change for a reason, as a surname does at a wedding.
fn replaced_elsewhere(priors: &Priors, counts: &[FieldRates]) -> f64 {
    let fields = priors.fields.iter().zip(counts);
    fields
        .filter(|((role, _), _)| matches!(role, FieldRole::Date | FieldRole::Surname))
        .map(|(_, counts)| rate(counts[INDEPENDENCE][SAME], counts))
        .reduce(f64::min)
        .unwrap_or(0.0)
}

/// Some pairs, as a share of one person's pairs that have a field.
fn rate(pairs: f64, counts: &FieldRates) -> f64 {
    pairs / (pairs_of_same(counts) + CLEAN_PAIRS)
}

fn pairs_of_same(counts: &FieldRates) -> f64 {
    counts.iter().map(|of_level| of_level[SAME]).sum()
}
