//! Writes a table whose rows can be made in any order, on all cores.

use std::io::{self, Write};
use std::ops::Range;

use rayon::prelude::*;

use crate::CsvRows;

const ROWS_PER_TASK: usize = 4096;
/// Bounds how much of a table is in memory at once.
const TASKS_PER_ROUND: usize = 16;

type RowMaker<'a> = dyn Fn(usize, &mut dyn FnMut(&str)) + Send + Sync + 'a;

/// A table of text, made row by row on demand.
pub struct Rows<'a> {
    header: Vec<String>,
    len: usize,
    make: Box<RowMaker<'a>>,
}

impl<'a> Rows<'a> {
    /// `make` gives each cell of the row at a position in turn.
    pub fn new(header: Vec<String>, len: usize, make: impl Fn(usize, &mut dyn FnMut(&str)) + Send + Sync + 'a) -> Self {
        Self { header, len, make: Box::new(make) }
    }

    /// The names of the columns.
    pub fn header(&self) -> &[String] {
        &self.header
    }

    /// The number of rows, without the header.
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Gives each cell of one row in turn, without copying it.
    pub fn visit(&self, row: usize, cell: &mut dyn FnMut(&str)) {
        (self.make)(row, cell);
    }

    /// Each row, as its cells.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Vec<String>> {
        (0..self.len).map(|row| {
            let mut cells = Vec::with_capacity(self.header.len());
            self.visit(row, &mut |cell| cells.push(cell.to_owned()));
            cells
        })
    }

    /// Encodes ranges of rows in parallel, and hands the results over in order.
    pub(crate) fn encode<T: Send>(
        &self,
        encode: impl Fn(Range<usize>) -> T + Sync,
        mut take: impl FnMut(T) -> io::Result<()>,
    ) -> io::Result<()> {
        let starts: Vec<usize> = (0..self.len).step_by(ROWS_PER_TASK).collect();
        starts.chunks(TASKS_PER_ROUND).try_for_each(|round| {
            let parts: Vec<T> =
                round.par_iter().map(|&start| encode(start..self.len.min(start + ROWS_PER_TASK))).collect();
            parts.into_iter().try_for_each(&mut take)
        })
    }
}

pub fn write_csv(rows: &Rows, out: &mut impl Write) -> io::Result<()> {
    let mut header = CsvRows::default();
    rows.header.iter().for_each(|name| header.cell(name));
    header.end_row();
    out.write_all(&header.into_bytes())?;
    let encode = |range: Range<usize>| {
        let mut part = CsvRows::default();
        for row in range {
            rows.visit(row, &mut |cell| part.cell(cell));
            part.end_row();
        }
        part.into_bytes()
    };
    rows.encode(encode, |bytes| out.write_all(&bytes))
}
