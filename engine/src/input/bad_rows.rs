//! Gathers the rows that a source sets aside, each with what can be told of whose record it is.

use foldhash::HashMap;
use idemlink_pipeline::summary::{BadRowSummary, RowSummary};
use idemlink_tables::{Grid, Label, Reader, Row, UnreadRow};

use super::builder::{BadRow, SourceBuilder, whole_number};
use super::mapping::Mapping;
use super::row_counts::PLACES_KEPT;

/// A row's text is cut at this many bytes, which a spreadsheet's cell can still hold.
const LONGEST_TEXT: usize = 30_000;

/// A row that could not be read.
pub(crate) struct SetAsideRow {
    /// Its file and line, as a message names them.
    pub place: String,
    pub line: u64,
    /// Why it could not be read. It quotes no value.
    pub cause: String,
    pub text: String,
    pub owner: Owner,
}

/// Whose record a row is.
pub(crate) enum Owner {
    /// It has this id.
    Known(String),
    /// It may have one of these ids, the likeliest first. These words of its cells may tell more.
    Unsure { ids: Vec<String>, words: String },
    /// It was meant for a query, which could have made any record of it.
    Any,
}

/// The bad rows of one source so far.
#[derive(Default)]
pub(super) struct BadRows {
    rows: Vec<SetAsideRow>,
    /// How many of those never reached the builder.
    unread_count: usize,
    /// How many rows of files a query was given, if there is one.
    queried_count: Option<usize>,
    /// All the cells of each row that has no id, by its position in the builder.
    texts: HashMap<usize, String>,
}

impl BadRows {
    fn push(&mut self, label: &Label, line: u64, cause: String, mut text: String, owner: Owner) {
        text.truncate(text.floor_char_boundary(LONGEST_TEXT));
        self.rows.push(SetAsideRow {
            place: label.place(line),
            line,
            cause,
            text,
            owner,
        });
    }

    /// Takes the rows that a reader passed over, once it has read all the others.
    pub fn add_unread(&mut self, reader: &mut Reader, mapping: &Mapping) {
        let width = reader.header().len();
        self.take_from(reader, |unread| owner_of(unread, mapping, width));
    }

    /// Does the same for a file of which a query was given `row_count` rows.
    pub fn add_unread_by_query(&mut self, reader: &mut Reader, row_count: usize) {
        *self.queried_count.get_or_insert(0) += row_count;
        self.take_from(reader, |_| Owner::Any);
    }

    fn take_from(&mut self, reader: &mut Reader, owner_of: impl Fn(&UnreadRow) -> Owner) {
        for unread in reader.take_unread() {
            let owner = owner_of(&unread);
            let line = unread.row().line();
            self.push(reader.label(), line, unread.cause, unread.text, owner);
            self.unread_count += 1;
        }
    }

    /// Keeps the cells of a row that has no id. The builder has only those that the job reads.
    pub fn note_text(&mut self, position: usize, row: &Row) {
        self.texts
            .insert(position, Vec::from_iter(row.cells()).join(","));
    }

    /// Follows some rows into a builder of their own. `rows` has their sorted positions so far.
    pub fn renumber(&mut self, rows: &[usize]) {
        let texts = std::mem::take(&mut self.texts).into_iter();
        let renumbered =
            texts.filter_map(|(row, text)| Some((rows.binary_search(&row).ok()?, text)));
        self.texts = renumbered.collect();
    }

    /// Adds a row of the builder that cannot be a record. `columns` names the builder's columns,
    /// and `locate` gives the table and line of any of its rows.
    pub fn add_faulty<'a>(
        &mut self,
        builder: &SourceBuilder,
        row: usize,
        fault: &BadRow,
        columns: &[String],
        locate: impl Fn(usize) -> (&'a Label, u64),
    ) {
        let cause = match fault {
            BadRow::NoId(_) => String::from("this record has no id. Give it one."),
            BadRow::LongId(_) => String::from("this record's id is too long. Check its quotes."),
            BadRow::LongValue { column, .. } => {
                format!(
                    "the value of `{}` is too long. Check its quotes.",
                    columns[*column]
                )
            }
            BadRow::Repeated { rows, column, .. } => {
                let other = if rows[0] == row { rows[1] } else { rows[0] };
                let (label, line) = locate(other);
                format!(
                    "its id is also at {}, and the rows of that id differ in `{}`. \
                     Correct or remove one of them.",
                    label.place(line),
                    columns[*column]
                )
            }
        };
        let (id, cells) = builder.row(row);
        let text = self
            .texts
            .remove(&row)
            .unwrap_or_else(|| Vec::from_iter([id].into_iter().chain(cells.flatten())).join(","));
        let owner = match fault {
            BadRow::NoId(_) | BadRow::LongId(_) => Owner::Unsure {
                ids: Vec::new(),
                words: text.clone(),
            },
            BadRow::LongValue { .. } | BadRow::Repeated { .. } => Owner::Known(id.to_owned()),
        };
        let (label, line) = locate(row);
        self.push(label, line, cause, text, owner);
    }

    /// Returns the rows, and counts them in `summary`. The builder was given `row_count` rows.
    pub fn finish(mut self, row_count: usize, summary: &mut RowSummary) -> Vec<SetAsideRow> {
        self.rows.sort_by_cached_key(|row| {
            let file = row.place.rsplit_once(':').map(|(file, _)| file.to_owned());
            (file, row.line)
        });
        let mut counts = BadRowSummary::default();
        counts.rows = self.rows.len();
        counts.of_rows = self.queried_count.unwrap_or(row_count) + self.unread_count;
        let first_rows = self.rows.iter().take(PLACES_KEPT);
        counts.places = first_rows.map(|row| row.place.clone()).collect();
        summary.bad_rows = Some(counts);
        self.rows
    }
}

impl Owner {
    /// Returns the ids that the record may be stored under, the likeliest first.
    pub fn ids(&self) -> impl Iterator<Item = &str> {
        let ids = match self {
            Self::Known(id) => std::slice::from_ref(id),
            Self::Unsure { ids, .. } => ids,
            Self::Any => &[],
        };
        ids.iter()
            .flat_map(|id| [id.as_str()].into_iter().chain(whole_number(id)))
    }
}

/// Reads the id of a row whose table has `width` columns. A stray delimiter shifts the cells after
/// it, so an id that comes later is looked for from the row's end too.
fn owner_of(unread: &UnreadRow, mapping: &Mapping, width: usize) -> Owner {
    let row = unread.row();
    let from_start = id_of(&row, mapping);
    let is_whole = !from_start.is_empty() && !from_start.contains('\0');
    let is_in_place = mapping.has_leading_id() || (mapping.has_id_columns() && !unread.is_shifted);
    if is_whole && is_in_place {
        return Owner::Known(from_start);
    }
    let mut last_cells = Grid::default();
    let surplus = row.cells().len().saturating_sub(width);
    for (position, cell) in row.cells().skip(surplus).enumerate() {
        last_cells.put(position, cell);
    }
    last_cells.end_row(row.line());
    // The cells of a fixed-width line may have nothing between them, and a broken JSON line has none.
    let words = Vec::from_iter(row.cells().chain([unread.text.as_str()])).join(" ");
    Owner::Unsure {
        ids: vec![id_of(&last_cells.row(0), mapping), from_start],
        words,
    }
}

fn id_of(row: &Row, mapping: &Mapping) -> String {
    let mut id = String::new();
    mapping.read(row, &mut SourceBuilder::default(), &mut id);
    id
}
