//! JSON Lines: one object per line. A key is a column, and a nested key `a.b` is one too.

use indexmap::IndexSet;

use super::JsonTable;
use crate::cells::Cells;
use crate::error::{Cause, Fault};
use crate::files::text::TextStream;
use crate::json_cells::{each_cell, json_cells};
use crate::limits::{FileSize, check_row};
use crate::{Grid, UnreadRow};

/// Collects objects as rows. Each new key adds a column.
#[derive(Default)]
pub(super) struct ObjectRows {
    names: IndexSet<String>,
    grid: Grid,
}

impl ObjectRows {
    /// Adds the object at this line as a row. If two of its keys give one name, the first counts.
    pub fn add(&mut self, object: &str, line: u64, file: &FileSize) -> Result<(), Cause> {
        check_row(0, object.len())?;
        let mut cells = Vec::new();
        each_cell(object, &mut |name, cell| {
            let (position, _) = self.names.insert_full(name);
            cells.push((position, cell));
        })?;
        cells.sort_by_key(|&(position, _)| position);
        cells.dedup_by_key(|&mut (position, _)| position);
        for (position, cell) in &cells {
            self.grid.put(*position, cell);
        }
        self.grid.check_size(file)?;
        self.grid.end_row(line);
        Ok(())
    }

    /// The keys in the order in which they first came, and the rows.
    pub fn finish(self) -> (Vec<String>, Grid) {
        (self.names.into_iter().collect(), self.grid)
    }
}

/// Reads a whole file of JSON Lines. With `sets_aside`, it passes over lines that are no objects.
pub(super) fn read(
    mut stream: TextStream,
    file: &FileSize,
    sets_aside: bool,
) -> Result<JsonTable, Fault> {
    let mut unread = Vec::new();
    let mut rows = ObjectRows::default();
    let mut number = 1;
    loop {
        let text = &stream.text;
        let end = if stream.is_at_end {
            text.len()
        } else {
            last_line_start(text)
        };
        for line in text[..end]
            .split_terminator('\n')
            .flat_map(|line| line.trim_end_matches('\r').split('\r'))
        {
            match rows.add(line, number, file) {
                Err(cause) if sets_aside && cause.spoils_one_row() => {
                    unread.push(UnreadRow::new(number, &cause, line, &Cells::default()));
                }
                added => added.map_err(|cause| cause.at(number))?,
            }
            number += 1;
        }
        if stream.is_at_end {
            let (names, grid) = rows.finish();
            return Ok(JsonTable {
                names: Some(names),
                grid,
                uses_sheet: false,
                unread,
            });
        }
        stream.text.drain(..end);
        check_row(0, stream.text.len()).map_err(|cause| cause.at(number))?;
        stream.extend(number)?;
    }
}

/// Where the last line starts, which may be incomplete. A CR at the very end does not count, as it
/// may be the first half of a CRLF.
fn last_line_start(text: &str) -> usize {
    text.strip_suffix('\r')
        .unwrap_or(text)
        .rfind(['\n', '\r'])
        .map_or(0, |end| end + 1)
}

/// The columns that an object has, if it can be read.
pub(super) fn names(object: &str) -> Vec<String> {
    json_cells(object)
        .unwrap_or_default()
        .into_iter()
        .map(|(name, _)| name)
        .collect()
}
