//! Opens Excel workbooks, and finds the sheet with the table.

use std::io::{self, Cursor, Read};

use bytes::Bytes;
use calamine::{Reader as _, SheetType, SheetVisible, Sheets, Xls, XlsOptions, Xlsx};
use zip::ZipArchive;

use super::cell_text::DateStyle;
use super::parse;
use super::sheet::{self, Book};
use crate::content::{Container, Content};
use crate::error::{Cause, ReadError};
use crate::limits::{FileSize, UNPACKED};
use crate::{Grid, Place, ReadOptions, Reader, snake_case};

pub(super) const FORMAT: &str = "Excel workbook";

/// An `.xls` or `.xlsx` file.
pub struct Workbook {
    label: String,
    sheets: Book,
    file: FileSize,
}

impl Workbook {
    pub fn open(place: &Place) -> Result<Self, ReadError> {
        Self::of(place.to_string(), place.open().map_err(|cause| cause.at_place(place))?)
    }

    pub(crate) fn of(label: String, content: Content) -> Result<Self, ReadError> {
        let (container, file) = (content.container, content.file.clone());
        let sheets = content.into_bytes().map(Cursor::new).and_then(|bytes| match container {
            Container::Xls => open_xls(bytes),
            Container::Zip => open_xlsx(bytes, &file),
            Container::Text | Container::Parquet => Err(Cause::NoWorkbook),
        });
        Ok(Self { sheets: sheets.map_err(|cause| cause.in_file(&label))?, label, file })
    }

    /// The sheets that hold cells and are not hidden.
    pub fn sheet_names(&self) -> Vec<String> {
        let shown = self.sheets.sheets_metadata().iter().filter(|sheet| sheet.visible == SheetVisible::Visible);
        shown.filter(|sheet| sheet.typ == SheetType::WorkSheet).map(|sheet| sheet.name.clone()).collect()
    }

    /// Every row of a sheet, from the first, and from column A.
    pub fn sheet(&mut self, name: &str, dates: DateStyle) -> Result<Grid, ReadError> {
        sheet::read(&mut self.sheets, name, dates, &self.file).map_err(|cause| self.in_sheet(name, cause))
    }

    fn in_sheet(&self, name: &str, cause: Cause) -> ReadError {
        cause.in_file(&format!("{} (sheet `{name}`)", self.label))
    }

    /// The table on the sheet that `options` names, or else on the one that names the most wanted columns.
    pub fn table(&mut self, options: &ReadOptions) -> Result<Reader, ReadError> {
        let all = self.sheets.sheet_names();
        let names = match &options.sheet {
            None => self.sheet_names(),
            Some(wanted) => {
                let exact = all.iter().find(|&name| name == wanted);
                let found = exact.or_else(|| all.iter().find(|name| snake_case(name) == snake_case(wanted)));
                vec![found.cloned().ok_or_else(|| {
                    Cause::NoSheet { name: wanted.clone(), sheets: all.join(", ") }.in_file(&self.label)
                })?]
            }
        };
        let (mut best, mut failure): (Vec<(usize, &str, Reader)>, _) = (Vec::new(), Cause::Empty);
        for name in &names {
            let grid = self.sheet(name, DateStyle::Iso)?;
            let grid = sheet::fill_merged(&mut self.sheets, name, grid, &self.file);
            let (grid, merged) = grid.map_err(|cause| self.in_sheet(name, cause))?;
            match Reader::of_sheet(&self.label, (all.len() > 1).then_some(name), grid, &merged, options) {
                Ok(reader) => {
                    let named =
                        options.wanted.iter().filter(|column| !matches!(reader.position(column), Ok(None))).count();
                    let most = best.first().map_or(named, |best| best.0.max(named));
                    best.push((named, name, reader));
                    best.retain(|sheet| sheet.0 == most);
                }
                Err(cause) => failure = cause,
            }
        }
        if best.len() > 1 {
            return Err(Cause::SeveralSheets(best.iter().map(|sheet| sheet.1).collect::<Vec<_>>().join(", "))
                .in_file(&self.label));
        }
        best.pop().map(|(.., reader)| reader).ok_or_else(|| failure.in_file(&self.label))
    }
}

fn open_xls(bytes: Cursor<Bytes>) -> Result<Book, Cause> {
    // calamine holds every cell of a sheet's rectangle, however few are filled.
    let mut options = XlsOptions::default();
    options.max_cells = 5_000_000 + 10 * bytes.get_ref().len();
    parse(FORMAT, || Xls::new_with_options(bytes, options).map(Sheets::Xls))
}

/// calamine stops short of each part's checksum, and unpacks without a limit. So all is unpacked once beforehand.
fn open_xlsx(bytes: Cursor<Bytes>, file: &FileSize) -> Result<Book, Cause> {
    let (mut archive, mut size) = (parse(FORMAT, || ZipArchive::new(bytes.clone()))?, 0);
    for at in 0..archive.len() {
        let mut part = parse(FORMAT, || archive.by_index(at))?;
        while let read @ 1.. = parse(FORMAT, || io::copy(&mut part.by_ref().take(1 << 20), &mut io::sink()))? {
            size += read;
            file.allows(UNPACKED, size)?;
        }
    }
    parse(FORMAT, || Xlsx::new(bytes).map(Sheets::Xlsx))
}
