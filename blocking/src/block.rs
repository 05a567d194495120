//! Compares the records within one block.

use std::sync::atomic::{AtomicBool, Ordering};

use idemlink_fields::Point;
use idemlink_records::{Cells, Lists, RecordIx, Registers};
use rayon::prelude::*;

use crate::check::{Check, Comparator};
use crate::classes::sort_into_classes;
use crate::formula::Formula;
use crate::link::LinkSink;
use crate::pass::Pass;
use crate::point_tree::{self, Entry};
use crate::signature_index::SignatureIndex;
use crate::signatures::index_name;
use crate::{Link, Predicate, Side};

/// Records that share their blocking keys, in classes that the pass's filter cannot tell apart.
#[derive(Default)]
pub(crate) struct Block {
    classes: Lists<RecordIx>,
    /// The classes of registers come first. For each register, this is where its classes end.
    register_ends: Vec<usize>,
    /// For each class, whether it has been a side of a link yet.
    is_linked: Vec<AtomicBool>,
}

/// How the pairs of a large block are to be found.
pub(crate) struct BlockStrategy<'a> {
    /// Without an index, every pair of classes is compared.
    index: Option<SignatureIndex<'a>>,
    /// An upper bound on the comparisons that this takes.
    pub comparisons: u64,
}

/// A filter that is one `km_apart` test and nothing else.
pub(crate) struct DistanceFilter<'v> {
    cells: &'v Cells,
    points: &'v [Option<Point>],
    squared_chord: f64,
}

impl<'v> DistanceFilter<'v> {
    /// `filter` is a pass's own, which asks for all of its operands.
    pub fn of(filter: &Predicate<'v>) -> Option<Self> {
        let Formula::AtLeast(_, operands) = &filter.formula else {
            return None;
        };
        let [Formula::Literal(Check::Near(column, comparator), true)] = &operands[..] else {
            return None;
        };
        let &Comparator::KmApart(reach, points) = comparator else {
            return None;
        };
        Some(Self {
            cells: &column.cells,
            points,
            squared_chord: reach.squared_chord,
        })
    }
}

impl Block {
    /// Replaces the block's records, and reuses its memory. `columns` are what the filter reads.
    pub fn fill(&mut self, records: &[RecordIx], columns: &[&Cells], registers: &Registers) {
        sort_into_classes(records, columns, registers, &mut self.classes);
        self.register_ends.clear();
        let of_classes = self
            .classes
            .iter()
            .map_while(|class| registers.of(class[0]));
        let mut last_register = None;
        for (class, register) in of_classes.enumerate() {
            if last_register.replace(register) == Some(register) {
                self.register_ends.pop();
            }
            self.register_ends.push(class + 1);
        }
        self.is_linked.clear();
        self.is_linked
            .resize_with(self.classes.len(), AtomicBool::default);
    }

    pub fn class_count(&self) -> usize {
        self.classes.len()
    }

    pub fn class_pairs(&self) -> u64 {
        let count = self.classes.len();
        let mut pairs = count * (count - 1) / 2;
        let mut start = 0;
        for &end in &self.register_ends {
            pairs -= (end - start) * (end - start - 1) / 2;
            start = end;
        }
        pairs as u64
    }

    pub fn has_register_rows(&self) -> bool {
        !self.register_ends.is_empty()
    }

    /// Where the classes of a class's register end, if it is of one.
    fn register_end(&self, class: usize) -> Option<usize> {
        self.register_ends.iter().copied().find(|&end| class < end)
    }

    /// A class is compared with this one and all later ones.
    fn first_partner(&self, class: usize) -> usize {
        self.register_end(class).unwrap_or(class + 1)
    }

    /// Chooses the index that leaves the fewest pairs, if any does better than comparing them all.
    /// `filter` is the pass's own.
    pub fn best_strategy<'a>(&self, pass: &Pass, filter: &'a Predicate<'a>) -> BlockStrategy<'a> {
        let mut best = BlockStrategy {
            index: None,
            comparisons: self.class_pairs(),
        };
        let Formula::AtLeast(_, checks) = &filter.formula else {
            return best;
        };
        for (test, check) in pass.filters.iter().zip(checks) {
            if let Formula::Literal(test, must_hold) = test
                && let Formula::Literal(check, _) = check
                && index_name(test, *must_hold).is_some()
            {
                let representatives = self.classes.iter().map(|class| class[0]).collect();
                let index = SignatureIndex::new(check, representatives, self.first_partner(0));
                let comparisons = index.pair_bound(|class| self.first_partner(class));
                if comparisons < best.comparisons {
                    best = BlockStrategy {
                        index: Some(index),
                        comparisons,
                    };
                }
            }
        }
        best
    }

    /// Compares every pair of classes, on this thread.
    pub fn compare_all(&self, filter: &Predicate, found: &LinkSink) {
        let count = self.classes.len();
        for class in 0..count {
            self.compare(class, self.first_partner(class)..count, filter, found);
        }
    }

    /// Compares the pairs that the strategy leaves, on all cores.
    pub fn compare_by(&self, strategy: &BlockStrategy, filter: &Predicate, found: &LinkSink) {
        let count = self.classes.len();
        (0..count)
            .into_par_iter()
            .for_each(|class| match &strategy.index {
                Some(index) => {
                    let candidates = index
                        .candidates(class, self.first_partner(class))
                        .into_iter();
                    self.compare(class, candidates.map(|other| other as usize), filter, found);
                }
                None => self.compare(class, self.first_partner(class)..count, filter, found),
            });
    }

    /// Reports enough links to connect the records as all their near pairs would.
    pub fn connect_points(&self, filter: &DistanceFilter, found: &LinkSink) {
        let mut entries = Vec::with_capacity(self.classes.len());
        for (records, class) in self.classes.iter().zip(0..) {
            let values = filter.cells.of(records[0]).iter();
            let points = values.filter_map(|&value| filter.points[value]);
            entries.extend(points.map(|point| (point, class)));
        }
        point_tree::connect(entries, filter.squared_chord, &|clique| {
            self.report_clique(clique, found);
        });
    }

    fn report_clique(&self, clique: &[Entry], found: &LinkSink) {
        let classes = clique
            .iter()
            .map(|&(_, class)| self.classes.get(class as usize));
        let mut records: Vec<RecordIx> = classes.flatten().copied().collect();
        // A record with several points may be there twice.
        records.sort_unstable();
        records.dedup();
        if records.len() > 1 {
            found(Link::Group(&records));
        }
    }

    /// Compares one class with itself and with some others.
    fn compare(
        &self,
        class: usize,
        others: impl Iterator<Item = usize>,
        filter: &Predicate,
        found: &LinkSink,
    ) {
        let records = self.classes.get(class);
        let has_pairs = records.len() > 1 && self.register_end(class).is_none();
        if has_pairs && filter.holds(records[0], records[1]) {
            found(Link::Group(records));
        }
        for other in others {
            if filter.holds(records[0], self.classes.get(other)[0]) {
                found(Link::Across([self.as_side(class), self.as_side(other)]));
            }
        }
    }

    fn as_side(&self, class: usize) -> Side<'_> {
        Side {
            records: self.classes.get(class),
            is_new: !self.is_linked[class].swap(true, Ordering::Relaxed),
        }
    }
}
