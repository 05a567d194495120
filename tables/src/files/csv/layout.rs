//! Finds the delimiter, the way that quotes are escaped, and where in the text the table lies.

use std::iter;

use super::escapes::{Escape, find_escape};
use super::parser::{Parser, Position};
use crate::cells::{Cells, NumberedRow};
use crate::error::Cause;
use crate::files::fixed_width::looks_fixed_width;
use crate::files::text::{BYTE_ORDER_MARK, LINE_ENDS};
use crate::table_start::{self, TableStart};
use crate::{ColumnNames, ReadOptions};

/// The delimiters that are tried. The last wins a tie.
const DELIMITERS: [u8; 4] = *b"|\t;,";
/// How many rows a delimiter must split evenly.
const ROWS_SPLIT: usize = 20;
const SNIFFED_BYTES: usize = 64 * 1024;

pub(super) struct Layout {
    /// A parser whose next row is the header or, where there is none, the first row of data.
    pub parser: Parser,
    pub start: TableStart,
    /// How the file escapes quotes, or `None` until a row shows it.
    pub escape: Option<Escape>,
}

pub(super) fn find_layout(text: &str, options: &ReadOptions) -> Result<Layout, Cause> {
    if let Some(delimiter) = options
        .delimiter
        .filter(|&delimiter| !can_delimit(delimiter))
    {
        return Err(Cause::UnusableDelimiter(delimiter.into()));
    }
    let mut top = Position::START;
    for _ in 0..options.skip_rows {
        top.skip_line(text);
    }
    let table = &text[top.offset..];
    let declared = declared_delimiter(table);
    if declared.is_some() {
        top.skip_line(text);
    }
    let stated = options.delimiter.or(declared);
    let found = stated
        .or_else(|| naming_most_columns(text, top, options))
        .or_else(|| splitting_evenly(text, top));
    let delimiter = found.or_else(|| sniff(table)).unwrap_or(b',');
    let escape = find_escape(text, top, delimiter);
    let mut parser = Parser::new(top, delimiter, escape.unwrap_or(Escape::Doubled));
    let start = table_start::find(top_rows(&mut parser, text), options)?;
    if stated.is_none() && lacks_layout(table, &start, options) {
        return Err(Cause::NeedsLayout);
    }
    // Go back, and pass over only the rows above the table.
    parser.position = top;
    top_rows(&mut parser, text).take(start.row).for_each(drop);
    Ok(Layout {
        parser,
        start,
        escape,
    })
}

/// Whether a table of records is of fixed width. A file that has a wanted column is read whatever
/// it looks like, and so is one that is meant to have a single column.
fn lacks_layout(text: &str, start: &TableStart, options: &ReadOptions) -> bool {
    let is_suspect = match &options.column_names {
        ColumnNames::InHeader => start.wanted_columns == 0,
        ColumnNames::Numbered => options.wanted.iter().any(|name| name == "column_2"),
        ColumnNames::Given(names) => names.len() > 1,
    };
    options.records_only && is_suspect && looks_fixed_width(text, options.wanted.len() > 1)
}

/// The delimiter under which the header names the most wanted columns, if it names any.
fn naming_most_columns(text: &str, top: Position, options: &ReadOptions) -> Option<u8> {
    if options.wanted.is_empty() || options.column_names != ColumnNames::InHeader {
        return None;
    }
    let headers = DELIMITERS.into_iter().filter_map(|delimiter| {
        let mut parser = Parser::new(top, delimiter, Escape::Doubled);
        let start = table_start::find(top_rows(&mut parser, text), options).ok()?;
        Some((delimiter, start))
    });
    let (delimiter, header) = headers.max_by_key(|(_, header)| header.rank())?;
    (header.wanted_columns > 0).then_some(delimiter)
}

/// A delimiter other than the comma that gives each of the first rows the same number of cells. In
/// a file without a header, decimal commas would do so too, and mislead the sniffer.
fn splitting_evenly(text: &str, top: Position) -> Option<u8> {
    [b'\t', b';', b'|'].into_iter().find(|&delimiter| {
        let mut parser = Parser::new(top, delimiter, Escape::Doubled);
        let rows = top_rows(&mut parser, text)
            .take(ROWS_SPLIT)
            .filter(|row| !row.cells.is_blank());
        let widths: Vec<usize> = rows.map(|row| row.cells.len()).collect();
        widths.len() > 1 && widths.iter().all(|&width| width > 2 && width == widths[0])
    })
}

fn can_delimit(byte: u8) -> bool {
    byte.is_ascii() && !matches!(byte, b'"' | b'\r' | b'\n')
}

/// The delimiter that a first line such as `sep=;` declares, as it does for Excel.
fn declared_delimiter(text: &str) -> Option<u8> {
    let line = text
        .trim_start_matches(BYTE_ORDER_MARK)
        .split(LINE_ENDS)
        .next()?;
    let (key, value) = line.trim_matches('"').split_once('=')?;
    let (&delimiter, padding) = value.as_bytes().split_first()?;
    let is_alone = padding
        .iter()
        .all(|&byte| byte == delimiter || byte == b' ');
    (key.eq_ignore_ascii_case("sep") && is_alone && can_delimit(delimiter)).then_some(delimiter)
}

/// The delimiter that csv-nose guesses from the start of the text.
fn sniff(text: &str) -> Option<u8> {
    let sample = &text[..text.floor_char_boundary(SNIFFED_BYTES)];
    let delimiter = csv_nose::Sniffer::new()
        .sniff_bytes(sample.as_bytes())
        .ok()?
        .dialect
        .delimiter;
    DELIMITERS.contains(&delimiter).then_some(delimiter)
}

/// Iterates over rows, and never fails. A title may hold a stray quote, so a line that can't be
/// parsed counts as one row, split as if quotes were text. Should that line be the header, reading
/// it reports the quote.
fn top_rows(parser: &mut Parser, text: &str) -> impl Iterator<Item = NumberedRow> {
    iter::from_fn(move || {
        let mut cells = Cells::default();
        let row_start = parser.position;
        if parser.next_row(text, &mut cells).transpose()?.is_err() {
            parser.position = row_start;
            cells = parser.split_line(text);
        }
        Some(NumberedRow {
            line: row_start.line,
            cells,
        })
    })
}
