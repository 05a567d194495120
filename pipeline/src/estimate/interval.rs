//! Intervals for a stratified sample of pairs that are each true or false.
//!
//! They are score intervals, which is Wilson's method carried over to many strata. A value is inside
//! if the sample is within 1.96 standard errors of it, where the standard error is that of the
//! likeliest shares *that give this value*, and not that of the observed shares. So a stratum that
//! shows no error still has a variance, and yet many such strata do not each add an error of their
//! own, as they would under a prior for each.
//!
//! Only arithmetic and square roots are used, so every machine gets the same bits.

/// The square of the normal distribution's 97.5th percentile.
const Z_SQUARED: f64 = 3.841_458_820_694_124;
/// Up to this many labels against the rest of their stratum are too few for a normal approximation.
const FEW_LABELS: f64 = 3.0;
/// Each bisection takes this many steps.
const STEPS: usize = 40;
/// The range in which a Lagrange multiplier is sought.
const MULTIPLIERS: [f64; 2] = [1e-20, 1e20];

/// What is known of the share of true pairs in one stratum.
#[derive(Debug, Clone, Copy)]
pub(super) enum Share {
    /// The share is this.
    Exact(f64),
    /// There is no label, and this is only a guess.
    Unknown(f64),
    /// Some of the pairs were drawn at random and labelled.
    Sampled {
        labels: f64,
        matches: f64,
        /// How many independent draws the labels are worth, which is more in a small stratum.
        worth: f64,
    },
}

impl Share {
    /// Of a stratum's `size` pairs, `labels` were labelled, and `matches` of those are true pairs.
    pub fn new(size: f64, labels: usize, matches: usize, guess: f64) -> Self {
        let labels = labels as f64;
        let matches = matches as f64;
        if labels == 0.0 {
            Self::Unknown(guess)
        } else if labels >= size {
            Self::Exact(matches / labels)
        } else {
            Self::Sampled {
                labels,
                matches,
                worth: labels * (size - 1.0) / (size - labels),
            }
        }
    }

    pub fn estimate(self) -> f64 {
        match self {
            Self::Exact(share) | Self::Unknown(share) => share,
            Self::Sampled {
                labels, matches, ..
            } => matches / labels,
        }
    }
}

/// A stratum's share, and what it is multiplied by in a sum.
pub(super) type Term = (f64, Share);

/// The interval of a sum of terms.
pub(super) fn of_sum(terms: &[Term]) -> [f64; 2] {
    let negated = terms.iter().map(|&(factor, share)| (-factor, share));
    [-upper_bound(negated), upper_bound(terms.iter().copied())]
}

/// The interval of `part / (part + rest)`, by Fieller's method: a ratio `r` is inside if the interval
/// of `(1 - r) × part - r × rest` holds zero.
pub(super) fn of_ratio(part: &[Term], rest: &[Term]) -> [f64; 2] {
    [1.0 - greatest_ratio(rest, part), greatest_ratio(part, rest)]
}

fn greatest_ratio(part: &[Term], rest: &[Term]) -> f64 {
    let mut inside = 0.0;
    let mut outside = 1.0;
    for _ in 0..STEPS {
        let ratio = f64::midpoint(inside, outside);
        let gains = part
            .iter()
            .map(|&(size, share)| ((1.0 - ratio) * size, share));
        let losses = rest.iter().map(|&(size, share)| (-ratio * size, share));
        if upper_bound(gains.chain(losses)) > 0.0 {
            inside = ratio;
        } else {
            outside = ratio;
        }
    }
    inside
}

/// A sampled term, turned so that its factor is positive.
struct Rising {
    factor: f64,
    share: f64,
    labels: f64,
    worth: f64,
}

impl Rising {
    /// Whether a few labels alone keep the share from 1.
    fn hangs_on_few_labels(&self) -> bool {
        let against = ((1.0 - self.share) * self.labels).round();
        (1.0..=FEW_LABELS).contains(&against) && self.share > 0.5
    }

    /// How far the share rises where the likelihood is greatest under this Lagrange multiplier. The
    /// new share `p` solves `p - share = pull × p × (1 - p)`.
    fn rise(&self, multiplier: f64) -> f64 {
        let pull = multiplier * self.factor / self.worth;
        let slack = 1.0 - pull;
        let root = (slack * slack + 4.0 * pull * self.share).sqrt();
        // The two forms are equal, and each loses its digits where the other is used.
        let share = if slack > 0.0 {
            2.0 * self.share / (root + slack)
        } else {
            (root - slack) / (2.0 * pull)
        };
        self.factor * (share - self.share).max(0.0)
    }
}

/// The upper end of a sum's interval. A stratum with no label counts as the most that it could be.
fn upper_bound(terms: impl Iterator<Item = Term>) -> f64 {
    let mut sum = 0.0;
    let mut sampled = Vec::new();
    for (factor, share) in terms {
        match share {
            Share::Exact(share) => sum += factor * share,
            Share::Unknown(_) => sum += factor.max(0.0),
            Share::Sampled { labels, worth, .. } => {
                let share = share.estimate();
                sum += factor * share;
                sampled.push(Rising {
                    factor: factor.abs(),
                    share: if factor < 0.0 { 1.0 - share } else { share },
                    labels,
                    worth,
                });
            }
        }
    }
    sum + correct_for_continuity(&mut sampled) + greatest_rise(&sampled)
}

/// Wilson's interval trusts a lone error too much, and then misses one time in six. So the weightiest
/// such label counts half. Returns what that adds to the sum.
fn correct_for_continuity(sampled: &mut [Rising]) -> f64 {
    let weightiest = sampled
        .iter_mut()
        .filter(|term| term.hangs_on_few_labels())
        .max_by(|x, y| (x.factor / x.worth).total_cmp(&(y.factor / y.worth)));
    let Some(term) = weightiest else {
        return 0.0;
    };
    let step = 0.5 / term.worth;
    term.share += step;
    term.factor * step
}

/// How far the sum can rise before the score test rejects it. The test's statistic is the multiplier
/// times the rise.
fn greatest_rise(sampled: &[Rising]) -> f64 {
    let rise = |multiplier| -> f64 { sampled.iter().map(|term| term.rise(multiplier)).sum() };
    let [mut accepted, mut rejected] = MULTIPLIERS;
    for _ in 0..STEPS {
        let multiplier = (accepted * rejected).sqrt();
        if multiplier * rise(multiplier) <= Z_SQUARED {
            accepted = multiplier;
        } else {
            rejected = multiplier;
        }
    }
    rise(accepted)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn interval(size: f64, labels: usize, matches: usize) -> [f64; 2] {
        let bounds = of_sum(&[(1.0, Share::new(size, labels, matches, 0.5))]);
        bounds.map(|bound| (bound * 1e3).round() / 1e3)
    }

    #[test]
    fn one_stratum_gets_wilsons_interval() {
        assert_eq!(interval(1e12, 100, 50), [0.404, 0.596]);
        assert_eq!(interval(1e12, 100, 100), [0.963, 1.0]);
        assert_eq!(interval(1e12, 20, 0), [0.0, 0.161]);
    }

    #[test]
    fn all_labels_leave_no_doubt_and_none_leave_all() {
        assert_eq!(interval(40.0, 40, 30), [0.75, 0.75]);
        assert_eq!(interval(40.0, 0, 0), [0.0, 1.0]);
    }

    #[test]
    fn many_faultless_strata_are_as_good_as_one() {
        let [low, _] = of_sum(&[(0.1, Share::new(1e12, 10, 10, 0.5)); 10]);
        assert_eq!((low * 1e3).round(), 963.0);
    }

    /// A stratum's size, its true share, and how many labels it gets.
    type Simulated = (f64, f64, usize);

    fn label(strata: &[Simulated], random: &mut fastrand::Rng) -> Vec<Term> {
        let mut terms = Vec::new();
        for &(size, share, labels) in strata {
            let matches = (0..labels).filter(|_| random.f64() < share).count();
            terms.push((size, Share::new(size, labels, matches, 0.5)));
        }
        terms
    }

    fn true_pairs(strata: &[Simulated]) -> f64 {
        strata.iter().map(|(size, share, _)| size * share).sum()
    }

    #[test]
    fn the_intervals_hold_the_truth_of_simulated_strata() {
        const AUDITS: usize = 200;
        let unlinked = [(1e4, 0.4, 30), (1e5, 0.01, 40), (2e5, 0.001, 30)];
        let designs: [&[Simulated]; 5] = [
            &[(1e4, 0.6, 30), (3e4, 0.9, 30), (1e5, 0.99, 40)],
            // Most of the errors hide where few labels go.
            &[(1e4, 0.8, 80), (1e6, 0.95, 20)],
            &[(1e5, 0.9983, 100)],
            &[(1e5, 0.97, 12); 8],
            &[(1e4, 0.5, 2), (1e5, 0.9, 3), (1e3, 0.7, 0)],
        ];
        let mut random = fastrand::Rng::with_seed(1);
        for linked in designs {
            let right = true_pairs(linked);
            let recall = right / (right + true_pairs(&unlinked));
            let mut held = [0; 2];
            for _ in 0..AUDITS {
                let found = label(linked, &mut random);
                let [low, high] = of_sum(&found);
                held[0] += usize::from((low..=high).contains(&right));
                let [low, high] = of_ratio(&found, &label(&unlinked, &mut random));
                held[1] += usize::from((low..=high).contains(&recall));
            }
            let is_honest = held.iter().all(|&count| count * 100 >= AUDITS * 92);
            assert!(is_honest, "{linked:?}: {held:?} of {AUDITS}");
        }
    }
}
