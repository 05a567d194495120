//! Writes a table in any format, on all cores. The bytes do not depend on their number.

use std::io::Write;
use std::ops::Range;
use std::path::Path;

use rayon::prelude::*;

use crate::error::WriteError;
use crate::files::csv::CsvSink;
use crate::files::json::JsonlSink;
use crate::files::{excel, parquet};
use crate::rows::CellMaker;
use crate::{Kind, Rows};

/// How many rows of text one thread encodes at a time.
pub(crate) const ROWS_PER_TASK: usize = 4096;
/// Bounds how much of a table is in memory at once.
const TASKS_PER_THREAD: usize = 4;

/// A format that tables can be written in.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Format {
    /// Comma-separated UTF-8, with formulas escaped.
    #[default]
    Csv,
    /// Parquet with typed columns. It needs the cargo feature `parquet`.
    Parquet,
    /// An Excel workbook of one sheet, all text. It needs the cargo feature `excel`.
    Xlsx,
    /// JSON Lines, with one object for each row.
    Jsonl,
}

impl Format {
    /// Every format, whether or not its cargo feature is on.
    pub const ALL: [Format; 4] = [Self::Csv, Self::Parquet, Self::Xlsx, Self::Jsonl];

    /// The extension of a file in this format, without the dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Csv => "csv",
            Self::Parquet => "parquet",
            Self::Xlsx => "xlsx",
            Self::Jsonl => "jsonl",
        }
    }

    /// The format that has this extension, in any case.
    pub fn from_extension(extension: &str) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|format| format.extension().eq_ignore_ascii_case(extension))
    }

    /// The format that a file's extension names, or else what is wrong, as a sentence about the file.
    pub fn of_path(path: &Path) -> Result<Self, &'static str> {
        path.extension()
            .and_then(|extension| Self::from_extension(extension.to_str()?))
            .ok_or("its format is not known. End its name in .csv, .parquet, .xlsx or .jsonl.")
    }

    /// Starts a table in this format.
    pub(crate) fn sink<'a>(
        self,
        out: impl Write + Send + 'a,
        names: &[String],
        kinds: &[Kind],
    ) -> Result<Box<dyn Sink + 'a>, WriteError> {
        Ok(match self {
            Self::Csv => Box::new(CsvSink::new(out, names)?),
            Self::Parquet => parquet::sink(out, names, kinds)?,
            Self::Xlsx => excel::sink(out, names)?,
            Self::Jsonl => Box::new(JsonlSink::new(out, names, kinds)),
        })
    }
}

/// Writes a whole table.
pub fn write_table(rows: &Rows, format: Format, out: impl Write + Send) -> Result<(), WriteError> {
    if format == Format::Xlsx {
        excel::check_rows(rows.len())?;
    }
    let mut sink = format.sink(out, rows.header(), &rows.kinds)?;
    sink.write(&Batch {
        width: rows.header().len(),
        units: rows.len(),
        rows_per_unit: 1,
        make: &rows.make,
    })?;
    sink.finish()
}

/// Some rows of a table, in units that can be made in any order. A unit is one row or, when
/// reshaping, all the long rows of one wide row.
pub(crate) struct Batch<'a> {
    /// The number of columns.
    pub width: usize,
    /// The number of units.
    pub units: usize,
    /// The most rows that a unit has.
    pub rows_per_unit: usize,
    /// Gives the cells of a unit's rows in turn.
    pub make: &'a CellMaker<'a>,
}

impl Batch<'_> {
    /// Calls `each` with the column and the text of every cell of a unit.
    #[inline]
    pub fn visit(&self, unit: usize, mut each: impl FnMut(usize, &str)) {
        let mut column = 0;
        (self.make)(unit, &mut |text| {
            each(column, text);
            column = if column + 1 == self.width {
                0
            } else {
                column + 1
            };
        });
    }

    /// Encodes ranges of units in parallel, and passes the results to `take` in order. Each round
    /// is taken while the next is encoded.
    pub fn encode<T: Send>(
        &self,
        rows_per_task: usize,
        encode: impl Fn(Range<usize>) -> T + Sync,
        mut take: impl FnMut(T) -> Result<(), WriteError>,
    ) -> Result<(), WriteError> {
        let step = rows_per_task.div_ceil(self.rows_per_unit.max(1));
        let starts: Vec<usize> = (0..self.units).step_by(step).collect();
        let mut parts: Vec<T> = Vec::new();
        for round in starts.chunks(TASKS_PER_THREAD * rayon::current_num_threads()) {
            let ready = std::mem::take(&mut parts);
            rayon::in_place_scope(|scope| {
                let ranges = round
                    .par_iter()
                    .with_max_len(1)
                    .map(|&start| start..self.units.min(start + step));
                scope.spawn(|_| parts = ranges.map(&encode).collect());
                ready.into_iter().try_for_each(&mut take)
            })?;
        }
        parts.into_iter().try_for_each(take)
    }
}

/// A table that is being written. Each format implements this.
pub(crate) trait Sink: Send {
    /// Adds rows to the table.
    fn write(&mut self, batch: &Batch) -> Result<(), WriteError>;

    /// Writes whatever must follow the last row.
    fn finish(self: Box<Self>) -> Result<(), WriteError> {
        Ok(())
    }
}
