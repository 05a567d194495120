//! The decisions that bear on each component, and which of them must have a say in rebuilding it.
//!
//! An "apart" on records that were apart already only confirms the clusters. As a constraint it would
//! still make ties, and so move other records. It therefore binds only where a rebuild without it puts
//! its records together.

use foldhash::HashMap;
use idemlink_records::{ClusterIx, Clusters, RecordIx};

use crate::decisions::{Apart, DecidedSets};
use crate::rebuild::Component;

/// For so many rebuilds of a component, only the earliest broken decision comes to bind. So a later one
/// that the result meets changes nothing. Then the count doubles, to bound the work.
const SINGLE_STEPS: u32 = 8;

/// The decisions whose records are all in one component.
#[derive(Clone, Default)]
pub(crate) struct ComponentDecisions {
    /// The "apart" decisions that a rebuild must heed.
    pub binding: Vec<Apart>,
    /// The others, the earliest first, each with a record of either set.
    confirming: Vec<(Apart, [RecordIx; 2])>,
    /// Each companion of a "same", after a record of that decision's set.
    pub companions: Vec<[RecordIx; 2]>,
    rebuilds: u32,
}

impl ComponentDecisions {
    /// Sorts the decisions into the components. One between two components has no say in either.
    pub fn by_component(decided: &DecidedSets, components: &Clusters) -> HashMap<ClusterIx, Self> {
        // A set lies in several components only if its records' parents have parted.
        let parts_of_sets = Vec::from_iter(decided.sets.iter().map(|set| {
            let placed = set
                .iter()
                .filter_map(|&record| Some((components.of(record)?, record)));
            let mut parts = Vec::from_iter(placed);
            parts.sort_unstable();
            parts.dedup_by_key(|(component, _)| *component);
            parts
        }));
        let record_in = |set: usize, component| {
            let mut parts = parts_of_sets[set].iter();
            parts.find_map(|&(other, record)| (other == component).then_some(record))
        };

        let mut by_component: HashMap<ClusterIx, Self> = HashMap::default();
        for &apart in &decided.aparts {
            for &(component, a) in &parts_of_sets[apart.sets[0]] {
                let Some(b) = record_in(apart.sets[1], component) else {
                    continue;
                };
                let decisions = by_component.entry(component).or_default();
                if apart.were_apart {
                    decisions.confirming.push((apart, [a, b]));
                } else {
                    decisions.binding.push(apart);
                }
            }
        }
        for &(set, companion) in &decided.companions {
            if let Some(component) = components.of(companion)
                && let Some(record) = record_in(set, component)
            {
                let decisions = by_component.entry(component).or_default();
                decisions.companions.push([record, companion]);
            }
        }
        by_component
    }

    /// Makes some of the decisions that a rebuild has broken binding. Returns whether there were any.
    pub fn bind_broken(&mut self, rebuilt: &Component) -> bool {
        let count = 2_usize.saturating_pow(self.rebuilds.saturating_sub(SINGLE_STEPS));
        self.rebuilds += 1;
        let bound_before = self.binding.len();
        let broken = self
            .confirming
            .extract_if(.., |&mut (_, records)| rebuilt.are_together(records));
        self.binding
            .extend(broken.take(count).map(|(apart, _)| apart));
        self.binding.len() > bound_before
    }
}
