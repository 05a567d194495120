//! A source's dates or numbers of one field are read in one notation. Files or columns that plainly
//! differ in it must not be mixed.

use idemlink_fields::{
    Ambiguity, AmbiguousNotation, Cleaner, DateOrder, Notation, NotationEvidence,
};
use idemlink_pipeline::statistics::is_compared;
use idemlink_records::{FieldIx, Interner, trimmed};
use idemlink_rules::{Cutter, Field, Rules, Source};
use idemlink_tables::{Reader, Row};
use serde::{Deserialize, Serialize};

use super::mapping::CopiedColumn;
use crate::clock::this_year;
use crate::error::{Error, InputKind, Result};

/// Watches the date and number columns of one source's tables as they are read.
#[derive(Default)]
pub(crate) struct NotationWatcher {
    /// The source's `date_order`.
    declared: Option<DateOrder>,
    columns: Vec<WatchedColumn>,
}

/// One column of one table, with its distinct values so far.
pub(crate) struct WatchedColumn {
    field: usize,
    position: usize,
    cutter: Option<Cutter>,
    label: String,
    values: Interner,
}

/// What one column of one table says of its notation.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ColumnEvidence {
    field: usize,
    /// How a message names the column.
    label: String,
    evidence: NotationEvidence,
}

impl ColumnEvidence {
    /// Adds the evidence of other rows of the same column.
    pub fn add(&mut self, other: &Self) {
        self.evidence.add(&other.evidence);
    }
}

impl WatchedColumn {
    /// Notes this column's values in a row.
    #[inline]
    pub fn see(&mut self, row: &Row) {
        let cell = row.cell(self.position);
        let mut note = |value: &str| {
            self.values.intern(value);
        };
        match &self.cutter {
            Some(cutter) => cutter.cut(trimmed(cell), note),
            None => note(cell),
        }
    }
}

impl NotationWatcher {
    /// Starts to watch those of a table's columns that have a notation, and returns them. The
    /// caller shows them each row.
    pub fn watch<'a>(
        &mut self,
        rules: &Rules,
        source: &Source,
        reader: &Reader,
        columns: impl Iterator<Item = CopiedColumn<'a>>,
    ) -> &mut [WatchedColumn] {
        self.declared = source.date_order;
        let start = self.columns.len();
        for CopiedColumn {
            field,
            position,
            cutter,
        } in columns
        {
            if rules.fields[field].field_type().notation_kind().is_some()
                && is_compared(rules, FieldIx::new(field))
            {
                let label = format!(
                    "`{}` at {}",
                    reader.header()[position],
                    reader.place(reader.header_line())
                );
                self.columns.push(WatchedColumn {
                    field,
                    position,
                    cutter: cutter.cloned(),
                    label,
                    values: Interner::default(),
                });
            }
        }
        &mut self.columns[start..]
    }

    /// Refuses a value that would be misread because another file or column of its field is written
    /// differently.
    pub fn check(&self, rules: &Rules) -> Result<()> {
        check_columns(rules, self.declared, &self.evidence(rules))
    }

    /// Returns the evidence of each column that shares its field with another. A lone column is
    /// judged later, when its field is cleaned.
    pub fn evidence(&self, rules: &Rules) -> Vec<ColumnEvidence> {
        let mut found = Vec::new();
        for (field_index, field) in rules.fields.iter().enumerate() {
            let columns: Vec<&WatchedColumn> = self
                .columns
                .iter()
                .filter(|column| column.field == field_index)
                .collect();
            if columns.len() < 2 {
                continue;
            }
            let cleaner = Cleaner::new(&field.cleaning, this_year());
            found.extend(columns.into_iter().map(|column| ColumnEvidence {
                field: field_index,
                label: column.label.clone(),
                evidence: cleaner.evidence(column.values.texts().iter()),
            }));
        }
        found
    }
}

/// Refuses a value that would be misread because another column of its field is written
/// differently. `declared` is the source's `date_order`.
pub fn check_columns(
    rules: &Rules,
    declared: Option<DateOrder>,
    columns: &[ColumnEvidence],
) -> Result<()> {
    for (field_index, field) in rules.fields.iter().enumerate() {
        let of_field: Vec<&ColumnEvidence> = columns
            .iter()
            .filter(|column| column.field == field_index)
            .collect();
        if !of_field.is_empty() {
            check_field(field, declared, &of_field)?;
        }
    }
    Ok(())
}

/// Infers the notation of each of a field's columns, and checks them against the declared order and
/// against each other.
fn check_field(
    field: &Field,
    declared: Option<DateOrder>,
    columns: &[&ColumnEvidence],
) -> Result<()> {
    let cleaner = Cleaner::new(&field.cleaning, this_year());
    let mut settled: Vec<(&ColumnEvidence, Notation)> = Vec::new();
    for &column in columns {
        match cleaner.infer_notation_from(|| column.evidence.clone(), declared, Notation::default())
        {
            Ok(notation) if notation != Notation::default() => settled.push((column, notation)),
            Err(AmbiguousNotation {
                example,
                doubt:
                    Ambiguity::WrongOrder {
                        stated,
                        shown,
                        witness,
                    },
            }) => {
                return Err(Error::input(
                    InputKind::Column,
                    format!(
                        "{} has {} dates such as {witness}, but its source's date_order is \
                         \"{}\", so {example} could be misread as a `{}`. \
                         Correct `date_order`, or read that column as a separate source.",
                        column.label,
                        shown.name(),
                        stated.name(),
                        field.name
                    ),
                ));
            }
            _ => {}
        }
    }
    for &(column, notation) in &settled {
        for &(other, other_notation) in &settled {
            if let Some(value) = column.evidence.read_differently(notation, other_notation) {
                return Err(Error::input(
                    InputKind::Column,
                    format!(
                        "{} {} and {} {}, so {value} could be misread as a `{}`. \
                         Read them as separate sources or fields.",
                        column.label,
                        notation.describe(),
                        other.label,
                        other_notation.describe(),
                        field.name
                    ),
                ));
            }
        }
    }
    Ok(())
}
