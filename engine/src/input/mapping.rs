//! Which cells of a file's rows make a record's id and each of its fields.

use std::fmt::Write;

use idemlink_records::trimmed;
use idemlink_rules::{Cutter, Named, Problem, Rules, Source, ValueSource, suggestion};
use idemlink_tables::{Reader, Row, snake_case};
use xxhash_rust::xxh3::Xxh3Default;

use super::builder::SourceBuilder;
use crate::error::Result;

/// Where one cell of a row comes from.
#[derive(Clone, Copy, PartialEq)]
enum CellSource<'a> {
    /// The table's column at this position.
    Column(usize),
    /// The same text in every row: a constant, or a part of the file's path.
    Fixed(&'a str),
}

/// How values of a field are made from a row.
enum ValueRecipe<'a> {
    /// One cell as it is.
    Cell(CellSource<'a>),
    /// What an entry of `columns` makes of the cells of its columns.
    Made(&'a ValueSource, Vec<CellSource<'a>>),
}

/// How a record's id is made from a row.
enum IdRecipe<'a> {
    /// The cells of the source's `id` columns, joined by `|`.
    Columns(Vec<CellSource<'a>>),
    /// A hash of these named cells, for a source without `id`. They are in order of name, so that
    /// the order of columns changes no id.
    Content(Vec<(String, CellSource<'a>)>),
    /// None, for a conversion's source without `id`, whose reader numbers the rows.
    Numbered,
}

/// How the rows of one table become records.
pub(crate) struct Mapping<'a> {
    id: IdRecipe<'a>,
    /// Each recipe with the position of its field. The positions of an attached source's extra
    /// columns come after those of the fields.
    recipes: Vec<(usize, ValueRecipe<'a>)>,
}

/// A column of a table whose own text becomes a field's values.
pub(crate) struct CopiedColumn<'a> {
    pub field: usize,
    /// The column's position in the table.
    pub position: usize,
    /// What cuts the values out of a cell, unless the whole cell is one.
    pub cutter: Option<&'a Cutter>,
}

impl<'a> CellSource<'a> {
    #[inline]
    fn read<'r>(self, row: &Row<'r>) -> &'r str
    where
        'a: 'r,
    {
        match self {
            Self::Column(position) => trimmed(row.cell(position)),
            Self::Fixed(text) => text,
        }
    }
}

impl<'a> ValueRecipe<'a> {
    fn cells(&self) -> &[CellSource<'a>] {
        match self {
            Self::Cell(cell) => std::slice::from_ref(cell),
            Self::Made(_, cells) => cells,
        }
    }
}

/// Returns the id of a row that is known by its content, where earlier rows have the same content.
pub fn copy_id(id: &str, copy: usize) -> String {
    format!("{id}-{copy}")
}

/// Returns the names of a source's columns once it is read: the fields, and then any that an
/// attached source adds.
pub fn column_names(rules: &Rules, source: &str) -> Vec<String> {
    let mut names = rules.field_names();
    names.extend(extra_column_names(rules, source));
    names
}

/// Returns the names of the columns that an attached source has beside the fields.
pub(super) fn extra_column_names<'a>(
    rules: &'a Rules,
    source: &str,
) -> impl Iterator<Item = String> + use<'a> {
    rules
        .source(source)
        .into_iter()
        .flat_map(Source::extra_columns)
        .map(|column| column.name.clone())
}

/// Returns the columns that a source's header should have.
pub(crate) fn wanted_columns(rules: &Rules, source: &Source) -> Vec<String> {
    let mut wanted: Vec<String> = source
        .id
        .iter()
        .chain(source.extra_columns())
        .map(|column| column.name.clone())
        .collect();
    for (field, parts) in rules.fields.iter().zip(&source.columns) {
        match parts {
            Some(parts) => wanted.extend(
                parts
                    .iter()
                    .flat_map(ValueSource::columns)
                    .map(|column| column.name.clone()),
            ),
            None => wanted.push(field.name.clone()),
        }
    }
    wanted
}

/// Finds columns by name, in a file's path or else in its header.
struct ColumnFinder<'t, 'a> {
    rules: &'t Rules,
    reader: &'t Reader,
    from_path: &'a [(String, String)],
}

impl<'a> ColumnFinder<'_, 'a> {
    fn find(&self, name: &str) -> Result<Option<CellSource<'a>>> {
        for (path_name, text) in self.from_path {
            if snake_case(path_name) == snake_case(name) {
                return Ok(Some(CellSource::Fixed(text)));
            }
        }
        Ok(self.reader.position(name)?.map(CellSource::Column))
    }

    /// Finds a column that the rule file names, or else reports that line of the rule file.
    fn require(&self, column: &Named) -> Result<CellSource<'a>> {
        if let Some(cell) = self.find(&column.name)? {
            return Ok(cell);
        }
        let place = self.reader.place(self.reader.header_line());
        let message = format!("{place} has no column `{}`", column.name);
        let headings = self.reader.header().iter().map(String::as_str);
        let choices = suggestion(&column.name, headings.filter(|name| !name.is_empty()));
        let problem = Problem::new(&column.span, message).help(choices);
        Err(self.rules.error(&problem).into())
    }

    fn require_all(&self, columns: &[Named]) -> Result<Vec<CellSource<'a>>> {
        columns.iter().map(|column| self.require(column)).collect()
    }

    fn recipe(&self, value: &'a ValueSource) -> Result<ValueRecipe<'a>> {
        let columns = value.columns().into_iter();
        let cells: Vec<_> = columns
            .map(|column| self.require(column))
            .collect::<Result<_>>()?;
        Ok(match (value, &cells[..]) {
            (ValueSource::Join(_), &[cell]) => ValueRecipe::Cell(cell),
            (ValueSource::Constant(text), _) => ValueRecipe::Cell(CellSource::Fixed(text)),
            _ => ValueRecipe::Made(value, cells),
        })
    }

    /// Returns every column that has a name, in order of name.
    fn named_cells(&self) -> Vec<(String, CellSource<'a>)> {
        let mut cells = Vec::new();
        for (position, name) in self.reader.header().iter().enumerate() {
            cells.push((snake_case(name), CellSource::Column(position)));
        }
        for (name, text) in self.from_path {
            cells.push((snake_case(name), CellSource::Fixed(text)));
        }
        cells.retain(|(name, _)| !name.is_empty());
        cells.sort_by(|(a, _), (b, _)| a.cmp(b));
        cells
    }
}

impl<'a> Mapping<'a> {
    /// Finds a source's columns in a table. `from_path` has those that the file's path gives.
    pub fn new(
        rules: &Rules,
        source: &'a Source,
        reader: &Reader,
        from_path: &'a [(String, String)],
    ) -> Result<Self> {
        let finder = ColumnFinder {
            rules,
            reader,
            from_path,
        };
        let id_cells = finder.require_all(&source.id)?;
        let mut recipes = Vec::new();
        for (position, (field, values)) in rules.fields.iter().zip(&source.columns).enumerate() {
            if let Some(values) = values {
                for value in values {
                    recipes.push((position, finder.recipe(value)?));
                }
            } else if let Some(cell) = finder.find(&field.name)? {
                recipes.push((position, ValueRecipe::Cell(cell)));
            }
        }
        for (position, column) in (rules.fields.len()..).zip(source.extra_columns()) {
            recipes.push((position, ValueRecipe::Cell(finder.require(column)?)));
        }

        let id = if id_cells.is_empty() && rules.is_conversion() {
            IdRecipe::Numbered
        } else if id_cells.is_empty() {
            let mut content = finder.named_cells();
            if !source.counts_unread_columns {
                content.retain(|(_, cell)| {
                    recipes
                        .iter()
                        .any(|(_, recipe)| recipe.cells().contains(cell))
                });
            }
            IdRecipe::Content(content)
        } else {
            IdRecipe::Columns(id_cells)
        };
        Ok(Self { id, recipes })
    }

    /// Returns the position of each column that gets a value.
    pub fn fields(&self) -> impl Iterator<Item = usize> {
        self.recipes.iter().map(|&(field, _)| field)
    }

    /// Returns whether the table's column at this position makes a part of the id or of any value.
    pub fn reads(&self, position: usize) -> bool {
        let cell = CellSource::Column(position);
        let mut recipes = self.recipes.iter();
        matches!(&self.id, IdRecipe::Columns(cells) if cells.contains(&cell))
            || recipes.any(|(_, recipe)| recipe.cells().contains(&cell))
    }

    /// Returns whether the id is made of cells, and is no hash of the row.
    pub fn has_id_columns(&self) -> bool {
        matches!(self.id, IdRecipe::Columns(_))
    }

    /// Returns whether the id is made of the table's first columns, which no stray delimiter in a
    /// later one can shift.
    pub fn has_leading_id(&self) -> bool {
        let IdRecipe::Columns(cells) = &self.id else {
            return false;
        };
        let positions = cells.iter().filter_map(|cell| match cell {
            CellSource::Column(position) => Some(*position),
            CellSource::Fixed(_) => None,
        });
        let count = positions.clone().count();
        positions.into_iter().all(|position| position < count)
    }

    /// Returns each column whose own text becomes a field's values, whole or in pieces.
    pub fn copied_columns(&self) -> impl Iterator<Item = CopiedColumn<'a>> {
        self.recipes.iter().filter_map(|(field, recipe)| {
            let cutter = match recipe {
                ValueRecipe::Cell(_) => None,
                ValueRecipe::Made(ValueSource::Pieces(_, cutter), _) => Some(cutter),
                ValueRecipe::Made(
                    ValueSource::Join(_)
                    | ValueSource::Date(_)
                    | ValueSource::Point(_)
                    | ValueSource::Constant(_),
                    _,
                ) => return None,
            };
            let &[CellSource::Column(position)] = recipe.cells() else {
                return None;
            };
            Some(CopiedColumn {
                field: *field,
                position,
                cutter,
            })
        })
    }

    /// Adds the row's values to the open row of `builder`, and leaves its id in `text`.
    pub fn read(&self, row: &Row, builder: &mut SourceBuilder, text: &mut String) {
        for (field, recipe) in &self.recipes {
            let column = builder.column(*field);
            match recipe {
                ValueRecipe::Cell(cell) => column.add(cell.read(row)),
                ValueRecipe::Made(value, cells) => {
                    let texts = cells.iter().map(|cell| cell.read(row));
                    value.read(texts, text, |made| column.add(made));
                }
            }
        }
        text.clear();
        match &self.id {
            IdRecipe::Numbered => {}
            IdRecipe::Columns(cells) if cells.iter().all(|cell| cell.read(row).is_empty()) => {}
            IdRecipe::Columns(cells) => join(cells.iter().map(|cell| cell.read(row)), "|", text),
            IdRecipe::Content(columns) => {
                let mut hasher = Xxh3Default::new();
                for (name, cell) in columns {
                    let value = cell.read(row);
                    if value.is_empty() {
                        continue;
                    }
                    // No UTF-8 text has this byte, so it can end each name and value.
                    for bytes in [name.as_bytes(), &[0xFF], value.as_bytes(), &[0xFF]] {
                        hasher.update(bytes);
                    }
                }
                // The letter keeps a spreadsheet from reading the id as a number.
                write!(text, "r{:016x}", hasher.digest()).expect("a string takes any text");
            }
        }
    }
}

/// Replaces `text` by the cells, with `between` between them.
fn join<'a>(cells: impl Iterator<Item = &'a str>, between: &str, text: &mut String) {
    text.clear();
    for (position, cell) in cells.enumerate() {
        text.push_str(if position == 0 { "" } else { between });
        text.push_str(cell);
    }
}
