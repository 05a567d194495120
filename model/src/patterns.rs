//! A sample of pairs, with those that are alike to the model counted together.

use foldhash::HashMap;
use idemlink_records::Lists;
use idemlink_rules::Level;

use crate::chance::Surprises;
use crate::sample::Sample;

/// Surprises are told apart to half a doubling.
const STEPS_PER_DOUBLING: f64 = 2.0;

/// What a pair can show in one field.
pub(crate) struct Outcome {
    pub field: usize,
    pub level: Level,
    pub surprise: f64,
}

pub(crate) struct Pattern {
    pub pairing: usize,
    /// How many pairs of the table it stands for.
    pub pairs: f64,
    /// How many pairs of the sample have it.
    pub draws: f64,
    /// What decisions on pairs with the same levels multiply its odds by.
    pub decided: f64,
}

#[derive(Default)]
pub(crate) struct Patterns {
    pub outcomes: Vec<Outcome>,
    patterns: Vec<Pattern>,
    /// Per pattern, positions in `outcomes`.
    seen: Lists<u32>,
    /// Per pairing of sources, how many pairs the table has.
    pub pairs: Vec<f64>,
    /// The pattern of each pair of the sample.
    pub of_pair: Vec<usize>,
}

impl Patterns {
    pub fn new(sample: &Sample, surprises: &[Surprises], pairings: usize) -> Self {
        let levels =
            |pair: usize| sample.grades(pair).iter().map(|grade| grade.map(|grade| grade.level)).collect::<Vec<_>>();
        let mut verdicts: HashMap<_, [f64; 2]> = HashMap::default();
        for (at, pair) in sample.pairs.iter().enumerate() {
            if let Some(is_same) = pair.is_same {
                verdicts.entry(levels(at)).or_insert([1.0; 2])[usize::from(is_same)] += 1.0;
            }
        }

        let mut all = Self { pairs: vec![0.0; pairings], ..Self::default() };
        let (mut outcomes, mut patterns) = (HashMap::default(), HashMap::default());
        for (at, pair) in sample.pairs.iter().enumerate() {
            let mut seen = Vec::with_capacity(surprises.len());
            for (field, grade) in sample.grades(at).iter().enumerate() {
                let Some(grade) = *grade else { continue };
                let surprise = surprises[field].of(grade);
                let step = (surprise > 0.0).then(|| (libm::log2(surprise) * STEPS_PER_DOUBLING).round() as i32);
                seen.push(*outcomes.entry((field, grade.level, step)).or_insert_with(|| {
                    let surprise = step.map_or(0.0, |step| libm::exp2(f64::from(step) / STEPS_PER_DOUBLING));
                    all.outcomes.push(Outcome { field, level: grade.level, surprise });
                    all.outcomes.len() as u32 - 1
                }));
            }
            let pattern = *patterns.entry((pair.pairing, seen)).or_insert_with_key(|(pairing, seen)| {
                let decided = verdicts.get(&levels(at)).map_or(1.0, |[apart, same]| (same * same) / (apart * apart));
                all.patterns.push(Pattern { pairing: *pairing, pairs: 0.0, draws: 0.0, decided });
                all.seen.push(seen.iter().copied());
                all.patterns.len() - 1
            });
            all.patterns[pattern].pairs += pair.weight;
            all.patterns[pattern].draws += 1.0;
            all.pairs[pair.pairing] += pair.weight;
            all.of_pair.push(pattern);
        }
        all
    }

    pub fn len(&self) -> usize {
        self.patterns.len()
    }

    /// With its positions in `outcomes`.
    #[inline]
    pub fn get(&self, at: usize) -> (&Pattern, &[u32]) {
        (&self.patterns[at], self.seen.get(at))
    }
}
