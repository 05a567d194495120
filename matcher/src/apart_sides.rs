//! "Apart" decisions as sides that records are on, so that two clusters can be checked against each
//! other without listing their pairs.
//!
//! Sets of records that are apart from just the same other sets form a *camp*. Each pair of opposed
//! camps has a number `n`, and their records are on sides `2n` and `2n + 1`. All the records of a
//! camp thus have the same sides, and are alike to the constraints.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use idemlink_records::RecordIx;

use crate::decisions::Apart;

/// The side whose records must stay apart from those of this one.
pub(crate) fn opposite(side: u32) -> u32 {
    side ^ 1
}

/// By record, its sorted sides. A record that no "apart" concerns has no entry.
pub(crate) type ApartSides = HashMap<RecordIx, Vec<u32>>;

/// The sides that some "apart" decisions between these sets make.
pub(crate) fn apart_sides(sets: &[Vec<RecordIx>], aparts: &[Apart]) -> ApartSides {
    let mut opponents: BTreeMap<usize, BTreeSet<usize>> = BTreeMap::new();
    for &Apart { sets: [a, b], .. } in aparts {
        opponents.entry(a).or_default().insert(b);
        opponents.entry(b).or_default().insert(a);
    }

    // A camp is known by its first set.
    let mut camp_by_opponents: HashMap<&BTreeSet<usize>, usize> = HashMap::default();
    let mut camp_of: HashMap<usize, usize> = HashMap::default();
    for (&set, opponents) in &opponents {
        camp_of.insert(set, *camp_by_opponents.entry(opponents).or_insert(set));
    }

    let mut pair_numbers: HashMap<[usize; 2], u32> = HashMap::default();
    let mut sides_by_record = HashMap::default();
    for (set, opponents) in &opponents {
        let camp = camp_of[set];
        let mut sides = BTreeSet::new();
        for opponent in opponents {
            let other_camp = camp_of[opponent];
            let pair = [camp.min(other_camp), camp.max(other_camp)];
            let next_number = pair_numbers.len() as u32;
            let number = *pair_numbers.entry(pair).or_insert(next_number);
            sides.insert(2 * number + u32::from(camp > other_camp));
        }
        for &record in &sets[*set] {
            sides_by_record.insert(record, sides.iter().copied().collect());
        }
    }
    sides_by_record
}
