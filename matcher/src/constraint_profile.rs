//! All that the constraints need to know of a cluster.

use std::collections::BTreeSet;

use idemlink_records::RecordIx;

use crate::apart_sides::opposite;

/// A summary of a cluster. Whether two clusters may be joined depends on their profiles alone.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct ConstraintProfile {
    /// The sides of "apart" decisions that its records are on. See [`crate::apart_sides`].
    pub apart_sides: BTreeSet<u32>,
    /// The numbers of the registers that it has a row of.
    pub registers: BTreeSet<u32>,
    /// The sources or values that its records have taken under `one_per`.
    pub one_per_values: BTreeSet<u32>,
    /// A record to stand for each combination of the values that the `never` rules read.
    pub never_samples: BTreeSet<RecordIx>,
}

impl ConstraintProfile {
    /// Whether the cluster can conflict with no other.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Becomes the profile of the two clusters together.
    pub fn absorb(&mut self, other: Self) {
        merge(&mut self.apart_sides, other.apart_sides);
        merge(&mut self.registers, other.registers);
        merge(&mut self.one_per_values, other.one_per_values);
        merge(&mut self.never_samples, other.never_samples);
    }

    /// Whether an "apart" decision stands between the two clusters.
    pub fn is_apart_from(&self, other: &Self) -> bool {
        let (few, many) = if self.apart_sides.len() <= other.apart_sides.len() {
            (&self.apart_sides, &other.apart_sides)
        } else {
            (&other.apart_sides, &self.apart_sides)
        };
        few.iter().any(|&side| many.contains(&opposite(side)))
    }
}

/// Always moves the items of the smaller set, so that a growing cluster is not copied at each join.
fn merge<T: Ord>(target: &mut BTreeSet<T>, mut source: BTreeSet<T>) {
    if target.len() < source.len() {
        std::mem::swap(target, &mut source);
    }
    target.extend(source);
}
