//! Finds the delimiter, and where in the text the table lies.

use std::iter;

use super::split::{BYTE_ORDER_MARK, Splitter};
use crate::cells::Cells;
use crate::error::Cause;
use crate::header;
use crate::limits::MOST_COLUMNS;
use crate::reader::ReadOptions;

/// The last wins a tie.
const DELIMITERS: [u8; 4] = *b"|\t;,";
const SNIFFED_BYTES: usize = 64 * 1024;

/// A splitter whose next row is the header.
pub(super) fn find_layout(text: &str, options: &ReadOptions) -> Result<Splitter, Cause> {
    if let Some(delimiter) = options.delimiter.filter(|&delimiter| !can_delimit(delimiter)) {
        return Err(Cause::UnusableDelimiter(delimiter.into()));
    }
    let declared = declared_delimiter(text);
    let top = |delimiter| {
        let mut splitter = Splitter::new(delimiter);
        if declared.is_some() {
            splitter.skip_line(text);
        }
        splitter
    };
    let header_under = |delimiter| header::find(top_rows(&mut top(delimiter), text), options);
    let naming_most_columns = || {
        let headers = DELIMITERS.into_iter().filter_map(|delimiter| Some((delimiter, header_under(delimiter)?)));
        let (delimiter, header) = headers.max_by_key(|(_, header)| header.rank())?;
        (header.wanted_columns > 0).then_some(delimiter)
    };

    let delimiter = options.delimiter.or(declared).or_else(naming_most_columns).or_else(|| sniff(text)).unwrap_or(b',');
    let header = header_under(delimiter).ok_or(options.header_row.map_or(Cause::Empty, Cause::NoHeaderAt))?;
    let mut splitter = top(delimiter);
    top_rows(&mut splitter, text).take(header.row).for_each(drop);
    Ok(splitter)
}

fn can_delimit(byte: u8) -> bool {
    byte.is_ascii() && !matches!(byte, b'"' | b'\r' | b'\n')
}

/// Excel takes the delimiter from a first line such as `sep=;`.
fn declared_delimiter(text: &str) -> Option<u8> {
    let line = text.trim_start_matches(BYTE_ORDER_MARK).split(['\r', '\n']).next()?;
    let (key, value) = line.trim_matches('"').split_once('=')?;
    let (&delimiter, padding) = value.as_bytes().split_first()?;
    let is_alone = padding.iter().all(|&byte| byte == delimiter || byte == b' ');
    (key.eq_ignore_ascii_case("sep") && is_alone && can_delimit(delimiter)).then_some(delimiter)
}

fn sniff(text: &str) -> Option<u8> {
    let sample = &text[..text.floor_char_boundary(SNIFFED_BYTES)];
    let delimiter = csv_nose::Sniffer::new().sniff_bytes(sample.as_bytes()).ok()?.dialect.delimiter;
    DELIMITERS.contains(&delimiter).then_some(delimiter)
}

/// A title may hold a stray quote, so a line that can't be split counts as one row, split as if quotes were text.
/// Should that line be the header, reading it reports the quote.
fn top_rows(splitter: &mut Splitter, text: &str) -> impl Iterator<Item = Cells> {
    iter::from_fn(move || {
        let mut cells = Cells::default();
        let mut at_row = *splitter;
        if splitter.next_row(text, &mut cells).transpose()?.is_err() {
            cells.clear();
            let line = at_row.skip_line(text);
            let start = &line[..line.floor_char_boundary(MOST_COLUMNS)];
            start.split(char::from(at_row.delimiter)).for_each(|cell| cells.push(cell));
            *splitter = at_row;
        }
        Some(cells)
    })
}
