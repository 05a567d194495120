//! Opens workbooks, and finds the sheet with the table.

use std::collections::HashMap;
use std::io::{self, Cursor};

use calamine::{Ods, Reader as _, SheetType, SheetVisible, Sheets, Xls, XlsOptions, Xlsb, Xlsx};

use super::cell_text::DateStyle;
use super::ods;
use super::sheet::Book;
use crate::error::{Cause, ReadError};
use crate::files::archive::{Archive, ZippedWorkbook};
use crate::files::content::{Container, Content};
use crate::files::parse;
use crate::{Grid, Place, ReadOptions, Reader, snake_case};

pub(super) const FORMAT: &str = "Excel workbook";

/// An `.xlsx`, `.xlsb`, `.xls` or `.ods` file.
pub struct Workbook {
    label: String,
    book: Book,
}

impl Workbook {
    /// Opens a workbook, whose format is told by its content.
    pub fn open(place: &Place) -> Result<Self, ReadError> {
        let content = place.open().map_err(|cause| cause.at_place(place))?;
        Self::of_content(&place.to_string(), content)
    }

    pub(crate) fn of_content(label: &str, content: Content) -> Result<Self, ReadError> {
        let book = match content.container {
            Container::Xls => open_xls(content),
            Container::Zip => Archive::open(content).and_then(open_zipped),
            Container::Text | Container::Parquet => Err(Cause::NoWorkbook),
        };
        Self::new(label, book)
    }

    pub(crate) fn of_archive(label: &str, archive: Archive) -> Result<Self, ReadError> {
        Self::new(label, open_zipped(archive))
    }

    fn new(label: &str, book: Result<Book, Cause>) -> Result<Self, ReadError> {
        Ok(Self {
            book: book.map_err(|cause| cause.in_file(label))?,
            label: label.to_owned(),
        })
    }

    /// The sheets that hold cells and are not hidden.
    pub fn sheet_names(&self) -> Vec<String> {
        let shown = self
            .book
            .sheets
            .sheets_metadata()
            .iter()
            .filter(|sheet| sheet.visible == SheetVisible::Visible);
        shown
            .filter(|sheet| sheet.typ == SheetType::WorkSheet)
            .map(|sheet| sheet.name.clone())
            .collect()
    }

    /// Every row of a sheet, from the first, and from column A.
    pub fn sheet(&mut self, name: &str, dates: DateStyle) -> Result<Grid, ReadError> {
        self.book
            .read(name, dates)
            .map(|sheet| sheet.grid)
            .map_err(|cause| self.in_sheet(name, cause))
    }

    fn in_sheet(&self, name: &str, cause: Cause) -> ReadError {
        cause.in_file(&self.label).in_sheet(name)
    }

    /// The table on the sheet that `options` names, or else on the one that names the most wanted
    /// columns.
    pub fn table(&mut self, options: &ReadOptions) -> Result<Reader, ReadError> {
        let names = match &options.sheet {
            None => self.sheet_names(),
            Some(wanted) => vec![self.find_sheet(wanted)?],
        };
        let has_several = self.book.sheets.sheet_names().len() > 1;
        // The sheets that name the most wanted columns so far, and that number.
        let mut best: Vec<(&str, Reader)> = Vec::new();
        let mut most_named = 0;
        let mut failure = Cause::Empty;
        for name in &names {
            let sheet = self
                .book
                .read(name, DateStyle::Iso)
                .and_then(|sheet| self.book.fill_merged(name, sheet))
                .map_err(|cause| self.in_sheet(name, cause))?;
            let reader =
                match Reader::of_sheet(&self.label, has_several.then_some(name), sheet, options) {
                    Ok(reader) => reader,
                    Err(cause) => {
                        failure = cause;
                        continue;
                    }
                };
            let named = count_named(&reader, &options.wanted);
            if named > most_named {
                most_named = named;
                best.clear();
            }
            if named == most_named {
                best.push((name, reader));
            }
        }
        if best.len() > 1 {
            let tied: Vec<&str> = best.iter().map(|&(name, _)| name).collect();
            return Err(Cause::SeveralSheets(tied.join(", ")).in_file(&self.label));
        }
        let (_, reader) = best.pop().ok_or_else(|| failure.in_file(&self.label))?;
        Ok(reader)
    }

    /// The sheet that has exactly this name or, failing that, has it in snake case.
    fn find_sheet(&self, wanted: &str) -> Result<String, ReadError> {
        let all = self.book.sheets.sheet_names();
        let exact = all.iter().find(|&name| name == wanted);
        let found = exact.or_else(|| {
            all.iter()
                .find(|name| snake_case(name) == snake_case(wanted))
        });
        found.cloned().ok_or_else(|| {
            Cause::NoSheet {
                name: wanted.to_owned(),
                sheets: all.join(", "),
            }
            .in_file(&self.label)
        })
    }
}

/// How many of the wanted columns a table has. One that it has twice counts too.
fn count_named(reader: &Reader, wanted: &[String]) -> usize {
    wanted
        .iter()
        .filter(|column| !matches!(reader.position(column), Ok(None)))
        .count()
}

fn open_xls(content: Content) -> Result<Book, Cause> {
    let file = content.file.clone();
    let bytes = content.into_bytes()?;
    // calamine holds every cell of a sheet's rectangle, however few are filled.
    let mut options = XlsOptions::default();
    options.max_cells = 5_000_000 + 10 * bytes.len();
    let sheets = parse(FORMAT, || {
        Xls::new_with_options(Cursor::new(bytes), options).map(Sheets::Xls)
    })?;
    Ok(Book {
        sheets,
        file,
        awaits_calculation: false,
        may_have_merges: true,
        ods_extras: HashMap::new(),
    })
}

fn open_zipped(mut archive: Archive) -> Result<Book, Cause> {
    let kind = archive.workbook().ok_or(Cause::NoWorkbook)?;
    // calamine stops short of each part's checksum, and unpacks without a limit.
    let names_merged_cells = archive.check_parts("mergeCell")?;
    let file = archive.file.clone();
    let bytes = Cursor::new(archive.bytes.clone());
    let mut ods_extras = HashMap::new();
    let sheets = match kind {
        ZippedWorkbook::Xlsx => parse(FORMAT, || Xlsx::new(bytes).map(Sheets::Xlsx))?,
        ZippedWorkbook::Xlsb => parse(FORMAT, || Xlsb::new(bytes).map(Sheets::Xlsb))?,
        ZippedWorkbook::Ods => {
            let content = archive.part("content.xml")?.ok_or(Cause::NoWorkbook)?;
            ods_extras = ods::scan(content, &file)?;
            parse(ods::FORMAT, || Ods::new(bytes).map(Sheets::Ods))?
        }
    };
    Ok(Book {
        sheets,
        file,
        awaits_calculation: awaits_calculation(&mut archive)?,
        may_have_merges: names_merged_cells || kind != ZippedWorkbook::Xlsx,
        ods_extras,
    })
}

/// Whether the workbook's formulas have yet to be worked out. Programs that cannot do that set
/// `fullCalcOnLoad`, and a spreadsheet clears it when it saves.
fn awaits_calculation(archive: &mut Archive) -> Result<bool, Cause> {
    let Some(part) = archive.part("xl/workbook.xml")? else {
        return Ok(false);
    };
    let xml = io::read_to_string(part).unwrap_or_default();
    let setting = xml
        .split_once("fullCalcOnLoad=")
        .map(|(_, rest)| rest.trim_start_matches(['"', '\'']));
    Ok(setting.is_some_and(|value| value.starts_with('1') || value.starts_with("true")))
}
