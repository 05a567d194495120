//! `at_least` of many `same` tests, whose choices are too many for a pass each.
//!
//! Choices that start alike share their work, and the most telling keys come first, so few records get far.

use idemlink_records::{Cells, Lists, RecordIx};
use idemlink_rules::{Test, Value};

use crate::formula::Formula;
use crate::groups::refine;

/// The pairs of a smaller group are tested sooner than it is parted further.
const SMALLEST_PARTED: usize = 5;

/// A pair must pass `least` of these tests, each given by its values.
pub(crate) struct Quorum<'r> {
    pub least: usize,
    pub tests: Vec<&'r [Value]>,
}

impl<'r> Quorum<'r> {
    /// What a formula needs of its `same` tests, if its other parts all held. One test alone would narrow too little.
    pub fn of(formula: &Formula<&'r Test>) -> Option<Self> {
        let Formula::AtLeast(least, parts) = formula else { return None };
        let values = |part: &Formula<&'r Test>| match *part {
            Formula::Literal(Test::Same(values), true) => Some(&values[..]),
            _ => None,
        };
        let tests: Vec<_> = parts.iter().filter_map(values).collect();
        let least = (least + tests.len()).checked_sub(parts.len()).filter(|&least| least > 1)?;
        Some(Self { least, tests })
    }
}

/// Visits groups that hold every pair of these that passes `least` of the tests. It is told whether all their pairs do.
pub(crate) fn narrow(
    groups: &Lists<RecordIx>,
    tests: &[Vec<&Cells>],
    least: usize,
    visit: &mut impl FnMut(&Lists<RecordIx>, bool),
) {
    if least == 0 {
        return visit(groups, true);
    }
    let (mut small, mut large) = (Lists::default(), Lists::default());
    for group in groups.iter() {
        if group.len() < SMALLEST_PARTED { &mut small } else { &mut large }.push(group.iter().copied());
    }
    visit(&small, false);
    for first in (0..=tests.len() - least).filter(|_| !large.is_empty()) {
        let parts = tests[first][1..].iter().fold(refine(&large, tests[first][0]), |parts, key| refine(&parts, key));
        narrow(&parts, &tests[first + 1..], least - 1, visit);
    }
}
