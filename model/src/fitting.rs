//! Fits a mixture to a sample of pairs, by expectation-maximisation.

use idemlink_fields::FieldType;
use idemlink_rules::Level;

use crate::mixture::{Agreement, Judge, Mixture, weigh_in};
use crate::patterns::Patterns;
use crate::relations::{Bond, Bounds, PerRelation, Relation, Structure, is_alike};

const MOST_STEPS: usize = 300;
/// Fitting ends when a step moves fewer pairs than this, per match, into or out of the matches.
const SETTLED: f64 = 2e-5;
/// How many pairs the starting shares count as. They decide only where the data says next to nothing.
const PRIOR_PAIRS: f64 = 8.0;
const PRIOR_PAIRS_PER_RELATION: f64 = 0.5;
const NONE: PerRelation = [0.0; Relation::ALL.len()];
const BY_CHANCE: usize = Level::Different as usize;

pub(crate) struct Fitting<'a> {
    pub structure: &'a Structure,
    pub kinds: &'a [FieldType],
    pub patterns: &'a Patterns,
    pub judge: &'a Judge,
    pub records: usize,
}

/// The expected number of pairs behind each figure of a mixture.
struct Counts {
    shares: Vec<PerRelation>,
    fields: Vec<Agreement>,
}

impl Fitting<'_> {
    /// Also gives the probability that a pair of each pattern is one thing.
    pub fn fit(&self) -> (Mixture, Vec<f64>) {
        let mut mixture = self.maximise(self.first_guess());
        let mut probabilities = vec![0.0; self.patterns.len()];
        for _ in 0..MOST_STEPS {
            let (counts, is_settled) = self.expect(&mixture, &mut probabilities);
            if is_settled {
                break;
            }
            mixture = self.maximise(counts);
        }
        (mixture, probabilities)
    }

    fn no_counts(&self) -> Counts {
        Counts { shares: vec![NONE; self.patterns.pairs.len()], fields: vec![[NONE; Level::COUNT]; self.kinds.len()] }
    }

    /// About one match to five records, and as many pairs in each relation that could be taken for one.
    fn first_guess(&self) -> Counts {
        let all: f64 = self.patterns.pairs.iter().sum();
        let few = (0.2 * self.records as f64 / all.max(1.0)).min(0.1);
        let share = |relation| match relation {
            Relation::Strangers => 1.0,
            Relation::Similar | Relation::Contemporaries => 1e-3_f64.max(few),
            Relation::Moved => few / 10.0,
            _ => few,
        };
        let shares = self.patterns.pairs.iter().map(|pairs| Relation::ALL.map(|relation| share(relation) * pairs));
        Counts { shares: shares.collect(), ..self.no_counts() }
    }

    fn expect(&self, mixture: &Mixture, probabilities: &mut [f64]) -> (Counts, bool) {
        let outcomes = &self.patterns.outcomes;
        let ratios = outcomes.iter().map(|outcome| {
            let agreement = &mixture.fields[outcome.field];
            self.judge.ratios(outcome.field, &agreement[BY_CHANCE], agreement, outcome.level, outcome.surprise)
        });
        let ratios: Vec<PerRelation> = ratios.collect();
        let (mut counts, mut per_outcome) = (self.no_counts(), vec![NONE; outcomes.len()]);
        let add =
            |sums: &mut PerRelation, more: &PerRelation| sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
        let (mut moved, mut matches) = (0.0, 0.0);
        for ((pattern, seen), probability) in self.patterns.iter().zip(probabilities) {
            let mut fits = mixture.shares[pattern.pairing];
            seen.iter().for_each(|&outcome| weigh_in(&mut fits, &ratios[outcome as usize]));
            let own = 1.0 / (1.0 + self.judge.odds(&fits).recip());
            (moved, matches) = (moved + (own - *probability).abs() * pattern.pairs, matches + own * pattern.pairs);
            *probability = own;
            if pattern.decided != 1.0 {
                (0..fits.len()).filter(|&at| self.judge.is_match(at)).for_each(|at| fits[at] *= pattern.decided);
            }
            let scale = pattern.pairs / fits.iter().sum::<f64>();
            let pairs = fits.map(|fit| fit * scale);
            add(&mut counts.shares[pattern.pairing], &pairs);
            seen.iter().for_each(|&outcome| add(&mut per_outcome[outcome as usize], &pairs));
        }
        for (outcome, pairs) in outcomes.iter().zip(per_outcome) {
            let (agreement, counted) = (&mixture.fields[outcome.field], &mut counts.fields[outcome.field]);
            for (at, pairs) in pairs.into_iter().enumerate() {
                let caused = agreement[outcome.level as usize][at] * outcome.surprise;
                let caused = pairs * caused / (caused + agreement[BY_CHANCE][at]);
                counted[outcome.level as usize][at] += caused;
                counted[BY_CHANCE][at] += pairs - caused;
            }
        }
        (counts, moved < SETTLED * (matches + 10.0))
    }

    fn maximise(&self, counts: Counts) -> Mixture {
        let shares = |pairs: PerRelation| {
            let is_told = |at: usize| self.structure.tells(Relation::ALL[at]);
            let pairs: PerRelation =
                std::array::from_fn(|at| if is_told(at) { pairs[at] + PRIOR_PAIRS_PER_RELATION } else { 0.0 });
            let all: f64 = pairs.iter().sum();
            pairs.map(|pairs| pairs / all)
        };
        let overall = shares(std::array::from_fn(|at| counts.shares.iter().map(|pairs| pairs[at]).sum()));
        // A source of a few records says little of its own pairs.
        let of_pairing = |pairs: PerRelation| shares(std::array::from_fn(|at| pairs[at] + 100.0 * overall[at]));
        let is_seen = self.patterns.pairs.iter().map(|&pairs| pairs > 0.0);
        Mixture {
            shares: counts
                .shares
                .into_iter()
                .zip(is_seen)
                .map(|(pairs, is_seen)| if is_seen { of_pairing(pairs) } else { overall })
                .collect(),
            overall,
            fields: counts.fields.iter().enumerate().map(|(field, counted)| self.agreement(field, counted)).collect(),
        }
    }

    fn agreement(&self, field: usize, counted: &Agreement) -> Agreement {
        let bonds = Relation::ALL.map(|relation| self.structure.bond(relation, field));
        let mut agreement = [NONE; Level::COUNT];
        for (at, bond) in bonds.into_iter().enumerate() {
            let shares = match bond {
                Bond::Chance => std::array::from_fn(|level| f64::from(level == BY_CHANCE)),
                Bond::AsSame => agreement.map(|shares| shares[Relation::Same as usize]),
                Bond::Own { alike, near } => {
                    let is_pooled = |&other: &usize| {
                        other == at || at == Relation::Same as usize && matches!(bonds[other], Bond::AsSame)
                    };
                    let pooled =
                        counted.map(|pairs| (0..bonds.len()).filter(is_pooled).map(|other| pairs[other]).sum());
                    bounded_shares(self.kinds[field], pooled, alike, near)
                }
            };
            agreement.iter_mut().zip(shares).for_each(|(level, share)| level[at] = share);
        }
        agreement
    }
}

/// The share of each level among these pairs, as near as the bounds allow.
fn bounded_shares(kind: FieldType, mut pairs: [f64; Level::COUNT], alike: Bounds, near: Bounds) -> [f64; Level::COUNT] {
    let caused = Level::of(kind).iter().copied().filter(|&level| level != Level::Different);
    let (alike_levels, near_levels): (Vec<Level>, Vec<Level>) = caused.partition(|&level| is_alike(kind, level));
    let mut add_prior = |levels: &[Level], start: f64| {
        let part = |level: Level| if level == Level::Same { 3.0 * levels.len() as f64 } else { 1.0 };
        let parts: f64 = levels.iter().map(|&level| part(level)).sum();
        levels.iter().for_each(|&level| pairs[level as usize] += PRIOR_PAIRS * start * part(level) / parts);
        levels.iter().map(|&level| pairs[level as usize]).sum::<f64>()
    };
    let (alike_pairs, near_pairs) = (add_prior(&alike_levels, alike.start), add_prior(&near_levels, near.start));
    let other_pairs = pairs[BY_CHANCE] + PRIOR_PAIRS * (1.0 - alike.start - near.start);

    let alike_share = (alike_pairs / (alike_pairs + near_pairs + other_pairs)).clamp(alike.least, alike.most);
    let near_share = ((1.0 - alike_share) * near_pairs / (near_pairs + other_pairs)).clamp(near.least, near.most);
    let mut shares = [0.0; Level::COUNT];
    for (levels, share, all) in [(alike_levels, alike_share, alike_pairs), (near_levels, near_share, near_pairs)] {
        levels
            .iter()
            .filter(|_| all > 0.0)
            .for_each(|&level| shares[level as usize] = share * pairs[level as usize] / all);
    }
    shares[BY_CHANCE] = 1.0 - alike_share - near_share;
    shares
}
