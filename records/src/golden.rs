//! An entity's golden records.

use std::ops::Range;

use crate::{ClusterIx, Lists, RecordIx, Texts, ValueIx};

/// A cleaned value, with the record that gave it.
pub type Origin = (RecordIx, ValueIx);

/// One row per cluster, in the order of the clusters.
#[derive(Debug, Clone, Default)]
pub struct GoldenTable {
    pub columns: Vec<String>,
    /// How many of the last columns are counts.
    pub counts: usize,
    /// Each but the last has [`GoldenPart::ROWS`] rows.
    pub parts: Vec<GoldenPart>,
}

/// The rows that one task makes.
#[derive(Debug, Clone, Default)]
pub struct GoldenPart {
    /// Row by row.
    pub cells: Texts,
    /// Per column but for the counts, and per row.
    pub origins: Vec<Lists<Origin>>,
    /// How many sources each cluster has records from.
    pub sources: Vec<u32>,
    /// How many fields of each row have a value.
    pub completeness: Vec<u32>,
}

impl GoldenPart {
    pub const ROWS: usize = 1024;
}

impl GoldenTable {
    #[inline]
    fn locate(&self, cluster: ClusterIx) -> (&GoldenPart, usize) {
        (&self.parts[cluster.index() / GoldenPart::ROWS], cluster.index() % GoldenPart::ROWS)
    }

    #[inline]
    pub fn row(&self, cluster: ClusterIx) -> impl ExactSizeIterator<Item = &str> + Clone {
        let ((part, row), width) = (self.locate(cluster), self.columns.len());
        (row * width..(row + 1) * width).map(|at| part.cells.get(at))
    }

    /// A row's cells, with nothing between them.
    #[inline]
    pub fn row_text(&self, cluster: ClusterIx) -> &str {
        let ((part, row), width) = (self.locate(cluster), self.columns.len());
        part.cells.span(row * width..(row + 1) * width)
    }

    /// Brings these rows into the cache, as [`Texts::warm`] does.
    pub fn warm(&self, clusters: &[ClusterIx]) {
        let touch = |sum: usize, &cluster: &ClusterIx| sum + self.row_text(cluster).len() + self.sources(cluster) as usize;
        std::hint::black_box(clusters.iter().fold(0, touch));
    }

    /// Of each column but for the counts.
    #[inline]
    pub fn row_origins(&self, cluster: ClusterIx) -> impl ExactSizeIterator<Item = &[Origin]> + Clone {
        let (part, row) = self.locate(cluster);
        part.origins.iter().map(move |column| column.get(row))
    }

    /// The cleaned values in some columns of a row.
    pub fn chosen(&self, cluster: ClusterIx, columns: Range<usize>) -> impl Iterator<Item = ValueIx> {
        self.row_origins(cluster).take(columns.end).skip(columns.start).flatten().map(|&(_, value)| value)
    }

    #[inline]
    pub fn sources(&self, cluster: ClusterIx) -> u32 {
        let (part, row) = self.locate(cluster);
        part.sources[row]
    }

    pub fn completeness(&self, cluster: ClusterIx) -> u32 {
        let (part, row) = self.locate(cluster);
        part.completeness[row]
    }
}
