//! Work on a column runs once per distinct value.

use rayon::prelude::*;

use crate::{Cells, Column, Interner, Texts, ValueIx};

const VALUES_PER_TASK: usize = 8192;

/// The texts that each value of a dictionary gave: none, one or several.
#[derive(Debug, Default)]
pub struct Derived {
    parts: Vec<(Texts, Vec<usize>)>,
}

impl Derived {
    /// Calls `derive` on every value, on all cores. Each task has a `T` of its own, and those come back in order.
    pub fn new<T: Default + Send>(
        values: &Texts,
        derive: impl Fn(&mut T, ValueIx, &mut dyn FnMut(&str)) + Sync,
    ) -> (Self, Vec<T>) {
        let task = |task: usize| {
            let (mut texts, mut ends, mut own) = (Texts::default(), Vec::new(), T::default());
            for value in task * VALUES_PER_TASK..values.len().min((task + 1) * VALUES_PER_TASK) {
                derive(&mut own, ValueIx::new(value), &mut |text| texts.push(text));
                ends.push(texts.len());
            }
            ((texts, ends), own)
        };
        let (parts, own) = (0..values.len().div_ceil(VALUES_PER_TASK)).into_par_iter().map(task).unzip();
        (Self { parts }, own)
    }

    /// For each of the original values, its texts as values of `dictionary`.
    pub fn intern(self, dictionary: &mut Interner) -> Cells {
        let (mut becomes, mut cell) = (Cells::default(), Vec::new());
        for (texts, ends) in self.parts {
            let mut start = 0;
            for end in ends {
                cell.extend((start..end).map(|at| ValueIx(dictionary.intern(texts.get(at)))));
                becomes.push_set(&mut cell);
                start = end;
            }
        }
        becomes
    }
}

impl Column {
    /// The column in which each value is replaced by the texts that `derive` gives for it.
    pub fn derive(&self, derive: impl Fn(&str, &mut dyn FnMut(&str)) + Sync) -> Column {
        let (derived, _) = Derived::new(&self.values, |(), value, emit| derive(self.text(value), emit));
        let (mut dictionary, mut cells) = (Interner::default(), Cells::default());
        cells.extend_mapped(&self.cells, &derived.intern(&mut dictionary));
        Column { values: dictionary.into_texts(), cells }
    }
}
