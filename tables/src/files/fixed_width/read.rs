//! The rows of a fixed-width file, which may be larger than memory.

use std::collections::BTreeSet;
use std::ops::Range;

use memchr::memchr2;

use super::decimals::with_point;
use super::positions::{find_offsets, likely_positions};
use crate::cells::Cells;
use crate::error::{Cause, Fault};
use crate::files::text::{BYTE_ORDER_MARK, END_OF_FILE_MARK, LINE_ENDS, TextStream};
use crate::header::Header;
use crate::limits::{LONGEST_ROW, check_row};
use crate::names::NameSet;
use crate::reader::RowSource;
use crate::{FixedColumn, Positions, ReadOptions, UnreadRow, snake_case};

/// This many lines of one length show that the file pads them all.
const LINES_SHOWING_LENGTH: usize = 3;

pub(crate) struct FixedWidthSource {
    stream: TextStream,
    /// Where in the stream's text the next line starts.
    offset: usize,
    /// The number of that line.
    line: u64,
    columns: Vec<FixedColumn>,
    /// Where the rightmost column ends.
    width: usize,
    /// What the positions count, or `None` until a line makes it matter.
    positions: Option<Positions>,
    lengths: LineLengths,
    /// The rows that were set aside, if that is asked for.
    unread: Option<Vec<UnreadRow>>,
    /// A buffer for where each position lies in a line that is not ASCII.
    offsets: Vec<Option<usize>>,
    /// A buffer for a number with its point.
    number: String,
}

/// What the lines so far show of their length, in positions.
#[derive(Default)]
struct LineLengths {
    lines: usize,
    distinct: BTreeSet<usize>,
}

impl FixedWidthSource {
    pub fn open(stream: TextStream, options: &ReadOptions) -> Result<(Header, Self), Fault> {
        // A failed export leaves such a file, which must not pass for one whose records have left.
        if stream.text.is_empty() {
            return Err(Cause::NoLines.into());
        }
        let columns = options.layout.clone();
        let names: Vec<String> = columns.iter().map(|column| column.name.clone()).collect();
        if has_delimited_header(&stream.text, &names) {
            return Err(Cause::NotFixedWidth("a header with delimiters").into());
        }
        let mut header = Header::new(&names.iter().collect(), options.skip_rows as u64 + 1);
        header.is_in_file = false;
        let source = Self {
            stream,
            offset: 0,
            line: 1,
            width: columns
                .iter()
                .map(|column| column.positions.end)
                .max()
                .unwrap_or(0),
            columns,
            positions: options.positions,
            lengths: LineLengths::default(),
            unread: options.sets_aside.then(Vec::new),
            offsets: Vec::new(),
            number: String::new(),
        };
        Ok((header, source))
    }

    /// Moves past the next line, and says where it lies in the stream's text, without its line end.
    fn next_line(&mut self) -> Result<Option<Range<usize>>, Fault> {
        loop {
            let rest = &self.stream.text.as_bytes()[self.offset..];
            let length = memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
            check_row(0, length).map_err(|cause| cause.at(self.line))?;
            // A CR at the very end may be the first half of a CRLF.
            if self.stream.is_at_end || length + 1 < rest.len() {
                if rest.is_empty() {
                    return Ok(None);
                }
                let line_end = match rest[length..] {
                    [] => 0,
                    [b'\r', b'\n', ..] => 2,
                    _ => 1,
                };
                let start = self.offset;
                self.offset += length + line_end;
                self.line += 1;
                return Ok(Some(start..start + length));
            }
            self.stream.text.drain(..self.offset);
            // The first piece is far larger than the later ones.
            self.stream.text.shrink_to(LONGEST_ROW);
            self.offset = 0;
            self.stream.extend(self.line)?;
            self.stream.cut_end_mark();
        }
    }

    /// Fills `cells` from the line at this place in the text, and gives its length in positions.
    /// A cell past the end of a short line is empty.
    fn cut(&mut self, place: Range<usize>, cells: &mut Cells) -> Result<usize, Cause> {
        // Files that were joined end to end have a mark at the start or end of each.
        let line = self.stream.text[place].trim_start_matches([BYTE_ORDER_MARK, END_OF_FILE_MARK]);
        let is_ascii = line.is_ascii();
        let mut length = line.len();
        if !is_ascii {
            let encoding = self.stream.encoding();
            let positions = *self
                .positions
                .get_or_insert_with(|| likely_positions(&self.stream.text, encoding, self.width));
            find_offsets(line, positions, encoding, &mut self.offsets);
            length = self.offsets.len() - 1;
        }
        let offset_of = |position: usize| match position.min(length) {
            position if is_ascii => Some(position),
            position => self.offsets[position],
        };

        cells.clear();
        for column in &self.columns {
            let start = offset_of(column.positions.start);
            let end = offset_of(column.positions.end);
            let Some((start, end)) = start.zip(end) else {
                return Err(Cause::SplitCharacter(column.name.clone()));
            };
            let cell = line[start..end].trim_ascii();
            if column.decimals == 0 {
                cells.push(cell);
            } else {
                with_point(cell, column.decimals, &mut self.number);
                cells.push(&self.number);
            }
            // Columns may overlap, so a row can be far longer than its line.
            check_row(0, cells.bytes())?;
        }
        // Mainframes leave any bytes in the filler between columns, which does no harm.
        self.stream.check_bytes(cells)?;
        Ok(length)
    }

    /// Refuses a last line without a line end, if its length shows that values would be lost.
    fn check_unended(&self, length: usize, cells: &Cells) -> Result<(), Cause> {
        let LineLengths { lines, distinct } = &self.lengths;
        if *lines == 0 && length >= 2 * self.width {
            return Err(Cause::NoLineEnds);
        }
        if *lines < LINES_SHOWING_LENGTH || distinct.contains(&length) {
            return Ok(());
        }
        if let [&usual] = Vec::from_iter(distinct)[..]
            && length < usual.min(self.width)
        {
            return Err(Cause::CutOffLine { length, usual });
        }
        // Lines that have lost their trailing blanks may end inside a text, but not inside a number.
        for (column, cell) in self.columns.iter().zip(cells.iter()) {
            let stops_inside = (column.positions.start + 1..column.positions.end).contains(&length);
            let is_number = cell
                .bytes()
                .all(|byte| byte.is_ascii_digit() || b"+-.".contains(&byte));
            if stops_inside && is_number && !cell.is_empty() {
                return Err(Cause::CutOffNumber(column.name.clone()));
            }
        }
        Ok(())
    }
}

impl LineLengths {
    fn add(&mut self, length: usize) {
        self.distinct.insert(length);
        self.lines += 1;
    }
}

/// Whether the first line has several of the layout's names between delimiters, as it has once
/// someone has converted the file to CSV.
fn has_delimited_header(text: &str, names: &[String]) -> bool {
    let line = text
        .trim_start()
        .split(LINE_ENDS)
        .next()
        .unwrap_or_default();
    let line = &line[..line.floor_char_boundary(LONGEST_ROW)];
    let cells: Vec<String> = line.split([',', ';', '\t', '|']).map(snake_case).collect();
    NameSet::new(names).count_among(&cells) > 1
}

impl RowSource for FixedWidthSource {
    fn next_row(&mut self, _: &Header, cells: &mut Cells) -> Result<Option<u64>, Fault> {
        while let Some(place) = self.next_line()? {
            let line = self.line - 1;
            match (self.cut(place.clone(), cells), &mut self.unread) {
                (Ok(_), _) if cells.is_blank() => {}
                (Ok(length), _) => {
                    if place.end == self.stream.text.len() {
                        self.check_unended(length, cells)
                            .map_err(|cause| cause.at(line))?;
                    }
                    self.lengths.add(length);
                    return Ok(Some(line));
                }
                (Err(cause), Some(unread)) if cause.spoils_one_row() => {
                    let text = &self.stream.text[place];
                    unread.push(UnreadRow::new(line, &cause, text, cells));
                }
                (Err(cause), _) => return Err(cause.at(line)),
            }
        }
        Ok(None)
    }

    fn take_unread(&mut self) -> Vec<UnreadRow> {
        self.unread.take().unwrap_or_default()
    }
}
