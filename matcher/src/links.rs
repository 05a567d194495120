//! A rule's links with their strengths, held in memory where they must be ranked against each
//! other.

use std::cmp::Reverse;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use idemlink_blocking::{Plan, Search, Strength, classes_by_register};
use idemlink_records::{Cells, Lists, RecordIx, Registers};
use idemlink_rules::Condition;
use rayon::prelude::*;

use crate::Excess;
use crate::plain_rule::PlainRule;

/// Links each record of one class with each record of another. If the two classes are the same, it
/// links every two of its records.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Edge {
    pub strength: Strength,
    /// Whether one of the classes is of a register's rows.
    pub leads_to_register: bool,
    pub classes: [u32; 2],
}

impl Edge {
    /// Edges are made in this order, and those that are equal in it are judged together. A record's
    /// own link to a register comes first, so that no neighbour draws it to another row.
    pub fn precedence(&self) -> Reverse<(Strength, bool)> {
        Reverse((self.strength, self.leads_to_register))
    }
}

/// One rule's links, as a graph over classes of records.
#[derive(Debug, Default)]
pub(crate) struct Links {
    /// Classes of records that are alike to the rule, and have the same label in the search's
    /// scope.
    classes: Lists<RecordIx>,
    /// Sorted with the strongest first.
    pub edges: Vec<Edge>,
}

impl Links {
    /// Finds the links that meet `condition` and `block`, without those that a model proposes.
    pub fn find(
        search: Search,
        condition: &Condition,
        block: Option<&Condition>,
        max_links: u64,
    ) -> Result<Self, Excess> {
        let Some(rule) = PlainRule::new(condition, block, search.values) else {
            return Ok(Self::default());
        };
        let mut columns = Vec::from_iter(search.scope);
        columns.extend(rule.cells());
        let classes = classes_in_record_order(search, &columns);
        let representatives: Vec<RecordIx> = classes.iter().map(|class| class[0]).collect();

        let among_representatives = Search {
            records: &representatives,
            ..search
        };
        let mut pairs = list_pairs(among_representatives, &rule.plan, max_links)?;
        // That search cannot find the links within a class.
        for class in classes.iter() {
            let [a, b, ..] = *class else { continue };
            if !search.registers.is_own_pair(a, b) && rule.holds(a, b) {
                pairs.push([a, a]);
            }
        }

        let mut edges: Vec<Edge> = pairs
            .into_par_iter()
            .map(|[a, b]| Edge {
                strength: rule.strength(a, b),
                leads_to_register: search.registers.has(a) || search.registers.has(b),
                classes: [a, b]
                    .map(|record| representatives.partition_point(|&other| other < record) as u32),
            })
            .collect();
        edges.par_sort_unstable_by_key(|edge| (edge.precedence(), edge.classes));
        Ok(Self { classes, edges })
    }

    /// Links, all of one strength, between every two records within each of these groups.
    pub fn within<'a>(groups: impl Iterator<Item = &'a [RecordIx]>) -> Self {
        let classes: Lists<RecordIx> = groups.map(|group| group.iter().copied()).collect();
        let edges = (0..classes.len() as u32)
            .map(|class| Edge {
                strength: Strength::default(),
                leads_to_register: false,
                classes: [class; 2],
            })
            .collect();
        Self { classes, edges }
    }

    /// The sorted records of a class.
    pub fn class(&self, class: u32) -> &[RecordIx] {
        self.classes.get(class as usize)
    }
}

/// The classes of a search's records that are equal in these columns, sorted by their first records.
pub(crate) fn classes_in_record_order(search: Search, columns: &[&Cells]) -> Lists<RecordIx> {
    in_record_order(&classes_by_register(
        search.records,
        columns,
        search.registers,
    ))
}

/// Sorts classes by their first records.
pub(crate) fn in_record_order(classes: &Lists<RecordIx>) -> Lists<RecordIx> {
    let mut ordered: Vec<&[RecordIx]> = classes.iter().collect();
    ordered.par_sort_unstable_by_key(|class| class[0]);
    ordered
        .into_iter()
        .map(|class| class.iter().copied())
        .collect()
}

/// Lists the distinct pairs that a search finds, sorted. It fails if the search reports more than
/// `max_links`, counting repeats.
pub(crate) fn list_pairs(
    search: Search,
    plan: &Plan,
    max_links: u64,
) -> Result<Vec<[RecordIx; 2]>, Excess> {
    let list = PairList {
        registers: search.registers,
        pairs: Mutex::default(),
        reported: AtomicU64::new(0),
        limit: max_links,
    };
    search.run(plan, |link| {
        link.for_each_group(|left, right| list.add(left, right))
    })?;
    let reported = list.reported.into_inner();
    if reported > max_links {
        return Err(Excess::Links(reported));
    }
    let mut pairs = list
        .pairs
        .into_inner()
        .expect("no holder of the lock panics");
    pairs.par_sort_unstable();
    pairs.dedup();
    Ok(pairs)
}

/// Collects pairs from many threads. Past its limit, it only counts them.
struct PairList<'a> {
    registers: &'a Registers,
    pairs: Mutex<Vec<[RecordIx; 2]>>,
    reported: AtomicU64,
    limit: u64,
}

impl PairList<'_> {
    /// Adds the pairs between `left` and `right`, or within `left` if there is no `right`.
    fn add(&self, left: &[RecordIx], right: Option<&[RecordIx]>) {
        let count = match right {
            Some(right) => left.len() * right.len(),
            None => self.registers.count_pairs(left),
        } as u64;
        if self.reported.fetch_add(count, Relaxed) + count > self.limit {
            return;
        }
        let mut pairs = self.pairs.lock().expect("no holder of the lock panics");
        let Some(right) = right else {
            return pairs.extend(self.registers.pairs(left));
        };
        for &a in left {
            pairs.extend(right.iter().map(|&b| [a.min(b), a.max(b)]));
        }
    }
}
