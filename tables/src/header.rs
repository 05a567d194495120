//! Which row is the header, and what it says about the rows below, in any file format.

use std::cmp::Reverse;
use std::collections::HashSet;

use crate::cells::Cells;
use crate::error::{Cause, Fault};
use crate::names::{run_together, snake_case};
use crate::reader::ReadOptions;

const ROWS_SEARCHED: usize = 20;
/// A longer cell is data, and not worth respelling.
const LONGEST_NAME: usize = 10_000;

/// A row that could be the header.
pub(crate) struct Candidate {
    /// Counted from 0, empty rows included.
    pub row: usize,
    pub wanted_columns: usize,
    is_title: bool,
    cells: usize,
}

impl Candidate {
    /// Higher is better. The number of cells decides between two ways to split one row.
    pub fn rank(&self) -> impl Ord + use<> {
        (self.wanted_columns, !self.is_title, Reverse(self.row), self.cells)
    }
}

/// The row that `options` names; else the earliest of those that name the most wanted columns.
pub(crate) fn find(rows: impl Iterator<Item = Cells>, options: &ReadOptions) -> Option<Candidate> {
    let key = |name: &str| run_together(&snake_case(name));
    let wanted: HashSet<String> = options.wanted.iter().map(|name| key(name)).filter(|key| !key.is_empty()).collect();
    let (skipped, searched) = match options.header_row {
        Some(number) => (number.checked_sub(1)?, 1),
        None => (0, ROWS_SEARCHED),
    };
    let rows: Vec<(usize, Cells)> = rows
        .enumerate()
        .skip_while(|(_, cells)| options.header_row.is_none() && cells.is_blank())
        .skip(skipped)
        .take(searched)
        .filter(|(_, cells)| !cells.is_blank())
        .collect();
    let table_width = if options.skip_titles { usual_width(&rows) } else { 0 };
    rows.into_iter()
        .map(|(row, cells)| {
            let names: HashSet<String> = cells.iter().filter(|cell| cell.len() <= LONGEST_NAME).map(key).collect();
            let wanted_columns = names.intersection(&wanted).count();
            Candidate { row, wanted_columns, is_title: is_title(&cells, table_width), cells: cells.len() }
        })
        .max_by_key(Candidate::rank)
}

/// The columns up to the last that has text.
fn width(cells: &Cells) -> usize {
    (0..cells.len()).rfind(|&position| !cells.get(position).trim().is_empty()).map_or(0, |last| last + 1)
}

/// That of the second widest row, since one may have been shifted.
fn usual_width(rows: &[(usize, Cells)]) -> usize {
    let mut widths: Vec<usize> = rows.iter().map(|(_, cells)| width(cells)).collect();
    widths.sort_unstable();
    widths.into_iter().nth_back(1).unwrap_or(0)
}

/// A header may leave a column or two unnamed, so a title must be well short.
fn is_title(cells: &Cells, table_width: usize) -> bool {
    let filled = cells.iter().filter(|cell| !cell.trim().is_empty()).count();
    let short_by = table_width.saturating_sub(width(cells));
    (filled == 1 && (short_by > 0 || table_width > 2)) || (short_by > 1 && 3 * filled <= 2 * table_width)
}

pub(crate) struct Header {
    pub names: Vec<String>,
    pub line: u64,
    /// The columns up to the last one that has a name.
    pub named_width: usize,
    snake_names: Vec<String>,
}

impl Header {
    pub fn new(cells: &Cells, line: u64) -> Header {
        let names: Vec<String> = cells.iter().map(|cell| cell.trim().to_owned()).collect();
        let named_width = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        let snake_names = names.iter().map(|name| snake_case(name)).collect();
        Header { names, line, named_width, snake_names }
    }

    pub fn position(&self, name: &str) -> Result<Option<usize>, Fault> {
        let snake = snake_case(name);
        if snake.is_empty() {
            return Ok(None);
        }
        let mut found = self.positions(|column| column == snake);
        if found.is_empty() {
            let joined = run_together(&snake);
            found = self.positions(|column| run_together(column) == joined);
        }
        match found[..] {
            [] => Ok(None),
            [only] => Ok(Some(only)),
            [first, second, ..] => {
                Err(Cause::RepeatedName { name: snake, first: first + 1, second: second + 1 }.at(self.line))
            }
        }
    }

    fn positions(&self, matches: impl Fn(&str) -> bool) -> Vec<usize> {
        (0..self.snake_names.len()).filter(|&position| matches(&self.snake_names[position])).collect()
    }

    /// Files that were joined end to end have the header again among their rows.
    pub fn is_repeated_by(&self, cells: &Cells) -> bool {
        cells.len() >= self.named_width && self.names.iter().zip(cells.iter()).all(|(name, cell)| name == cell.trim())
    }

    /// A row that is longer than the header and has text past the last name has been shifted.
    /// One of the header's own length merely fills an unnamed column.
    pub fn check_fit(&self, cells: &Cells) -> Result<(), Cause> {
        if cells.len() <= self.names.len() {
            return Ok(());
        }
        match cells.iter().enumerate().skip(self.named_width).find(|(_, cell)| !cell.trim().is_empty()) {
            Some((position, cell)) => Err(Cause::CellBeyondHeader {
                column: position + 1,
                text: cell.chars().take(40).collect(),
                header_line: self.line,
            }),
            None => Ok(()),
        }
    }
}
