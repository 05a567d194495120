//! The rows of a conversion's source. They keep their order, and are packed block by block as they are
//! read, so that a large file takes little memory.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;
use idemlink_records::PackedTable;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::builder::{BadRow, SourceBuilder, whole_number};

/// The blocks of one source so far. A row's position counts through all of them.
pub(super) struct Blocks {
    /// The number of columns.
    width: usize,
    /// Each but the last has [`PackedTable::ROWS`] rows.
    blocks: Vec<PackedTable>,
    /// The rows that their own block has shown to be no records.
    faulty_rows: BTreeSet<usize>,
}

/// The few rows that may be no records, or may repeat another's id. They are judged as the rows of any
/// source are.
pub(super) struct Suspects {
    /// The position of each in the source, in order.
    pub rows: Vec<usize>,
    pub builder: SourceBuilder,
}

impl Blocks {
    pub fn new(width: usize) -> Self {
        Self {
            width,
            blocks: Vec::new(),
            faulty_rows: BTreeSet::new(),
        }
    }

    /// Takes the builder's rows, if they fill a block.
    #[inline]
    pub fn take_if_full(&mut self, builder: &mut SourceBuilder) {
        if builder.len() == PackedTable::ROWS {
            self.take(builder);
        }
    }

    /// Takes the builder's rows as the next block.
    pub fn take(&mut self, builder: &mut SourceBuilder) {
        let start = self.blocks.len() * PackedTable::ROWS;
        if builder.check().is_err() {
            let rows = builder.faults().into_keys();
            self.faulty_rows.extend(rows.map(|row| start + row));
        }
        let rows = builder.take_rows(self.width);
        self.blocks.push(PackedTable::of(rows));
    }

    fn ids(&self) -> impl Iterator<Item = &str> {
        self.blocks.iter().flat_map(|block| block.ids.iter())
    }

    /// Returns the hashes that several ids have. Sorting the ids themselves would take more memory than
    /// the rows do.
    fn shared_hashes(&self) -> HashSet<u64> {
        let mut hashes = Vec::with_capacity(self.blocks.len() * PackedTable::ROWS);
        hashes.extend(self.ids().map(|id| xxh3_64(id.as_bytes())));
        hashes.par_sort_unstable();
        let neighbours = hashes.windows(2).filter(|pair| pair[0] == pair[1]);
        neighbours.map(|pair| pair[0]).collect()
    }

    /// Unpacks the rows that need a closer look.
    pub fn suspects(&self) -> Suspects {
        let mut rows = self.faulty_rows.clone();
        let shared = self.shared_hashes();
        if !shared.is_empty() {
            let ids = self.ids().enumerate();
            let repeated = ids.filter(|(_, id)| shared.contains(&xxh3_64(id.as_bytes())));
            rows.extend(repeated.map(|(row, _)| row));
        }
        let rows = Vec::from_iter(rows);

        let mut builder = SourceBuilder::default();
        for of_block in rows.chunk_by(|a, b| a / PackedTable::ROWS == b / PackedTable::ROWS) {
            let block = self.blocks[of_block[0] / PackedTable::ROWS].clone();
            let table = block.unpack(&builder.name);
            for row in of_block.iter().map(|row| row % PackedTable::ROWS) {
                for (position, column) in table.columns.iter().enumerate() {
                    for text in column.iter().flat_map(|column| column.texts(row)) {
                        builder.column(position).add(text);
                    }
                }
                builder.end_row(table.ids.get(row));
            }
        }
        Suspects { rows, builder }
    }

    /// Returns the blocks without the rows at these positions, and mends ids that were written as floats.
    pub fn finish(mut self, dropped: &BTreeSet<usize>) -> Vec<PackedTable> {
        for (number, block) in self.blocks.iter_mut().enumerate() {
            let start = number * PackedTable::ROWS;
            if dropped.range(start..start + PackedTable::ROWS).count() > 0 {
                let rows = block.clone().unpack("");
                *block = PackedTable::of(rows.select(|row| !dropped.contains(&(start + row))));
            }
        }
        if self.ids().all(|id| whole_number(id).is_some()) {
            for block in &mut self.blocks {
                block.ids = block.ids.iter().filter_map(whole_number).collect();
            }
        }
        self.blocks
    }
}

impl Suspects {
    /// Returns the positions in the source of the rows that are no records: those with `faults`, and
    /// each that repeats an earlier row.
    pub fn to_drop(&self, faults: &BTreeMap<usize, BadRow>) -> BTreeSet<usize> {
        let mut seen = HashSet::default();
        let mut dropped = BTreeSet::new();
        for (suspect, &row) in self.rows.iter().enumerate() {
            let (id, _) = self.builder.row(suspect);
            if faults.contains_key(&suspect) || !seen.insert(id) {
                dropped.insert(row);
            }
        }
        dropped
    }
}
