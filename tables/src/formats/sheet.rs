//! The cells of one sheet, as a grid.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::ops::Range;

use bytes::Bytes;
use calamine::{Data, Dimensions, Reader as _, Sheets, Xlsx};

use super::cell_text::{DateStyle, digit_mask, text};
use super::parse;
use super::workbook::FORMAT;
use crate::Grid;
use crate::error::Cause;
use crate::limits::FileSize;

/// Stands for a formula that a program wrote and no spreadsheet has worked out. It is spelt as Excel's errors are.
const NO_RESULT: &str = "#NOT_CALCULATED!";

type Position = (u32, u32);
pub(super) type Book = Sheets<Cursor<Bytes>>;

struct Filler<'a> {
    grid: Grid,
    last: Option<Position>,
    file: &'a FileSize,
}

impl Filler<'_> {
    fn put(&mut self, (row, column): Position, text: &str) -> Result<(), Cause> {
        if text.is_empty() {
            return Ok(());
        }
        if self.last.replace((row, column)) >= Some((row, column)) {
            return Err(Cause::Damaged { format: FORMAT, why: String::from("its cells are out of order") });
        }
        while self.grid.len() < row as usize {
            self.grid.end_row(self.grid.len() as u64 + 1);
            self.grid.check_size(self.file)?;
        }
        self.grid.put(column as usize, text);
        self.grid.check_size(self.file)
    }

    fn finish(mut self) -> Grid {
        self.grid.end_row(self.grid.len() as u64 + 1);
        self.grid
    }
}

/// Every row from the first, and from column A.
pub(super) fn read(book: &mut Book, name: &str, dates: DateStyle, file: &FileSize) -> Result<Grid, Cause> {
    let mut filler = Filler { grid: Grid::default(), last: None, file };
    if let Sheets::Xlsx(book) = book {
        let (masks, masked) = parse(FORMAT, || masked_cells(book, name))?;
        let mut cells = parse(FORMAT, || book.worksheet_cells_reader(name))?;
        while let Some(cell) = parse(FORMAT, || cells.next_cell_with_formula_metadata())? {
            let mask = masked.get(&cell.pos).and_then(|&style| masks[style].as_deref());
            match cell.value.into() {
                Data::Empty if cell.formula.is_some() => filler.put(cell.pos, NO_RESULT)?,
                value => filler.put(cell.pos, &text(value, mask, dates))?,
            }
        }
    } else {
        let range = parse(FORMAT, || book.worksheet_range(name))?;
        let (top, left) = range.start().unwrap_or_default();
        for (row, column, cell) in range.used_cells() {
            filler.put((top + row as u32, left + column as u32), &text(cell.clone(), None, dates))?;
        }
    }
    Ok(filler.finish())
}

/// Per style, its mask; and the style of each cell that has one.
type Masks = (Vec<Option<String>>, BTreeMap<Position, usize>);

/// calamine gives a cell with its style or with its formula, so a workbook with masks is read twice.
fn masked_cells(book: &mut Xlsx<Cursor<Bytes>>, name: &str) -> Result<Masks, calamine::XlsxError> {
    let (mut cells, mut masked) = (book.worksheet_cells_reader(name)?, BTreeMap::new());
    let masks: Vec<_> =
        cells.styles().iter().map(|style| digit_mask(&style.number_format.as_ref()?.format_code)).collect();
    if masks.iter().any(Option::is_some) {
        while let Some((cell, style)) = cells.next_cell_with_style_id()? {
            masked.extend(masks.get(style).and_then(Option::as_ref).map(|_| (cell.get_position(), style)));
        }
    }
    Ok((masks, masked))
}

/// A cell that is merged downwards is a cell of each of those rows, though the file has it only in the first.
/// Also gives the rows of each such cell.
pub(super) fn fill_merged(
    book: &mut Book,
    name: &str,
    grid: Grid,
    file: &FileSize,
) -> Result<(Grid, Vec<Range<usize>>), Cause> {
    let mut merges: Vec<Dimensions> = match book {
        Sheets::Xlsx(book) => parse(FORMAT, || book.merge_cells_by_sheet_name(name))?,
        Sheets::Xls(book) => parse(FORMAT, || book.merge_cells_by_sheet_name(name))?,
        _ => Vec::new(),
    };
    merges.retain(|merge| merge.start.0 < merge.end.0);
    if merges.is_empty() {
        return Ok((grid, Vec::new()));
    }
    let spans = merges.iter().map(|merge| merge.start.0 as usize..merge.end.0 as usize + 1).collect();
    merges.sort_by_key(|merge| merge.start);
    let (mut merges, mut filler) = (merges.into_iter().peekable(), Filler { grid: Grid::default(), last: None, file });
    // By column, the last row and the text.
    let mut open: BTreeMap<usize, (u32, &str)> = BTreeMap::new();
    for (row, at) in grid.rows().zip(0..).filter(|(row, _)| !row.is_blank()) {
        while let Some(Dimensions { start: (top, left), end }) = merges.next_if(|merge| merge.start.0 <= at) {
            open.insert(left as usize, (end.0, grid.row(top as usize).cell(left as usize)));
        }
        open.retain(|_, (bottom, text)| *bottom >= at && !text.is_empty());
        for column in 0..row.cells().len().max(open.keys().next_back().map_or(0, |last| last + 1)) {
            filler.put((at, column as u32), open.get(&column).map_or(row.cell(column), |&(_, text)| text))?;
        }
    }
    Ok((filler.finish(), spans))
}
