//! Checks on a file's quotes, which csv-core takes on trust.

use super::escapes::Escape;
use crate::cells::Cells;
use crate::files::text::LINE_ENDS;

/// Whether each quoted cell of `row` ends at its closing quote. No cell may hold a quote.
pub(super) fn enclose_whole_cells(row: &str, cells: &Cells) -> bool {
    let row = row.as_bytes();
    let mut start = 0;
    for cell in cells.iter() {
        let is_quoted = row.get(start) == Some(&b'"');
        if is_quoted && row.get(start + 1 + cell.len()) != Some(&b'"') {
            return false;
        }
        start += cell.len() + if is_quoted { 3 } else { 1 };
    }
    true
}

/// Splits the text that follows an opening quote at the first quote that is not escaped.
pub(super) fn split_at_closing(opened: &str, escape: Escape) -> Option<(&str, &str)> {
    let mut offset = 0;
    loop {
        match opened.as_bytes().get(offset..)? {
            [] => return None,
            [b'"', b'"', ..] => offset += 2,
            [b'\\', ..] if escape == Escape::Backslash => offset += 2,
            [b'"', ..] => return Some((&opened[..offset], &opened[offset + 1..])),
            _ => offset += 1,
        }
    }
}

/// Gives `007` for `="007"`, which exports write to keep Excel from dropping the zeros.
pub(super) fn without_excel_guard(cell: &str) -> &str {
    let guarded = cell
        .strip_prefix("=\"")
        .and_then(|rest| rest.strip_suffix('"'));
    guarded.filter(|text| !text.contains('"')).unwrap_or(cell)
}

/// What the rows of a table look like as lines of text.
pub(super) struct RowForm {
    pub delimiter: char,
    pub columns: usize,
    /// Whether a space follows each delimiter.
    pub is_padded: bool,
}

impl RowForm {
    /// Whether a cell's lines are rows of the table. Two stray quotes, such as ditto or inch marks,
    /// make valid CSV of all that lies between them.
    pub fn has_swallowed_rows(&self, row: &Cells) -> bool {
        (0..row.len()).any(|position| {
            row.get(position).contains(self.delimiter) && self.holds_rows(row, position)
        })
    }

    /// Whether at least half of the later lines in the cell at `position` look like rows.
    fn holds_rows(&self, row: &Cells, position: usize) -> bool {
        let Some((first_line, others)) = row.get(position).split_once(LINE_ENDS) else {
            return false;
        };
        let is_first_whole = position + 1 + self.delimiters(first_line) == self.columns;
        let starts_with_code = self.starts_with_code(row.get(0));
        let mut lines = others.split(LINE_ENDS).peekable();
        let mut filled_lines = 0;
        let mut rows = 0;
        while let Some(line) = lines.next() {
            let cells_after = if lines.peek().is_none() {
                row.len() - position - 1
            } else {
                0
            };
            let delimiters = self.delimiters(line);
            let cells = delimiters + 1 + cells_after;
            let is_whole = cells == self.columns && is_first_whole;
            // Some programs leave off the empty cells at the end of a row.
            let is_nearly_whole =
                delimiters >= 2 && (self.columns / 2 + 1..=self.columns).contains(&cells);
            filled_lines += usize::from(!line.trim().is_empty());
            rows += usize::from(
                (is_whole || is_nearly_whole) && self.starts_with_code(line) == starts_with_code,
            );
        }
        rows > 0 && 2 * rows >= filled_lines
    }

    /// Counts the delimiters in a line. A comma or semicolon with a space after it belongs to a
    /// sentence or an address, unless the file pads every delimiter.
    fn delimiters(&self, line: &str) -> usize {
        let may_be_prose = matches!(self.delimiter, ',' | ';') && !self.is_padded;
        line.split(self.delimiter)
            .skip(1)
            .filter(|after| !(may_be_prose && after.starts_with(' ')))
            .count()
    }

    /// Whether the line's first cell is one word with a digit, as an id is.
    fn starts_with_code(&self, line: &str) -> bool {
        let first_cell = line
            .split([self.delimiter, '\r', '\n'])
            .next()
            .unwrap_or_default()
            .trim();
        first_cell.contains(|c: char| c.is_ascii_digit()) && !first_cell.contains(' ')
    }
}
