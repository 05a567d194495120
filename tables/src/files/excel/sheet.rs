//! The cells of one sheet, as a grid.

use std::collections::{BTreeMap, HashMap};
use std::io::Cursor;

use bytes::Bytes;
use calamine::{Data, Dimensions, Reader as _, Sheets, Xlsb, Xlsx, XlsxFormulaMetadata};

use super::cell_text::{DateStyle, text};
use super::masks::Mask;
use super::ods;
use super::workbook::FORMAT;
use crate::Grid;
use crate::error::Cause;
use crate::files::parse;
use crate::limits::FileSize;
use crate::reader::Sheet;

/// Stands for a formula that a program wrote and no spreadsheet has worked out. It is spelt as
/// Excel's errors are.
const NO_RESULT: &str = "#NOT_CALCULATED!";

/// A row and a column, counted from 0.
pub(super) type Position = (u32, u32);

/// An open workbook, with what calamine does not say about it.
pub(super) struct Book {
    pub sheets: Sheets<Cursor<Bytes>>,
    pub file: FileSize,
    /// Whether the program that wrote it asks for its formulas to be worked out on opening.
    pub awaits_calculation: bool,
    /// False if no cell is merged. Asking calamine takes another pass over the whole sheet.
    pub may_have_merges: bool,
    /// The extras of each sheet of an OpenDocument file, by the sheet's name.
    pub ods_extras: HashMap<String, ods::Extras>,
}

/// Builds a grid from cells that come in reading order, and holds it to the size limits.
struct Filler<'a> {
    grid: Grid,
    last: Option<Position>,
    file: &'a FileSize,
}

impl<'a> Filler<'a> {
    fn new(file: &'a FileSize) -> Self {
        Self {
            grid: Grid::default(),
            last: None,
            file,
        }
    }

    fn put(&mut self, (row, column): Position, text: &str) -> Result<(), Cause> {
        if text.is_empty() {
            return Ok(());
        }
        if self.last.replace((row, column)) >= Some((row, column)) {
            return Err(Cause::Damaged {
                format: FORMAT,
                why: String::from("its cells are out of order"),
            });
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

impl Book {
    /// Reads every row of a sheet from the first, and from column A. A merged cell is only in its
    /// first row.
    pub fn read(&mut self, name: &str, dates: DateStyle) -> Result<Sheet, Cause> {
        let mut filler = Filler::new(&self.file);
        let mut total_lines = Vec::new();
        match &mut self.sheets {
            Sheets::Xlsx(book) => {
                total_lines = read_xlsx(book, name, dates, self.awaits_calculation, &mut filler)?
            }
            Sheets::Xlsb(book) => read_xlsb(book, name, dates, &mut filler)?,
            book => {
                let range = parse(FORMAT, || book.worksheet_range(name))?;
                let (top, left) = range.start().unwrap_or_default();
                let extras = self.ods_extras.get(name);
                for (row, column, cell) in range.used_cells() {
                    let position = (top + row as u32, left + column as u32);
                    match extras.and_then(|extras| extras.padded_number(position)) {
                        Some(shown) => filler.put(position, shown)?,
                        None => filler.put(position, &text(cell.clone(), None, dates))?,
                    }
                }
            }
        }
        Ok(Sheet {
            grid: filler.finish(),
            merged_rows: Vec::new(),
            total_lines,
        })
    }

    /// Copies each cell that is merged downwards into all of its rows, since the file has it only
    /// in the first.
    pub fn fill_merged(&mut self, name: &str, sheet: Sheet) -> Result<Sheet, Cause> {
        if !self.may_have_merges {
            return Ok(sheet);
        }
        let merges = self.downward_merges(name)?;
        if merges.is_empty() {
            return Ok(sheet);
        }
        let merged_rows = merges
            .iter()
            .map(|merge| merge.start.0 as usize..merge.end.0 as usize + 1)
            .collect();
        Ok(Sheet {
            grid: spread_merges(&sheet.grid, merges, &self.file)?,
            merged_rows,
            total_lines: sheet.total_lines,
        })
    }

    /// The merged cells of a sheet that span several rows.
    fn downward_merges(&mut self, name: &str) -> Result<Vec<Dimensions>, Cause> {
        let mut merges: Vec<Dimensions> = match &mut self.sheets {
            Sheets::Xlsx(book) => parse(FORMAT, || book.merge_cells_by_sheet_name(name))?,
            Sheets::Xlsb(book) => parse(FORMAT, || book.merge_cells_by_sheet_name(name))?,
            Sheets::Xls(book) => parse(FORMAT, || book.merge_cells_by_sheet_name(name))?,
            Sheets::Ods(_) => self
                .ods_extras
                .get(name)
                .map(|extras| extras.merges.clone())
                .unwrap_or_default(),
        };
        merges.retain(|merge| merge.start.0 < merge.end.0);
        Ok(merges)
    }
}

/// A copy of the grid with the text of each merged cell in every row that it spans. Blank rows stay
/// blank.
fn spread_merges(grid: &Grid, mut merges: Vec<Dimensions>, file: &FileSize) -> Result<Grid, Cause> {
    merges.sort_by_key(|merge| merge.start);
    let mut merges = merges.into_iter().peekable();
    let mut filler = Filler::new(file);
    // The merged cells that reach the current row, by column. Each has its last row and its text.
    let mut open: BTreeMap<usize, (u32, &str)> = BTreeMap::new();
    for (row, row_index) in grid.rows().zip(0..) {
        if row.is_blank() {
            continue;
        }
        while let Some(merge) = merges.next_if(|merge| merge.start.0 <= row_index) {
            let (top, left) = merge.start;
            let (bottom, _) = merge.end;
            let text = grid.row(top as usize).cell(left as usize);
            open.insert(left as usize, (bottom, text));
        }
        open.retain(|_, (bottom, text)| *bottom >= row_index && !text.is_empty());
        let merged_width = open.keys().next_back().map_or(0, |last| last + 1);
        for column in 0..row.cells().len().max(merged_width) {
            let text = open
                .get(&column)
                .map_or(row.cell(column), |&(_, text)| text);
            filler.put((row_index, column as u32), text)?;
        }
    }
    Ok(filler.finish())
}

/// Reads a sheet of an `.xlsx` file into `filler`, and gives the lines of its total rows.
fn read_xlsx(
    book: &mut Xlsx<Cursor<Bytes>>,
    name: &str,
    dates: DateStyle,
    awaits_calculation: bool,
    filler: &mut Filler,
) -> Result<Vec<u64>, Cause> {
    let masks = parse(FORMAT, || SheetMasks::read(book, name))?;
    let mut cells = parse(FORMAT, || book.worksheet_cells_reader(name))?;
    let mut summing_lines = Vec::new();
    while let Some(cell) = parse(FORMAT, || cells.next_cell_with_formula_metadata())? {
        if let Some(XlsxFormulaMetadata::Normal { formula }) = &cell.formula
            && totals_table_column(formula)
        {
            summing_lines.push(u64::from(cell.pos.0) + 1);
        }

        let value: Data = cell.value.into();
        // A program that cannot work out formulas stores no result, or else 0.
        if cell.formula.is_some()
            && (value == Data::Empty || (awaits_calculation && is_zero(&value)))
        {
            filler.put(cell.pos, NO_RESULT)?;
        } else {
            filler.put(cell.pos, &text(value, masks.of_cell(cell.pos), dates))?;
        }
    }
    // A table has one total row. A column may have that formula in every row.
    let runs = summing_lines.chunk_by(|line, next| *next <= line + 1);
    Ok(runs
        .filter(|run| run.first() == run.last())
        .map(|run| run[0])
        .collect())
}

fn is_zero(value: &Data) -> bool {
    match value {
        Data::Float(number) => *number == 0.0,
        Data::DateTime(time) => time.as_f64() == 0.0,
        _ => false,
    }
}

/// Whether a formula is one that Excel puts in a table's total row, such as
/// `SUBTOTAL(109,[Amount])`.
fn totals_table_column(formula: &str) -> bool {
    formula.starts_with("SUBTOTAL(") && formula.ends_with("])") && !formula.contains("This Row")
}

/// Reads a sheet of an `.xlsb` file into `filler`. It goes cell by cell, since a whole range would
/// hold every empty cell too.
fn read_xlsb(
    book: &mut Xlsb<Cursor<Bytes>>,
    name: &str,
    dates: DateStyle,
    filler: &mut Filler,
) -> Result<(), Cause> {
    let mut cells = parse(FORMAT, || book.worksheet_cells_reader(name))?;
    while let Some(cell) = parse(FORMAT, || cells.next_cell())? {
        filler.put(
            cell.get_position(),
            &text(cell.get_value().clone().into(), None, dates),
        )?;
    }
    Ok(())
}

/// The number formats that add zeros, and the cells of one sheet that have them.
struct SheetMasks {
    /// The mask of each style, if it has one.
    by_style: Vec<Option<Mask>>,
    /// The style of each cell that has a mask.
    styles: BTreeMap<Position, usize>,
}

impl SheetMasks {
    /// Makes a separate pass over the sheet if the workbook has any mask, since calamine gives a
    /// cell with its style or with its formula, but not with both.
    fn read(book: &mut Xlsx<Cursor<Bytes>>, name: &str) -> Result<Self, calamine::XlsxError> {
        let mut cells = book.worksheet_cells_reader(name)?;
        let by_style: Vec<_> = cells
            .styles()
            .iter()
            .map(|style| Mask::of(&style.number_format.as_ref()?.format_code))
            .collect();
        let mut styles = BTreeMap::new();
        if by_style.iter().any(Option::is_some) {
            while let Some((cell, style)) = cells.next_cell_with_style_id()? {
                if by_style.get(style).is_some_and(Option::is_some) {
                    styles.insert(cell.get_position(), style);
                }
            }
        }
        Ok(Self { by_style, styles })
    }

    fn of_cell(&self, position: Position) -> Option<&Mask> {
        let &style = self.styles.get(&position)?;
        self.by_style[style].as_ref()
    }
}
