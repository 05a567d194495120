//! A table in memory: each column's distinct values, and which of them each row has.

use idemlink_records::{Interner, Texts, trimmed};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

const CELLS_AT_ONCE: usize = 1_024;

/// A table that is ready to be profiled. A [`TableBuilder`] makes one.
pub struct Table {
    pub(crate) columns: Vec<Column>,
    pub(crate) rows: usize,
}

/// Collects the rows of a [`Table`].
pub struct TableBuilder {
    columns: Vec<ColumnBuilder>,
    rows: usize,
}

/// A dictionary-encoded column.
#[derive(Clone)]
pub(crate) struct Column {
    /// The name as it is in the file.
    pub name: String,
    /// The name in snake case. It is empty where a rule file cannot refer to the column.
    pub snake_name: String,
    /// The distinct values.
    texts: Texts,
    /// Each row's value, as an index into `texts`.
    cells: Vec<u32>,
    /// The values that are not blank, with their counts. The most common is first.
    ranked: Vec<(u32, usize)>,
}

#[derive(Default)]
struct ColumnBuilder {
    name: String,
    snake_name: String,
    values: Interner,
    cells: Vec<u32>,
    /// The last cells. They are interned together, which is several times faster.
    waiting: Texts,
}

impl TableBuilder {
    /// Starts a table, given each column's name as typed and in snake case. The second is empty
    /// where a rule file cannot refer to the column by its name.
    pub fn new(names: impl IntoIterator<Item = (String, String)>) -> Self {
        let columns = names.into_iter().map(|(name, snake_name)| ColumnBuilder {
            name,
            snake_name,
            ..ColumnBuilder::default()
        });
        Self {
            columns: columns.collect(),
            rows: 0,
        }
    }

    /// Adds a row. Cells that it lacks are blank.
    pub fn push<'a>(&mut self, row: impl IntoIterator<Item = &'a str>) {
        let mut cells = row.into_iter();
        for column in &mut self.columns {
            column.push(cells.next().unwrap_or_default());
        }
        self.rows += 1;
    }

    /// Counts each column's values, and returns the table.
    pub fn finish(self) -> Table {
        Table {
            columns: self
                .columns
                .into_par_iter()
                .map(ColumnBuilder::finish)
                .collect(),
            rows: self.rows,
        }
    }
}

impl ColumnBuilder {
    fn push(&mut self, cell: &str) {
        self.waiting.push(trimmed(cell));
        if self.waiting.len() == CELLS_AT_ONCE {
            self.intern_waiting();
        }
    }

    fn intern_waiting(&mut self) {
        self.values.intern_all(self.waiting.iter(), &mut self.cells);
        self.waiting = Texts::sized_like(&self.waiting);
    }

    fn finish(mut self) -> Column {
        self.intern_waiting();
        let texts = self.values.into_texts();
        let ranked = ranked(&texts, &self.cells);
        Column {
            name: self.name,
            snake_name: self.snake_name,
            texts,
            cells: self.cells,
            ranked,
        }
    }
}

/// The values that are not blank, with their counts, from the most common on. Ties go by hash, so
/// that the first values are a fair sample, and the same one in every file.
fn ranked(texts: &Texts, cells: &[u32]) -> Vec<(u32, usize)> {
    let mut counts = vec![0_u32; texts.len()];
    for &value in cells {
        counts[value as usize] += 1;
    }
    // A key holds the count, the hash and the value, as one number sorts much faster than a tuple.
    let mut keys = Vec::with_capacity(texts.len());
    let mut capitals = String::new();
    for (value, text) in texts
        .iter()
        .enumerate()
        .filter(|(_, text)| !text.is_empty())
    {
        text.clone_into(&mut capitals);
        capitals.make_ascii_uppercase();
        let hash = xxh3_64(capitals.as_bytes());
        keys.push(u128::from(!counts[value]) << 96 | u128::from(hash) << 32 | value as u128);
    }
    keys.sort_unstable();
    for tied in keys.chunk_by_mut(|a, b| a >> 32 == b >> 32) {
        tied.sort_unstable_by_key(|&key| texts.get(key as u32 as usize));
    }
    let ranked = keys
        .iter()
        .map(|&key| (key as u32, !(key >> 96) as u32 as usize));
    ranked.collect()
}

impl Column {
    /// Makes a column without a name, for values that are derived from other columns.
    pub fn of(cells: impl Iterator<Item = String>) -> Self {
        let mut builder = ColumnBuilder::default();
        for cell in cells {
            builder.push(&cell);
        }
        builder.finish()
    }

    pub fn rows(&self) -> usize {
        self.cells.len()
    }

    pub fn cell(&self, row: usize) -> &str {
        self.texts.get(self.cells[row] as usize)
    }

    /// Returns the values that are not blank, with their counts. The most common is first.
    pub fn values(&self) -> impl ExactSizeIterator<Item = (&str, usize)> + Clone {
        self.ranked
            .iter()
            .map(|&(value, count)| (self.texts.get(value as usize), count))
    }

    /// Returns the values that are not blank, in the order in which they lie in memory.
    pub fn unranked_values(&self) -> impl Iterator<Item = &str> {
        self.texts.iter().filter(|text| !text.is_empty())
    }

    /// Returns the rows that have one of the first few [values](Self::values) whose count passes a test.
    pub fn rows_with(&self, most_values: usize, has_count: impl Fn(usize) -> bool) -> Vec<usize> {
        let mut is_wanted = vec![false; self.texts.len()];
        let passing = self.ranked.iter().filter(|&&(_, count)| has_count(count));
        for &(value, _) in passing.take(most_values) {
            is_wanted[value as usize] = true;
        }
        (0..self.rows())
            .filter(|&row| is_wanted[self.cells[row] as usize])
            .collect()
    }

    pub fn distinct(&self) -> usize {
        self.ranked.len()
    }

    pub fn filled(&self) -> usize {
        self.ranked.iter().map(|&(_, count)| count).sum()
    }

    /// Whether every row has a value, and no two have the same.
    pub fn is_unique(&self) -> bool {
        self.distinct() == self.rows()
    }
}

/// Returns `part / whole`, which is zero if both are zero.
pub(crate) fn share(part: usize, whole: usize) -> f64 {
    part as f64 / whole.max(1) as f64
}
