//! One scale for all the pairs of an entity, whichever rules they meet.
//!
//! A strength only ranks the links of one rule: a loose rule that is met exactly gives 1, and a
//! strict one that is nearly met gives less. So a record's candidates cannot be compared by it.
//!
//! Where a match rule reads a model, a pair's *closeness* is its probability. Otherwise each rule
//! has a band of the scale, in which its strengths lie. The match rules share the upper half
//! equally, with the first on top, and the review rules share the lower half. A pair that meets no
//! rule is at 0. So closeness orders pairs as the matcher prefers them.

use idemlink_blocking::{PairModel, Predicate};
use idemlink_records::RecordIx;
use idemlink_rules::Rule;

use crate::MatchInput;

/// The scale of one entity.
pub(crate) struct Scale<'a> {
    /// The model, if a match rule reads it.
    pub model: Option<&'a dyn PairModel>,
    block: Option<Predicate<'a>>,
    /// The match rules and then the review rules, from the top of the scale down.
    bands: Vec<Band<'a>>,
}

/// A rule's part of the scale.
struct Band<'a> {
    rule: &'a Rule,
    is_match_rule: bool,
    predicate: Predicate<'a>,
    bottom: f64,
    width: f64,
}

/// The first rule that a pair meets.
pub(crate) struct RuleMet<'a> {
    pub rule: &'a Rule,
    /// Whether that is a match rule, and no review rule.
    pub is_match_rule: bool,
    /// The pair's strength under the rule, as a score.
    pub strength: f64,
}

impl<'a> Scale<'a> {
    pub fn new(input: &MatchInput<'a>) -> Self {
        let entity = input.entity;
        let values = input.values;
        let mut bands = Vec::new();
        for (rules, is_match_rule) in [(&entity.matches, true), (&entity.reviews, false)] {
            let top = if is_match_rule { 1.0 } else { 0.5 };
            let width = 0.5 / rules.len() as f64;
            bands.extend(rules.iter().zip(1..).map(|(rule, place)| Band {
                rule,
                is_match_rule,
                predicate: Predicate::new(&rule.condition, values),
                bottom: top - width * f64::from(place),
                width,
            }));
        }
        let mut conditions = entity.matches.iter().map(|rule| &rule.condition);
        let has_model = conditions.any(|condition| condition.reads_model());
        let block = entity.block.as_ref();
        Self {
            model: has_model.then(|| values.model()),
            block: block.map(|block| Predicate::new(block, values)),
            bands,
        }
    }

    /// Whether the pair meets the entity's `block`. Without a `block`, every pair does.
    pub fn is_in_block(&self, a: RecordIx, b: RecordIx) -> bool {
        self.block.as_ref().is_none_or(|block| block.holds(a, b))
    }

    /// How close two records are, from 0 to 1.
    pub fn closeness(&self, a: RecordIx, b: RecordIx) -> f64 {
        let [a, b] = [a.min(b), a.max(b)];
        if let Some(model) = self.model {
            return model.probability(a, b);
        }
        self.band(a, b).map_or(0.0, |band| {
            band.bottom + band.width * band.predicate.strength(a, b).score()
        })
    }

    /// The first match rule that two records meet, or else the first review rule.
    pub fn first_rule_met(&self, a: RecordIx, b: RecordIx) -> Option<RuleMet<'a>> {
        let [a, b] = [a.min(b), a.max(b)];
        let band = self.band(a, b)?;
        Some(RuleMet {
            rule: band.rule,
            is_match_rule: band.is_match_rule,
            strength: band.predicate.strength(a, b).score(),
        })
    }

    fn band(&self, a: RecordIx, b: RecordIx) -> Option<&Band<'a>> {
        if !self.is_in_block(a, b) {
            return None;
        }
        self.bands.iter().find(|band| band.predicate.holds(a, b))
    }
}
