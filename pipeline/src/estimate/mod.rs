//! Precision and recall without a truth, from the labels of an audit.

mod interval;

use idemlink_records::{Audit, Decision, DrawnPair, Stratum, Verdict};
use serde::Serialize;

use crate::decisions::{self, LatestDecisions};
use interval::{Share, Term};

/// What the labels of an audit say of the run that it sampled.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    /// The name of the entity.
    pub entity: String,
    /// The run that was sampled. Later runs have applied the labels, and may differ in other ways.
    pub run: u32,
    /// Set if the entity's rules or its model have changed since, so that the figures no longer hold.
    pub is_outdated: bool,
    /// How many pairs were drawn.
    pub sampled: usize,
    /// How many of them have a label.
    pub labelled: usize,
    /// The accuracy of the run's clusters.
    #[serde(flatten)]
    pub overall: EstimatedAccuracy,
    /// How many unlinked pairs the sample stands for. Recall counts no miss beyond these.
    pub unlinked_pairs: u64,
    /// The score down to which they go, if a model found any.
    pub least_score: Option<f64>,
    /// Whether the entity is within another. Recall then counts no miss between two parents.
    pub is_within: bool,
    /// What other thresholds or rules would have given.
    pub alternatives: Vec<Alternative<EstimatedAccuracy>>,
}

/// Pairwise precision and recall, each with its 95% interval. All are rounded to four decimals.
#[derive(Debug, Clone, Copy, Serialize)]
#[non_exhaustive]
pub struct EstimatedAccuracy {
    /// How many pairs are inside the clusters.
    pub pairs: u64,
    /// The share of those that are true pairs.
    pub precision: f64,
    /// The lower end of its interval.
    pub precision_low: f64,
    /// The upper end of its interval.
    pub precision_high: f64,
    /// The share of the true pairs that are inside the clusters.
    pub recall: f64,
    /// The lower end of its interval.
    pub recall_low: f64,
    /// The upper end of its interval.
    pub recall_high: f64,
    /// The harmonic mean of precision and recall.
    pub f1: f64,
}

impl EstimatedAccuracy {
    /// An estimate with a wider interval than this is mostly a guess, and should not be quoted.
    pub const WIDEST_TO_QUOTE: f64 = 0.5;
}

/// The accuracy that one edit to the rules would give.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Alternative<A> {
    /// The edit, in words.
    pub change: String,
    /// The threshold of `probability`, if that is what changes.
    pub threshold: Option<f64>,
    /// The accuracy of the clusters after the edit.
    #[serde(flatten)]
    pub accuracy: A,
}

/// Estimates an entity's accuracy from the audit that was labelled last, if one has labels.
/// `fingerprint` is that of the entity's present rules and model.
pub fn latest(
    entity: &str,
    fingerprint: Option<u64>,
    audits: &[Audit],
    log: &[Decision],
) -> Option<Estimate> {
    let audits = Vec::from_iter(audits.iter().filter(|audit| audit.entity == entity));
    let newest = *audits.last()?;
    let labels = Labels {
        entity,
        fingerprint,
        log,
        latest: decisions::latest(log),
    };
    // Where decisions settle every pair, there was nothing to label.
    if newest.drawn().next().is_none() {
        return Some(labels.estimate(newest));
    }
    // Audits share pairs, and the last label may be of several. It was meant for the fullest.
    let begun = audits.into_iter().filter_map(|audit| {
        let positions = Vec::from_iter(audit.drawn().filter_map(|pair| labels.position(pair)));
        Some((*positions.iter().max()?, positions.len(), audit))
    });
    let (_, _, audit) = begun.max_by_key(|&(last_label, count, _)| (last_label, count))?;
    Some(labels.estimate(audit))
}

/// The standing decisions on one entity's pairs.
struct Labels<'a> {
    entity: &'a str,
    fingerprint: Option<u64>,
    log: &'a [Decision],
    latest: LatestDecisions<'a>,
}

impl Labels<'_> {
    /// The position in the log of a pair's label. What follows from other labels does not count: it
    /// is far more often "same", and so would tilt a file that is partly labelled.
    fn position(&self, pair: &DrawnPair) -> Option<usize> {
        let [a, b] = &pair.records;
        let position = *self.latest.get(&(self.entity, (a.min(b), a.max(b))))?;
        (self.log[position].verdict != Verdict::Undo).then_some(position)
    }

    /// The share of true pairs among `size` pairs, of which these were drawn.
    fn share<'p>(
        &self,
        size: f64,
        drawn: impl Iterator<Item = &'p DrawnPair>,
        guess: f64,
    ) -> Share {
        let positions = Vec::from_iter(drawn.filter_map(|pair| self.position(pair)));
        let matches = positions
            .iter()
            .filter(|&&position| self.log[position].verdict == Verdict::Same);
        Share::new(size, positions.len(), matches.count(), guess)
    }

    fn share_of(&self, stratum: &Stratum) -> Share {
        if stratum.is_decided {
            return Share::Exact(stratum.expected);
        }
        self.share(stratum.size, stratum.drawn.iter(), stratum.expected)
    }

    fn estimate(&self, audit: &Audit) -> Estimate {
        let mut population = Population::default();
        for stratum in &audit.strata {
            population.add(stratum.is_linked, stratum.size, self.share_of(stratum));
        }
        let mut alternatives = Vec::new();
        for (position, edit) in audit.edits.iter().enumerate() {
            alternatives.push(Alternative {
                change: edit.change.clone(),
                threshold: edit.threshold,
                accuracy: self.after_edit(audit, position).accuracy(),
            });
        }
        Estimate {
            entity: audit.entity.clone(),
            run: audit.run,
            is_outdated: self.fingerprint != Some(audit.fingerprint),
            sampled: audit.drawn().count(),
            labelled: audit.drawn().filter_map(|pair| self.position(pair)).count(),
            overall: population.accuracy(),
            unlinked_pairs: pair_count(&population.unlinked).round() as u64,
            least_score: audit.least_score,
            is_within: audit.is_within,
            alternatives,
        }
    }

    /// Splits each stratum by whether an edit would link its pairs. The labels in each part are a
    /// simple random sample of that part.
    fn after_edit(&self, audit: &Audit, edit: usize) -> Population {
        let mut population = Population::default();
        for stratum in &audit.strata {
            let whole = self.share_of(stratum);
            let linked = stratum.linked_after[edit];
            for (is_linked, size) in [(true, linked), (false, stratum.size - linked)] {
                let drawn = stratum.drawn.iter();
                let drawn = drawn.filter(|pair| pair.is_linked_after[edit] == is_linked);
                let share = if stratum.is_decided {
                    whole
                } else {
                    self.share(size, drawn, whole.estimate())
                };
                population.add(is_linked, size, share);
            }
        }
        // A chain of new links can join pairs so unlike that they are in no stratum.
        let unseen = audit.edits[edit].pairs as f64 - pair_count(&population.linked);
        population.add(true, unseen.round(), Share::Unknown(0.0));
        population
    }
}

/// The size and the share of true pairs of each stratum.
#[derive(Default)]
struct Population {
    linked: Vec<Term>,
    unlinked: Vec<Term>,
}

impl Population {
    fn add(&mut self, is_linked: bool, size: f64, share: Share) {
        let side = if is_linked {
            &mut self.linked
        } else {
            &mut self.unlinked
        };
        if size > 0.0 {
            side.push((size, share));
        }
    }

    fn accuracy(&self) -> EstimatedAccuracy {
        let pairs = pair_count(&self.linked);
        let right = true_pairs(&self.linked);
        let all_true = right + true_pairs(&self.unlinked);
        let [fewest_right, most_right] = interval::of_sum(&self.linked);
        let [recall_low, recall_high] = interval::of_ratio(&self.linked, &self.unlinked);
        let recall = rounded_share(right, all_true);
        EstimatedAccuracy {
            pairs: pairs.round() as u64,
            precision: rounded_share(right, pairs),
            precision_low: rounded_share(fewest_right, pairs),
            precision_high: rounded_share(most_right, pairs),
            recall,
            recall_low: rounded_share(recall_low, 1.0),
            // With no true pair in sight, there may be none to miss.
            recall_high: rounded_share(recall_high, 1.0).max(recall),
            f1: rounded_share(2.0 * right, pairs + all_true),
        }
    }
}

fn pair_count(strata: &[Term]) -> f64 {
    strata.iter().map(|(size, _)| size).sum()
}

fn true_pairs(strata: &[Term]) -> f64 {
    let counts = strata.iter().map(|(size, share)| size * share.estimate());
    counts.sum()
}

/// Divides, and rounds to four decimals. Where there is nothing to get wrong, the share is 1.
pub(crate) fn rounded_share(part: f64, whole: f64) -> f64 {
    if whole == 0.0 {
        return 1.0;
    }
    // Adding zero turns a negative zero, as an empty sum is, into a plain one.
    ((part / whole).clamp(0.0, 1.0) * 1e4).round() / 1e4 + 0.0
}
