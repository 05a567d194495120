//! Reads Excel workbooks. A cell is the text that it stands for: no `10001.0`, no serial number, and no lost zero.

use std::io::Cursor;

use bytes::Bytes;
use calamine::{Data, ExcelDateTime, Reader as _, SheetType, SheetVisible, Sheets, Xls, Xlsx};

use super::parse;
use crate::content::{Container, Content};
use crate::error::{Cause, ReadError};
use crate::{Grid, Place, ReadOptions, Reader, float_text, snake_case, time_text};

const FORMAT: &str = "Excel workbook";

/// How a date cell is spelt.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DateStyle {
    /// `2022-03-07`, and then any time of day.
    Iso,
    /// `03/07/2022`.
    MonthFirst,
}

/// An `.xls` or `.xlsx` file.
pub struct Workbook {
    label: String,
    sheets: Sheets<Cursor<Bytes>>,
}

impl Workbook {
    pub fn open(place: &Place) -> Result<Self, ReadError> {
        Self::of(place.to_string(), place.open().map_err(|cause| cause.at_place(place))?)
    }

    pub(crate) fn of(label: String, content: Content) -> Result<Self, ReadError> {
        let container = content.container;
        let sheets = content.into_bytes().map(Cursor::new).and_then(|bytes| match container {
            Container::Xls => parse(FORMAT, || Xls::new(bytes).map(Sheets::Xls)),
            Container::Zip => parse(FORMAT, || Xlsx::new(bytes).map(Sheets::Xlsx)),
            Container::Text | Container::Parquet => Err(Cause::NoWorkbook),
        });
        Ok(Self { sheets: sheets.map_err(|cause| cause.in_file(&label))?, label })
    }

    /// The sheets that hold cells and are not hidden.
    pub fn sheet_names(&self) -> Vec<String> {
        let shown = self.sheets.sheets_metadata().iter().filter(|sheet| sheet.visible == SheetVisible::Visible);
        shown.filter(|sheet| sheet.typ == SheetType::WorkSheet).map(|sheet| sheet.name.clone()).collect()
    }

    /// Every row of a sheet, from the first, and from column A.
    pub fn sheet(&mut self, name: &str, dates: DateStyle) -> Result<Grid, ReadError> {
        let mut grid = Grid::default();
        let mut last = None;
        let mut put = |(row, column): (u32, u32), text: String| {
            if !text.is_empty() {
                (grid.len() as u64..row.into()).for_each(|ended| grid.end_row(ended + 1));
                grid.put(column as usize, &text);
                if last.replace((row, column)) >= Some((row, column)) {
                    return Err(calamine::Error::Msg("its cells are out of order"));
                }
            }
            Ok(())
        };
        let read = parse(FORMAT, || match &mut self.sheets {
            Sheets::Xlsx(workbook) => {
                let mut cells = workbook.worksheet_cells_reader(name)?;
                let masks: Vec<_> =
                    cells.styles().iter().map(|style| digit_mask(&style.number_format.as_ref()?.format_code)).collect();
                while let Some((cell, style)) = cells.next_cell_with_style_id()? {
                    put(
                        cell.get_position(),
                        text(cell.get_value().clone().into(), masks.get(style).and_then(Option::as_deref), dates),
                    )?;
                }
                Ok(())
            }
            workbook => {
                let range = workbook.worksheet_range(name)?;
                let (top, left) = range.start().unwrap_or_default();
                range.used_cells().try_for_each(|(row, column, cell)| {
                    put((top + row as u32, left + column as u32), text(cell.clone(), None, dates))
                })
            }
        });
        read.map_err(|cause| cause.in_file(&format!("{} (sheet `{name}`)", self.label)))?;
        grid.end_row(grid.len() as u64 + 1);
        Ok(grid)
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
            match Reader::of_sheet(&self.label, (all.len() > 1).then_some(name), grid, options) {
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

/// A format such as `00000` or `000-00-0000`, which shows zeros that the number lacks.
fn digit_mask(format: &str) -> Option<String> {
    let mask = format.replace(['\\', '"'], "");
    (mask.contains('0') && mask.bytes().all(|byte| b"0- ".contains(&byte))).then_some(mask)
}

fn text(cell: Data, mask: Option<&str>, dates: DateStyle) -> String {
    let number = match cell {
        Data::Float(number) => float_text(number),
        Data::Int(number) => number.to_string(),
        Data::DateTime(time) => return date_text(&time, dates),
        Data::DateTimeIso(iso) => return styled(time_text(&iso), dates),
        Data::String(text) => return text,
        other => return other.to_string(),
    };
    let Some(mask) = mask.filter(|_| number.bytes().all(|byte| byte.is_ascii_digit())) else { return number };
    let mut digits = number.chars().rev();
    let shown: Vec<char> =
        mask.chars().rev().map(|c| if c == '0' { digits.next().unwrap_or('0') } else { c }).collect();
    shown.into_iter().chain(digits).collect::<Vec<_>>().into_iter().rev().collect()
}

fn date_text(time: &ExcelDateTime, dates: DateStyle) -> String {
    const LAST_DAY: f64 = 2_958_466.0;
    if time.is_duration() || !(0.0..LAST_DAY).contains(&time.as_f64()) {
        return float_text(time.as_f64());
    }
    let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
    let clock = format!("{hour:02}:{minute:02}:{second:02}");
    if time.as_f64() < 1.0 {
        clock
    } else {
        styled(time_text(&format!("{year:04}-{month:02}-{day:02} {clock}")), dates)
    }
}

fn styled(iso: String, dates: DateStyle) -> String {
    match iso.splitn(4, ['-', ' ']).collect::<Vec<_>>()[..] {
        [year, month, day, ..] if dates == DateStyle::MonthFirst => format!("{month}/{day}/{year}"),
        _ => iso,
    }
}
