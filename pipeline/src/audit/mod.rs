//! Draws an audit: a stratified random sample of a run's pairs, for people to label.
//!
//! 1. `population` finds the pairs that an audit stands for: all those inside the clusters, and all
//!    those between two clusters that are `neighbours`. Of a large population it lists only a large
//!    random part, by way of `blocks`.
//! 2. `strata` sorts the listed pairs by how likely the run is wrong on them, cuts them into strata,
//!    and draws from each.
//!
//! The result is an [`Audit`], which a store keeps. Once its pairs are decided,
//! [`estimate`](crate::estimate) turns them into precision and recall.

mod blocks;
mod neighbours;
mod population;
mod strata;

use foldhash::HashSet;
use idemlink_matcher::StandingDecisions;
use idemlink_records::{Audit, Decision, DrawnPair, Stratum, Verdict};

use crate::error::Result;
use crate::link::Linked;
use crate::pairs::{Pair, are_together};
use crate::run::Run;
use population::Population;
use strata::Part;

/// Which audit to draw.
pub struct AuditRequest<'a> {
    /// The position of the entity.
    pub entity: usize,
    /// How many pairs are to be labelled.
    pub size: usize,
    /// The seed of the draw.
    pub seed: u64,
    /// The whole log of decisions, with those that were made after the run.
    pub decisions: &'a [Decision],
}

/// Draws an audit of the clusters in `run.prior`, and gives the pairs that need a label, in random
/// order. `run` must repeat that run: its records, with the decisions that it applied.
///
/// A drawn pair that was decided since the run has its label already, and does not count towards the
/// size. So a second audit with the same seed extends the first.
pub fn draw(run: &Run, linked: &Linked, request: &AuditRequest) -> Result<(Audit, Vec<Pair>)> {
    let name = &run.rules.entities[request.entity].name;
    let population = Population::list(run, linked, request)?;
    let decided = decided_pairs(run, &StandingDecisions::of(name, request.decisions));
    let (parts, to_label) = draw_undecided(&population, &decided, request);

    let mut audit = Audit {
        entity: name.clone(),
        run: run.prior.metadata.run,
        fingerprint: linked.evidence[request.entity].fingerprint,
        seed: request.seed,
        least_score: population.least_score,
        is_within: population.parents.is_some(),
        edits: Vec::new(),
        strata: parts.iter().map(|part| stratum(run, part)).collect(),
    };
    for (edit, clusters) in linked.after_edits(run, request.entity, population.parents.as_ref()) {
        audit.edits.push(edit);
        for (stratum, part) in audit.strata.iter_mut().zip(&parts) {
            let listed = part.listed.iter();
            let together = listed.filter(|pair| are_together(&clusters, pair.records));
            stratum
                .linked_after
                .push(together.count() as f64 * part.weight);
            for (drawn, &pair) in stratum.drawn.iter_mut().zip(&part.drawn) {
                drawn.is_linked_after.push(are_together(&clusters, pair));
            }
        }
    }
    Ok((audit, to_label))
}

/// The pairs on which a decision stands, each with the earlier record first.
fn decided_pairs(run: &Run, decisions: &StandingDecisions) -> HashSet<Pair> {
    let mut pairs = HashSet::default();
    for (a, b) in decisions
        .pairs(Verdict::Same)
        .chain(decisions.pairs(Verdict::Apart))
    {
        if let (Some(a), Some(b)) = (run.table.find(a), run.table.find(b)) {
            pairs.insert([a.min(b), a.max(b)]);
        }
    }
    pairs
}

/// Draws more and more pairs until enough of them are undecided, or none is left. Returns the strata,
/// and the undecided pairs in random order.
fn draw_undecided<'p>(
    population: &'p Population,
    decided: &HashSet<Pair>,
    request: &AuditRequest,
) -> (Vec<Part<'p>>, Vec<Pair>) {
    let mut size = request.size;
    loop {
        let mut parts = strata::draw(population, size, request.seed);
        let drawn = Vec::from_iter(parts.iter().flat_map(|part| &part.drawn).copied());
        let is_exhausted = drawn.len() < size;
        let mut undecided = drawn;
        undecided.retain(|pair| !decided.contains(pair));
        if undecided.len() < request.size && !is_exhausted {
            size += request.size - undecided.len();
            continue;
        }
        // A larger sample has other strata, and so may have a few new pairs too many.
        fastrand::Rng::with_seed(request.seed).shuffle(&mut undecided);
        let surplus = undecided.split_off(request.size.min(undecided.len()));
        for part in &mut parts {
            part.drawn.retain(|pair| !surplus.contains(pair));
        }
        return (parts, undecided);
    }
}

/// A stratum as it is stored, with no edit yet.
fn stratum(run: &Run, part: &Part) -> Stratum {
    let drawn = part.drawn.iter().map(|pair| DrawnPair {
        records: pair.map(|record| run.table.name(record)),
        is_linked_after: Vec::new(),
    });
    let expected: f64 = part.listed.iter().map(|pair| pair.expected).sum();
    Stratum {
        is_linked: part.is_linked,
        size: part.listed.len() as f64 * part.weight,
        expected: expected / part.listed.len() as f64,
        is_decided: part.is_decided(),
        linked_after: Vec::new(),
        drawn: drawn.collect(),
    }
}
