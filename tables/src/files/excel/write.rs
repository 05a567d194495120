//! Writes a workbook of one sheet. Every cell is text, so Excel drops no zero and runs no formula.
//!
//! Such a workbook is a few fixed parts and a plain list of rows. They are written here, since a
//! spreadsheet library lays out one cell at a time on one thread, which took most of a run.

use std::io::{self, Write};
use std::ops::Range;

use zip::write::{SimpleFileOptions, StreamWriter};
use zip::{CompressionMethod, DateTime, ZipWriter};

use crate::error::WriteError;
use crate::files::writer::{Batch, ROWS_PER_TASK, Sink};

const MOST_ROWS: usize = 1_048_575;
const MOST_COLUMNS: usize = 16_384;
const MOST_CHARACTERS: usize = 32_767;
/// A larger part needs the zip format's extension, which Excel does not read from a stream.
const MOST_SHEET_BYTES: usize = 4_000_000_000;
const COLUMN_WIDTHS: Range<usize> = 16..60;

/// The parts that are the same in every workbook, by their names.
const FIXED_PARTS: [(&str, &str); 5] = [
    (
        "[Content_Types].xml",
        include_str!("parts/content_types.xml"),
    ),
    ("_rels/.rels", include_str!("parts/package_relations.xml")),
    ("xl/workbook.xml", include_str!("parts/workbook.xml")),
    (
        "xl/_rels/workbook.xml.rels",
        include_str!("parts/workbook_relations.xml"),
    ),
    ("xl/styles.xml", include_str!("parts/styles.xml")),
];
const SHEET: &str = "xl/worksheets/sheet1.xml";
/// The start of the sheet, which keeps its first row in view.
const SHEET_START: &str = r#"<?xml version="1.0" encoding="UTF-8" standalone="yes"?>
<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><sheetViews><sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>"#;
/// The styles of `parts/styles.xml`. Both are the format for text, and the second is bold.
const PLAIN: &str = r#" s="1""#;
const BOLD: &str = r#" s="2""#;

/// Starts a workbook with these column names.
pub(crate) fn sink<'a>(
    out: impl Write + Send + 'a,
    names: &[String],
) -> Result<Box<dyn Sink + 'a>, WriteError> {
    Ok(Box::new(XlsxSink::new(out, names)?))
}

/// Refuses a table that has more rows than a sheet holds.
pub(crate) fn check_rows(rows: usize) -> Result<(), WriteError> {
    if rows > MOST_ROWS {
        return Err(WriteError::Unfit(format!(
            "an Excel sheet holds 1,048,575 rows below its header, \
             and this table has {rows} or more"
        )));
    }
    Ok(())
}

struct XlsxSink<W: Write> {
    zip: ZipWriter<StreamWriter<W>>,
    names: Vec<String>,
    rows: usize,
    bytes: usize,
}

/// Some rows of the sheet.
#[derive(Default)]
struct EncodedRows {
    xml: String,
    rows: usize,
    /// The row among these, counted from 0, and the column of the first cell that is too long.
    long_cell: Option<(usize, usize)>,
}

impl<W: Write + Send> XlsxSink<W> {
    fn new(out: W, names: &[String]) -> Result<Self, WriteError> {
        if names.len() > MOST_COLUMNS {
            let cause = "the table has more columns than an Excel sheet";
            return Err(WriteError::Unfit(cause.into()));
        }
        // With a fixed date, the same table gives the same bytes.
        let options = SimpleFileOptions::default()
            .last_modified_time(DateTime::default())
            .compression_method(CompressionMethod::Deflated)
            .compression_level(Some(2));
        let mut zip = ZipWriter::new_stream(out);
        for (name, xml) in FIXED_PARTS {
            zip.start_file(name, options).map_err(io::Error::from)?;
            zip.write_all(xml.as_bytes())?;
        }
        zip.start_file(SHEET, options).map_err(io::Error::from)?;
        zip.write_all(sheet_start(names).as_bytes())?;
        Ok(Self {
            zip,
            names: names.to_vec(),
            rows: 0,
            bytes: 0,
        })
    }

    fn add(&mut self, encoded: &EncodedRows) -> Result<(), WriteError> {
        if let Some((row, column)) = encoded.long_cell {
            let name = &self.names[column];
            let row = self.rows + row + 2;
            return Err(WriteError::Unfit(format!(
                "an Excel cell holds 32,767 characters, and `{name}` has more in row {row}"
            )));
        }
        self.rows += encoded.rows;
        check_rows(self.rows)?;
        self.bytes += encoded.xml.len();
        if self.bytes > MOST_SHEET_BYTES {
            let cause = "an Excel sheet holds 4 GB, and this table needs more";
            return Err(WriteError::Unfit(cause.into()));
        }
        Ok(self.zip.write_all(encoded.xml.as_bytes())?)
    }
}

impl<W: Write + Send> Sink for XlsxSink<W> {
    fn write(&mut self, batch: &Batch) -> Result<(), WriteError> {
        batch.encode(
            ROWS_PER_TASK,
            |units| encode_rows(batch, units),
            |encoded| self.add(&encoded),
        )
    }

    fn finish(mut self: Box<Self>) -> Result<(), WriteError> {
        self.zip.write_all(b"</sheetData></worksheet>")?;
        self.zip.finish().map_err(io::Error::from)?;
        Ok(())
    }
}

/// The sheet up to the end of its header row.
fn sheet_start(names: &[String]) -> String {
    let mut xml = format!("{SHEET_START}<cols>");
    for (name, column) in names.iter().zip(1..) {
        let width = (name.len() + 2).clamp(COLUMN_WIDTHS.start, COLUMN_WIDTHS.end);
        xml += &format!(
            r#"<col min="{column}" max="{column}" width="{width}" style="1" customWidth="1"/>"#
        );
    }
    xml += "</cols><sheetData><row>";
    for name in names {
        push_cell(&mut xml, BOLD, name);
    }
    xml + "</row>"
}

/// Rows and cells that name no position follow one another, so these can be put anywhere.
fn encode_rows(batch: &Batch, units: Range<usize>) -> EncodedRows {
    let mut encoded = EncodedRows::default();
    for unit in units {
        batch.visit(unit, |column, text| {
            if text.len() > MOST_CHARACTERS && text.encode_utf16().count() > MOST_CHARACTERS {
                encoded.long_cell.get_or_insert((encoded.rows, column));
            }
            if column == 0 {
                encoded.xml += "<row>";
            }
            push_cell(&mut encoded.xml, PLAIN, text);
            if column + 1 == batch.width {
                encoded.xml += "</row>";
                encoded.rows += 1;
            }
        });
    }
    encoded
}

fn push_cell(xml: &mut String, style: &str, text: &str) {
    *xml += "<c";
    *xml += style;
    if text.is_empty() {
        *xml += "/>";
        return;
    }
    *xml += r#" t="inlineStr"><is><t"#;
    if text.starts_with(char::is_whitespace) || text.ends_with(char::is_whitespace) {
        *xml += r#" xml:space="preserve""#;
    }
    *xml += ">";
    // U+FFFE and U+FFFF, which XML forbids, start with the byte 0xEF.
    let is_plain = |byte: u8| byte >= b' ' && !matches!(byte, b'&' | b'<' | b'>' | b'_' | 0xEF);
    if text.bytes().all(is_plain) {
        *xml += text;
    } else {
        push_escaped(xml, text);
    }
    *xml += "</t></is></c>";
}

/// Excel writes a character that XML cannot hold as in `_x000D_`. The first character of a text that
/// only looks like that is written so too.
fn push_escaped(xml: &mut String, text: &str) {
    for (position, character) in text.char_indices() {
        match character {
            '&' => *xml += "&amp;",
            '<' => *xml += "&lt;",
            '>' => *xml += "&gt;",
            '\t' | '\n' => xml.push(character),
            '_' if starts_as_escape(&text.as_bytes()[position..]) => *xml += "_x005F_",
            '\0'..' ' | '\u{FFFE}' | '\u{FFFF}' => {
                *xml += &format!("_x{:04X}_", u32::from(character))
            }
            _ => xml.push(character),
        }
    }
}

fn starts_as_escape(text: &[u8]) -> bool {
    matches!(text.get(..7), Some([b'_', b'x', digits @ .., b'_']) if digits.iter().all(u8::is_ascii_hexdigit))
}
