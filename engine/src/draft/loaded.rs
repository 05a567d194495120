//! A file, or a folder of parts, read into memory without rules.

use std::path::Path;

use idemlink_profile::{BadId, Table, TableBuilder, check_id, header_is_a_record};
use idemlink_tables::{ColumnNames, Label, Place, ReadOptions, Reader, snake_case};

use crate::files::files_at;
use crate::{Error, InputKind, Result};

/// A whole table, with the place of each row for messages.
pub(super) struct LoadedTable {
    /// What messages call it.
    pub label: String,
    /// The reader of the first file. The table has that file's columns, and then those that the
    /// names of its folders give.
    pub reader: Reader,
    pub table: Table,
    /// For each row, the position of its file among `labels`, and its line there.
    lines: Vec<(usize, u64)>,
    labels: Vec<Label>,
}

impl LoadedTable {
    pub fn read(path: &Path, sheet: Option<&str>) -> Result<Self> {
        let place = Place::from(path);
        let options = ReadOptions {
            sheet: sheet.map(str::to_owned),
            skip_titles: true,
            records_only: true,
            ..ReadOptions::default()
        };
        let loaded = Self::read_with(&place, &options)?;
        // In a table of words alone, only the words themselves can show that the first row is a
        // record.
        if loaded.reader.has_header() && header_is_a_record(&loaded.table) {
            return Self::read_with(
                &place,
                &ReadOptions {
                    column_names: ColumnNames::Numbered,
                    ..options
                },
            );
        }
        Ok(loaded)
    }

    fn read_with(place: &Place, options: &ReadOptions) -> Result<Self> {
        let files = files_at(place)?;
        let mut first = Reader::open(&files[0].place, options)?;
        let names = distinct_names(&first);
        let from_folders = files[0]
            .columns_beside(&first)
            .into_iter()
            .map(|(name, _)| name);
        let mut rows = Rows::new(names.iter().cloned().chain(from_folders));
        let positions: Vec<Option<usize>> = (0..names.len()).map(Some).collect();
        rows.add(&files[0].columns_beside(&first), &mut first, &positions)?;

        let column_names = if first.has_header() {
            ColumnNames::InHeader
        } else {
            ColumnNames::Numbered
        };
        let options = ReadOptions {
            wanted: names,
            column_names,
            ..options.clone()
        };
        for file in &files[1..] {
            let mut reader = Reader::open(&file.place, &options)?;
            let positions = options
                .wanted
                .iter()
                .map(|name| reader.position(name))
                .collect::<Result<Vec<_>, _>>()?;
            rows.add(&file.columns_beside(&reader), &mut reader, &positions)?;
        }
        Ok(rows.finish(place.to_string(), first))
    }

    /// Reads a table that a program hands over.
    #[cfg(feature = "arrow")]
    pub fn of_batches(name: &str, batches: &[arrow_array::RecordBatch]) -> Result<Self> {
        let label = format!("the table `{name}`");
        let mut reader = Reader::of_batches(&label, batches)?;
        let names = distinct_names(&reader);
        let positions: Vec<Option<usize>> = (0..names.len()).map(Some).collect();
        let mut rows = Rows::new(names.into_iter());
        rows.add(&[], &mut reader, &positions)?;
        Ok(rows.finish(label, reader))
    }

    /// Chooses the id among these columns: the first that tells the rows apart alone, or else all
    /// of them that the table has, together.
    pub fn id_columns(&self, names: &[String]) -> Result<Vec<usize>> {
        let mut columns = Vec::new();
        for name in names {
            if let Some(column) = self.reader.position(name)?
                && !columns.contains(&column)
            {
                columns.push(column);
            }
        }
        if columns.is_empty() {
            return Ok(columns);
        }
        for &column in &columns {
            if check_id(&self.table, &[column]).is_ok() {
                return Ok(vec![column]);
            }
        }
        let fault = match check_id(&self.table, &columns) {
            Ok(()) => return Ok(columns),
            Err(BadId::Empty(row)) => format!("{}: this record has no id", self.place_of(row)),
            Err(BadId::Repeated { id, rows }) => {
                let [first, second] = rows.map(|row| self.place_of(row));
                format!("{second}: the id `{id}` is also at {first}, with other values")
            }
        };
        let message = format!(
            "{fault}. Correct the row, name other columns with the option `id`, or leave the \
             option `id` out."
        );
        Err(Error::input(InputKind::Record, message))
    }

    fn place_of(&self, row: usize) -> String {
        let (file, line) = self.lines[row];
        self.labels[file].place(line)
    }
}

fn distinct_names(reader: &Reader) -> Vec<String> {
    let columns = 0..reader.header().len();
    columns
        .map(|column| reader.distinct_name(column).to_owned())
        .collect()
}

/// The rows of the files so far.
struct Rows {
    table: TableBuilder,
    lines: Vec<(usize, u64)>,
    labels: Vec<Label>,
}

impl Rows {
    fn new(names: impl Iterator<Item = String>) -> Self {
        Self {
            table: TableBuilder::new(names.map(|name| (name.clone(), snake_case(&name)))),
            lines: Vec::new(),
            labels: Vec::new(),
        }
    }

    fn finish(self, label: String, first: Reader) -> LoadedTable {
        LoadedTable {
            label,
            reader: first,
            table: self.table.finish(),
            lines: self.lines,
            labels: self.labels,
        }
    }

    /// Adds a file's rows. `positions` says where this file has each column of the first.
    fn add(
        &mut self,
        from_folders: &[(String, String)],
        reader: &mut Reader,
        positions: &[Option<usize>],
    ) -> Result<()> {
        while let Some(row) = reader.next_row()? {
            let cells = positions
                .iter()
                .map(|position| position.map_or("", |column| row.cell(column)));
            self.table
                .push(cells.chain(from_folders.iter().map(|(_, value)| value.as_str())));
            self.lines.push((self.labels.len(), row.line()));
        }
        self.labels.push(reader.label().clone());
        Ok(())
    }
}
