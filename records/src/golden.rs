//! An entity's golden records.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::{Cells, ClusterIx, Texts, ValueIx};

/// The golden records of an entity: one row per cluster, in the order of the clusters.
#[derive(Debug, Clone, Default)]
pub struct GoldenTable {
    /// The headings. The columns of the fields come first, and then the counts and totals.
    pub columns: Vec<String>,
    /// How many of the last columns are counts or totals.
    pub counts: usize,
    /// The positions of the sums and means, of which some may be among the fields.
    pub totals: Vec<usize>,
    /// The rows, in batches. Each batch but the last has [`GoldenBatch::ROWS`] rows.
    pub parts: Vec<GoldenBatch>,
}

/// A batch of consecutive rows of a [`GoldenTable`], which one task makes.
#[derive(Debug, Clone, Default)]
pub struct GoldenBatch {
    /// The text of each cell, row by row.
    pub cells: Texts,
    /// For each column but the counts, the cleaned values of each row. They are dropped once the
    /// ranks and exports are made.
    pub values: Vec<Cells>,
    /// For each column but the counts, the records that gave each row's values. A record is given
    /// by its position among the cluster's members.
    pub origins: Vec<Cells>,
    /// How many sources each cluster has records from.
    pub sources: Vec<u32>,
    /// How many fields of each row have a value.
    pub completeness: Vec<u32>,
}

/// One cell of a [`GoldenTable`] that is not a count.
#[derive(Debug, Clone, Default)]
pub struct GoldenCell {
    /// What the table shows.
    pub text: String,
    /// The cleaned values.
    pub values: Vec<ValueIx>,
    /// The positions of the members that gave them.
    pub origins: Vec<ValueIx>,
}

impl GoldenBatch {
    /// The number of rows in a full batch.
    pub const ROWS: usize = 1024;

    /// Makes the batch anew, with the cells that `replacement` gives for a row and a column.
    fn replace<'c>(
        &mut self,
        width: usize,
        replacement: impl Fn(usize, usize) -> Option<&'c GoldenCell>,
    ) {
        let rows = self.sources.len();
        let texts = self.cells.iter().enumerate().map(|(position, text)| {
            replacement(position / width, position % width).map_or(text, |cell| &cell.text)
        });
        self.cells = texts.collect();
        for column in 0..self.values.len() {
            let [mut values, mut origins] = [(); 2].map(|()| Cells::with_capacity(rows));
            for row in 0..rows {
                let cell = replacement(row, column);
                values.push(cell.map_or(self.values[column].get(row), |cell| &cell.values));
                origins.push(cell.map_or(self.origins[column].get(row), |cell| &cell.origins));
            }
            self.values[column] = values;
            self.origins[column] = origins;
        }
    }
}

impl GoldenTable {
    /// Returns the batch that has a cluster's row, and the row's position in it.
    #[inline]
    fn locate(&self, cluster: ClusterIx) -> (&GoldenBatch, usize) {
        (
            &self.parts[cluster.index() / GoldenBatch::ROWS],
            cluster.index() % GoldenBatch::ROWS,
        )
    }

    /// Iterates over the cells of a cluster's row.
    #[inline]
    pub fn row(&self, cluster: ClusterIx) -> impl ExactSizeIterator<Item = &str> + Clone {
        let (part, row) = self.locate(cluster);
        let width = self.columns.len();
        (row * width..(row + 1) * width).map(|cell| part.cells.get(cell))
    }

    /// Returns what one cell of a cluster's row shows.
    pub fn text(&self, cluster: ClusterIx, column: usize) -> &str {
        let (part, row) = self.locate(cluster);
        part.cells.get(row * self.columns.len() + column)
    }

    /// Returns the cells of a cluster's row, with nothing between them.
    #[inline]
    pub fn row_text(&self, cluster: ClusterIx) -> &str {
        let (part, row) = self.locate(cluster);
        let width = self.columns.len();
        part.cells.span(row * width..(row + 1) * width)
    }

    /// Brings these rows into the cache, as [`Texts::warm`] does.
    pub fn warm(&self, clusters: &[ClusterIx]) {
        let mut sum = 0;
        for &cluster in clusters {
            sum += self.row_text(cluster).len() + self.sources(cluster) as usize;
        }
        std::hint::black_box(sum);
    }

    /// For each column but the counts, returns the records that gave a cluster's values, as
    /// positions among its members.
    #[inline]
    pub fn row_origins(
        &self,
        cluster: ClusterIx,
    ) -> impl Iterator<Item = impl Iterator<Item = u32> + Clone> + Clone {
        let (part, row) = self.locate(cluster);
        part.origins
            .iter()
            .map(move |column| column.get(row).iter().map(|place| place.0))
    }

    /// Returns the cleaned values in some columns of a cluster's row.
    pub fn chosen(
        &self,
        cluster: ClusterIx,
        columns: Range<usize>,
    ) -> impl Iterator<Item = ValueIx> {
        let (part, row) = self.locate(cluster);
        part.values[columns]
            .iter()
            .flat_map(move |column| column.get(row))
            .copied()
    }

    /// Returns a copy of one cell. The table must still have its cleaned values.
    pub fn cell(&self, cluster: ClusterIx, column: usize) -> GoldenCell {
        let (part, row) = self.locate(cluster);
        GoldenCell {
            text: self.text(cluster, column).to_owned(),
            values: part.values[column].get(row).to_vec(),
            origins: part.origins[column].get(row).to_vec(),
        }
    }

    /// Replaces some cells, by cluster and column. `first_columns` has the first column of each field, by
    /// which the completeness is counted again.
    pub fn replace(
        &mut self,
        cells: &BTreeMap<(ClusterIx, usize), GoldenCell>,
        first_columns: &[usize],
    ) {
        let mut numbers = Vec::from_iter(
            cells
                .keys()
                .map(|(cluster, _)| cluster.index() / GoldenBatch::ROWS),
        );
        numbers.dedup();
        for number in numbers {
            let part = &mut self.parts[number];
            let first_row = number * GoldenBatch::ROWS;
            part.replace(self.columns.len(), |row, column| {
                cells.get(&(ClusterIx::new(first_row + row), column))
            });
            for (row, completeness) in part.completeness.iter_mut().enumerate() {
                let is_filled = |&&column: &&usize| !part.values[column].get(row).is_empty();
                *completeness = first_columns.iter().filter(is_filled).count() as u32;
            }
        }
    }

    /// Frees what only [`chosen`](Self::chosen) reads.
    pub fn without_values(mut self) -> Self {
        for part in &mut self.parts {
            part.values = Vec::new();
        }
        self
    }

    /// Returns how many sources a cluster has records from.
    #[inline]
    pub fn sources(&self, cluster: ClusterIx) -> u32 {
        let (part, row) = self.locate(cluster);
        part.sources[row]
    }

    /// Returns how many fields have a value in a cluster's golden record.
    pub fn completeness(&self, cluster: ClusterIx) -> u32 {
        let (part, row) = self.locate(cluster);
        part.completeness[row]
    }
}
