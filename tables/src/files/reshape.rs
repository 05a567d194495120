//! Turns a wide table into a long one, which has a row for each kept key, column name and value.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::files::writer::{Batch, Sink};
use crate::{
    AtomicFile, Format, Grid, Kind, Place, ReadError, ReadOptions, Reader, Row, WriteError,
    snake_case,
};

/// Roughly how much of the wide table is read at a time.
const BYTES_PER_BATCH: usize = 48 << 20;

/// The columns of a wide table whose cells each become a row, with what each stands for.
#[derive(Debug, Clone)]
pub struct Unpivot<T> {
    columns: Vec<(usize, T)>,
}

impl<T> Unpivot<T> {
    /// Asks `label` about each position below `width`, and leaves out those that get none.
    pub fn new<E>(
        width: usize,
        mut label: impl FnMut(usize) -> Result<Option<T>, E>,
    ) -> Result<Self, E> {
        let mut columns = Vec::new();
        for position in 0..width {
            if let Some(label) = label(position)? {
                columns.push((position, label));
            }
        }
        Ok(Self { columns })
    }

    /// Each long row that a wide one gives: its column's position and label, and its value.
    pub fn long_rows<'a>(&'a self, row: Row<'a>) -> impl Iterator<Item = (usize, &'a T, &'a str)> {
        self.columns
            .iter()
            .map(move |(position, label)| (*position, label, row.cell(*position)))
    }
}

/// Turns a wide file into a long one, with little of either in memory.
#[derive(Debug, Clone)]
pub struct Reshape {
    /// The columns that every long row repeats.
    pub keep: Vec<String>,
    /// What to call the column of names, and that of values.
    pub names: [String; 2],
    /// Whether to leave out the long rows whose value is empty.
    pub drop_empty: bool,
    /// How to read the wide file. The kept columns take the place of its wanted ones.
    pub read: ReadOptions,
}

/// How many rows [`Reshape::run`] read and wrote, not counting headers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Reshaped {
    /// The number of rows read.
    pub wide_rows: u64,
    /// The number of rows written.
    pub long_rows: u64,
}

/// Why a file could not be reshaped.
#[derive(Debug, thiserror::Error)]
pub enum ReshapeError {
    /// The wide file could not be read.
    #[error(transparent)]
    Read(#[from] ReadError),
    /// The request does not fit the file.
    #[error("{0}")]
    Unfit(String),
    /// Two of the kept columns and the [new ones](Reshape::names) have the same name.
    #[error(
        "{place}: the long table would have two columns `{name}`. \
         Keep it once, or give the column of names or of values another name."
    )]
    RepeatedColumn {
        /// The wide file and the line of its header, as in `wide.csv:1`.
        place: String,
        /// The repeated name.
        name: String,
    },
    /// The long file could not be written.
    #[error("{}: {error}", .path.display())]
    Write {
        /// The long file.
        path: PathBuf,
        /// What went wrong.
        error: WriteError,
    },
}

impl Reshape {
    /// Reads the wide table at `from` and writes the long one to `to`, in the format that its
    /// extension names. That file appears only once it is whole.
    pub fn run(&self, from: &Place, to: &Path) -> Result<Reshaped, ReshapeError> {
        let format = output_format(from, to)?;
        let LongRows { mut reader, table } = self.open(from)?;

        let mut file = AtomicFile::new(to, false).map_err(writing(to))?;
        let kinds = vec![Kind::Text; table.header.len()];
        let mut sink = format
            .sink(file.file(), &table.header, &kinds)
            .map_err(writing(to))?;
        let mut counts = Reshaped {
            wide_rows: 0,
            long_rows: 0,
        };
        let mut grid = next_batch(&mut reader)?;
        while !grid.is_empty() {
            let (next, written) = rayon::join(
                || next_batch(&mut reader),
                || table.write(&grid, sink.as_mut()),
            );
            counts.long_rows += written.map_err(writing(to))?;
            counts.wide_rows += grid.len() as u64;
            grid = next?;
        }
        sink.finish().map_err(writing(to))?;
        file.replace().map_err(writing(to))?;
        Ok(counts)
    }

    /// Opens the wide table at `from`, for a caller that writes the long one itself.
    pub fn open(&self, from: &Place) -> Result<LongRows, ReshapeError> {
        let options = ReadOptions {
            wanted: self.keep.clone(),
            ..self.read.clone()
        };
        let reader = Reader::open(from, &options)?;
        let table = self.long_table(&reader)?;
        Ok(LongRows { reader, table })
    }

    /// Lays out the long table, and refuses a request that does not fit the wide one's header.
    fn long_table(&self, reader: &Reader) -> Result<LongTable, ReshapeError> {
        let place = reader.place(reader.header_line());
        let wide_header = reader.header();
        let mut kept = Vec::new();
        for name in &self.keep {
            let Some(position) = reader.position(name)? else {
                let first_names = wide_header[..wide_header.len().min(12)].join(", ");
                return Err(ReshapeError::Unfit(format!(
                    "{place}: there is no column `{name}`. The first are: {first_names}"
                )));
            };
            kept.push(position);
        }
        let header: Vec<String> = kept
            .iter()
            .map(|&position| &wide_header[position])
            .chain(&self.names)
            .cloned()
            .collect();
        if let Some(name) = first_repeated(&header) {
            return Err(ReshapeError::RepeatedColumn {
                place,
                name: name.clone(),
            });
        }
        if kept.len() == wide_header.len() {
            return Err(ReshapeError::Unfit(format!(
                "{place}: every column is kept, so there is none to turn into rows."
            )));
        }
        let columns = (0..wide_header.len())
            .filter(|position| !kept.contains(position))
            .map(|position| (position, self.wide_column(position, &wide_header[position])))
            .collect();
        Ok(LongTable {
            header,
            kept,
            unpivot: Unpivot { columns },
        })
    }

    fn wide_column(&self, position: usize, name: &str) -> WideColumn {
        if name.is_empty() {
            // A column with no name is most often a stray delimiter, so only its values are kept.
            WideColumn {
                name: format!("column_{}", position + 1),
                drops_empty: true,
            }
        } else {
            WideColumn {
                name: name.to_owned(),
                drops_empty: self.drop_empty,
            }
        }
    }
}

/// The rows of a long table, made as the wide one is read.
pub struct LongRows {
    reader: Reader,
    table: LongTable,
}

impl LongRows {
    /// The names of the long table's columns.
    pub fn header(&self) -> &[String] {
        &self.table.header
    }

    /// Passes `cell` each cell of the long rows that the next wide row gives, and returns the number
    /// of those rows. Returns `None` at the end.
    pub fn next_rows(&mut self, cell: &mut dyn FnMut(&str)) -> Result<Option<u64>, ReadError> {
        let row = self.reader.next_row()?;
        Ok(row.map(|row| self.table.make_rows(row, cell)))
    }
}

/// A column of the wide table whose cells become rows.
struct WideColumn {
    name: String,
    drops_empty: bool,
}

/// How the long table is made from the wide one.
struct LongTable {
    header: Vec<String>,
    /// The positions of the kept columns in the wide table.
    kept: Vec<usize>,
    unpivot: Unpivot<WideColumn>,
}

impl LongTable {
    /// Writes the long rows that some wide ones give, and returns their number.
    fn write(&self, wide_rows: &Grid, sink: &mut dyn Sink) -> Result<u64, WriteError> {
        let long_rows = AtomicU64::new(0);
        sink.write(&Batch {
            width: self.header.len(),
            units: wide_rows.len(),
            rows_per_unit: self.unpivot.columns.len(),
            make: &|index, cell| {
                let count = self.make_rows(wide_rows.row(index), cell);
                long_rows.fetch_add(count, Relaxed);
            },
        })?;
        Ok(long_rows.into_inner())
    }

    /// Passes `cell` each cell of the long rows that one wide row gives, and returns the number of
    /// those rows.
    fn make_rows(&self, row: Row, cell: &mut dyn FnMut(&str)) -> u64 {
        let key: Vec<&str> = self
            .kept
            .iter()
            .map(|&position| row.cell(position))
            .collect();
        let mut count = 0;
        for (_, column, value) in self.unpivot.long_rows(row) {
            if column.drops_empty && value.trim().is_empty() {
                continue;
            }
            for text in &key {
                cell(text);
            }
            cell(&column.name);
            cell(value);
            count += 1;
        }
        count
    }
}

/// The format that the extension of `to` names. Refuses to write over the file that is read.
fn output_format(from: &Place, to: &Path) -> Result<Format, ReshapeError> {
    let cause = match Format::of_path(to) {
        Err(cause) => cause,
        Ok(_) if is_same_file(from, to) => "this is the file that is read. Name another.",
        Ok(format) => return Ok(format),
    };
    Err(ReshapeError::Unfit(format!("{}: {cause}", to.display())))
}

fn is_same_file(place: &Place, other: &Path) -> bool {
    let Place::Path(path) = place else {
        return false;
    };
    match (path.canonicalize(), other.canonicalize()) {
        (Ok(path), Ok(other)) => path == other,
        _ => false,
    }
}

/// The first name that an earlier one equals in snake case.
fn first_repeated(names: &[String]) -> Option<&String> {
    let mut seen = HashSet::new();
    names.iter().find(|name| !seen.insert(snake_case(name)))
}

/// Makes a function that adds the output's path to an error.
fn writing<E: Into<WriteError>>(path: &Path) -> impl FnOnce(E) -> ReshapeError {
    move |error| ReshapeError::Write {
        path: path.to_owned(),
        error: error.into(),
    }
}

fn next_batch(reader: &mut Reader) -> Result<Grid, ReadError> {
    let mut grid = Grid::default();
    while grid.size() < BYTES_PER_BATCH
        && let Some(row) = reader.next_row()?
    {
        grid.push(row);
    }
    Ok(grid)
}
