//! What a register does to the odds of pairs and of clusters.
//!
//! A record matches at most one row of a register, so the rows that it fits are
//! [rivals](crate::rivals). Any number of records may match one row, so that row alone can vouch
//! for a newcomer to its cluster, however little the newcomer is like the others there.

use idemlink_blocking::ScoredPair;
use idemlink_records::{RecordIx, Registers};

use crate::ModelInput;
use crate::rivals::Rivalry;
use crate::sampling::evenly_spaced;
use crate::scorer::Scorer;

/// The rivals of so many records of a cluster are looked up.
const MOST_REPRESENTATIVES: usize = 12;

/// Lowers the odds of a mixture's candidates by those of their rivals in a register.
pub(crate) fn weigh_rivals(input: &ModelInput, candidates: &mut [ScoredPair]) {
    if input.registers.is_empty() {
        return;
    }
    let sources: Vec<usize> = RecordIx::all(input.table.len())
        .map(|record| input.table.source_of(record))
        .collect();
    let rivalry = Rivalry {
        sources: &sources,
        is_duplicate_free: &input.register_flags(),
        registers: &input.registers,
    };
    rivalry.apply(candidates);
}

/// A mixture with a run's candidates, whose odds their rivals have lowered.
pub(crate) struct RivalledMixture<'a> {
    pub scorer: &'a Scorer,
    pub registers: &'a Registers,
    pub candidates: &'a [ScoredPair],
}

impl RivalledMixture<'_> {
    /// The odds that two clusters are one thing. Rivals lower them as they do those of the clearest
    /// pair between a register's row in one cluster and a record of the other.
    pub fn odds(&self, a: &[RecordIx], b: &[RecordIx]) -> f64 {
        if self.registers.is_empty() {
            return self.scorer.odds_of_clusters(a, b);
        }
        if let ([a], [b]) = (a, b) {
            let with_rivals = self.candidate_odds(*a, *b);
            return with_rivals.unwrap_or_else(|| self.scorer.odds(*a, *b));
        }
        let shares = self.shares_left(a, b).chain(self.shares_left(b, a));
        self.scorer.odds_of_clusters(a, b) * shares.reduce(f64::max).unwrap_or(1.0)
    }

    fn candidate_odds(&self, a: RecordIx, b: RecordIx) -> Option<f64> {
        let records = [a.min(b), a.max(b)];
        let found = self
            .candidates
            .binary_search_by_key(&records, |pair| pair.records);
        Some(self.candidates[found.ok()?].odds)
    }

    /// The share of its odds that rivals leave each candidate pair of a register's row in `cluster`
    /// and one of the `others`.
    fn shares_left<'s>(
        &'s self,
        cluster: &'s [RecordIx],
        others: &'s [RecordIx],
    ) -> impl Iterator<Item = f64> + 's {
        register_rows(self.registers, cluster).flat_map(move |row| {
            evenly_spaced(others, MOST_REPRESENTATIVES).filter_map(move |other| {
                Some(self.candidate_odds(row, other)? / self.scorer.odds(row, other))
            })
        })
    }
}

/// The odds that two sorted clusters are one thing. Where only one has rows of registers, they are
/// never below those of these rows alone. `odds_of` gives the odds of any two clusters.
pub(crate) fn odds_vouched_by_rows(
    registers: &Registers,
    [a, b]: [&[RecordIx]; 2],
    odds_of: impl Fn(&[RecordIx], &[RecordIx]) -> f64,
) -> f64 {
    let of_wholes = odds_of(a, b);
    if registers.is_empty() || a.len() + b.len() == 2 {
        return of_wholes;
    }
    let rows_of_a = Vec::from_iter(register_rows(registers, a));
    let rows_of_b = Vec::from_iter(register_rows(registers, b));
    match (rows_of_a.is_empty(), rows_of_b.is_empty()) {
        (false, true) => of_wholes.max(odds_of(&rows_of_a, b)),
        (true, false) => of_wholes.max(odds_of(a, &rows_of_b)),
        (true, true) | (false, false) => of_wholes,
    }
}

fn register_rows<'a>(
    registers: &'a Registers,
    cluster: &'a [RecordIx],
) -> impl Iterator<Item = RecordIx> + 'a {
    let of_registers = registers
        .segments(cluster)
        .filter(|segment| segment.is_register);
    of_registers.flat_map(|segment| cluster[segment.positions].iter().copied())
}
