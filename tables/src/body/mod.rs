//! The rows under a header, without those that are no records: labels, totals, remarks and the
//! header again.
//!
//! A row is judged against a [`Sample`] of the table's first records. When in doubt it is a record,
//! and every row that is skipped is counted.

mod evidence;
mod sample;
mod totals;
mod words;

use std::collections::VecDeque;

pub(crate) use evidence::Evidence;
pub(crate) use sample::Sample;

use self::totals::{
    Above, PossibleTotal, has_total_label, is_lone_phrase, is_remark, is_total_among_numbers,
};
use crate::cells::{Cells, NumberedRow};
use crate::error::{Cause, Fault};
use crate::header::Header;
use crate::reader::RowSource;
use crate::{NonRecord, RowCounts};

/// The sample ends at this many rows, or at [`BYTES_SAMPLED`] bytes.
const ROWS_SAMPLED: usize = 500;
const BYTES_SAMPLED: usize = 4_000_000;
/// A survey's export may have a row of questions, one of codes and one of units.
const MOST_LABEL_ROWS: usize = 3;
/// How many more totals and remarks may follow a total that ends the table.
const LONGEST_FOOTER: usize = 10;

/// Which rows are skipped.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Skipping {
    Nothing,
    RepeatedHeaders,
    AllButRecords,
}

/// Reads the rows under a header, and decides which of them are records.
pub(crate) struct Body {
    pub skipping: Skipping,
    pub counts: RowCounts,
    /// The lines that the file itself marks as totals.
    pub total_lines: Vec<u64>,
    pub source: Box<dyn RowSource>,
    /// Rows that were read early, to judge those before them.
    ahead: VecDeque<NumberedRow>,
    /// The first records. It is taken when the first row is asked for, and only if all but records
    /// are skipped.
    sample: Option<Sample>,
    /// The rows of labels under the header, which come again wherever it does.
    labels: Vec<Cells>,
    /// How many records have been given out.
    records: usize,
    last_record: Cells,
}

impl Body {
    pub fn new(source: impl RowSource + 'static, header: &Header) -> Self {
        let mut counts = RowCounts::default();
        for &line in &header.title_lines {
            counts.skip(NonRecord::Title, line);
        }
        Self {
            skipping: Skipping::Nothing,
            counts,
            total_lines: Vec::new(),
            source: Box::new(source),
            ahead: VecDeque::new(),
            sample: None,
            labels: Vec::new(),
            records: 0,
            last_record: Cells::default(),
        }
    }

    /// Puts the next record in `cells`, in place of the last, and gives its line.
    pub fn next_record(
        &mut self,
        header: &Header,
        cells: &mut Cells,
    ) -> Result<Option<u64>, Fault> {
        if self.skipping == Skipping::AllButRecords && self.sample.is_none() {
            self.study_top(header)?;
        }
        std::mem::swap(&mut self.last_record, cells);
        loop {
            let line = match self.ahead.pop_front() {
                Some(row) => {
                    *cells = row.cells;
                    row.line
                }
                None => match self.source.next_row(header, cells)? {
                    Some(line) => line,
                    None => return Ok(None),
                },
            };
            let Some(kind) = self.judge(header, cells, line)? else {
                self.source
                    .check_record(line)
                    .map_err(|cause| cause.at(line))?;
                self.records += 1;
                return Ok(Some(line));
            };
            self.counts.skip(kind, line);
        }
    }

    /// Adds the next row to `ahead`, and says whether there was one.
    fn read_ahead(&mut self, header: &Header) -> Result<bool, Fault> {
        let mut cells = Cells::default();
        let Some(line) = self.source.next_row(header, &mut cells)? else {
            return Ok(false);
        };
        self.ahead.push_back(NumberedRow { line, cells });
        Ok(true)
    }

    /// Finds the rows of labels, and takes the sample.
    fn study_top(&mut self, header: &Header) -> Result<(), Fault> {
        let mut bytes = 0;
        while self.ahead.len() < ROWS_SAMPLED && bytes < BYTES_SAMPLED && self.read_ahead(header)? {
            bytes += self
                .ahead
                .back()
                .map_or(0, |row| row.cells.bytes() + row.cells.len());
        }
        let mut rows: Vec<&Cells> = self.ahead.iter().map(|row| &row.cells).collect();
        rows.retain(|row| !repeats_names(header, row) && !underlines(header, row));
        while let Some(&top_row) = rows.first()
            && self.labels.len() < MOST_LABEL_ROWS
            && Evidence::of(
                top_row,
                &header.names,
                &Sample::below(top_row, rows.iter().copied()),
            )
            .is_labels()
        {
            self.labels.push(top_row.clone());
            rows.retain(|&row| row != top_row);
        }
        self.sample = Some(Sample::below(&Cells::default(), rows.into_iter()));
        Ok(())
    }

    /// Says why a row is no record, or `None` if it is one.
    fn judge(
        &mut self,
        header: &Header,
        row: &Cells,
        line: u64,
    ) -> Result<Option<NonRecord>, Fault> {
        let Some(sample) = &self.sample else {
            let is_repeat =
                self.skipping == Skipping::RepeatedHeaders && header.is_repeated_by(row);
            return Ok(is_repeat.then_some(NonRecord::RepeatedHeader));
        };
        if repeats_names(header, row) {
            return Ok(Some(NonRecord::RepeatedHeader));
        }
        if reorders_names(header, row) {
            return Err(Cause::ReorderedHeader.at(line));
        }
        if self.labels.contains(row) || (self.records == 0 && underlines(header, row)) {
            return Ok(Some(NonRecord::Labels));
        }
        if self.total_lines.contains(&line) || is_total_among_numbers(row, sample) {
            return Ok(Some(NonRecord::Total));
        }
        let Some(total) = PossibleTotal::of(row) else {
            return Ok(is_remark(row, sample).then_some(NonRecord::Remark));
        };
        let above = Above {
            sample,
            records: self.records,
            last_record: &self.last_record,
        };
        let is_total =
            total.is_sure(&above) || (total.fits_the_end(&above) && self.is_at_end(header)?);
        Ok(is_total.then_some(NonRecord::Total))
    }

    /// Whether nothing follows but more totals and remarks.
    fn is_at_end(&mut self, header: &Header) -> Result<bool, Fault> {
        for index in 0..LONGEST_FOOTER {
            if index == self.ahead.len() && !self.read_ahead(header)? {
                return Ok(true);
            }
            let row = &self.ahead[index].cells;
            if !has_total_label(row) && !is_lone_phrase(row) {
                return Ok(false);
            }
        }
        Ok(false)
    }
}

/// Whether the row has a line of dashes under each name, as a database's console writes it.
fn underlines(header: &Header, row: &Cells) -> bool {
    (0..header.names.len()).all(|position| is_underline(row.get(position).trim()))
}

fn is_underline(cell: &str) -> bool {
    cell.len() > 1 && cell.bytes().all(|byte| b"-=".contains(&byte))
}

/// Whether two names differ only in case, spaces and punctuation.
fn is_same_name(one: &str, other: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = char> {
        name.chars()
            .filter(|c| c.is_alphanumeric())
            .map(|c| c.to_ascii_lowercase())
    }
    letters(one).eq(letters(other))
}

/// Whether the row is the header, in any spelling. In a table of one column, only the very same
/// spelling is.
fn repeats_names(header: &Header, row: &Cells) -> bool {
    if header.named_width < 2 {
        return header.is_repeated_by(row);
    }
    header
        .names
        .iter()
        .enumerate()
        .all(|(position, name)| is_same_name(name, row.get(position)))
}

/// Whether the row has the header's names in another order.
fn reorders_names(header: &Header, row: &Cells) -> bool {
    if header.named_width < 2
        || !header
            .names
            .iter()
            .any(|name| !name.is_empty() && name == row.get(0))
    {
        return false;
    }
    let mut names: Vec<&str> = header
        .names
        .iter()
        .map(String::as_str)
        .filter(|name| !name.is_empty())
        .collect();
    let mut cells: Vec<&str> = row.filled().map(|(_, cell)| cell).collect();
    names.sort_unstable();
    cells.sort_unstable();
    // Numbered columns may well hold their own numbers.
    names == cells
        && names
            .iter()
            .any(|name| name.len() > 1 && name.contains(char::is_alphabetic))
}
