//! A field's values as an export shows them: numbers and dates in standard form, and other values as
//! typed or as `recode` names them. A missing value is left out.

use std::sync::Arc;

use idemlink_fields::{FieldType, is_partial};
use idemlink_records::{Cells, Column, ColumnBuilder, FieldIx, Interner, RecordIx, Table, ValueIx};
use idemlink_rules::Field;

use super::CellKind;
use crate::cleaning::Cleaned;

/// Returns what one of this field's values is.
pub(super) fn kind_of_field(field: &Field) -> CellKind {
    match field.field_type() {
        FieldType::Number => CellKind::Number,
        FieldType::Date => CellKind::Date,
        FieldType::Exact
        | FieldType::Text
        | FieldType::Code
        | FieldType::Surname
        | FieldType::GivenName
        | FieldType::FullName
        | FieldType::Organization
        | FieldType::Party
        | FieldType::Address
        | FieldType::Phone
        | FieldType::Email
        | FieldType::Postcode
        | FieldType::Point => CellKind::Text,
    }
}

/// Returns the kind of these rows of a column whose values are of the given kind. A typed column has
/// no room for several values, or for a date that lacks a part, so those make it text.
pub(super) fn kind_of_rows(
    kind: CellKind,
    column: &Column,
    mut rows: impl Iterator<Item = usize>,
) -> CellKind {
    let lacks_part = |text: &str| kind == CellKind::Date && is_partial(FieldType::Date, text);
    let may_be_text = column.cells.has_several() || column.values.iter().any(lacks_part);
    if may_be_text
        && rows.any(|row| column.texts(row).len() > 1 || column.texts(row).any(lacks_part))
    {
        CellKind::Text
    } else {
        kind
    }
}

/// Returns a column with one text in each row. An empty text is no value.
pub(super) fn column_of(texts: impl Iterator<Item = impl AsRef<str>>) -> Column {
    let mut builder = ColumnBuilder::default();
    for text in texts {
        builder.push_row([text.as_ref()]);
    }
    builder.finish()
}

/// Returns every record's shown values of a field, in the order in which they were typed.
pub(super) fn shown_field(
    table: &Table,
    cleaned: &Cleaned,
    position: FieldIx,
    field: &Field,
) -> Arc<Column> {
    let column = &cleaned.columns[position];
    let is_standardized = kind_of_field(field) != CellKind::Text;
    if is_standardized && !column.cells.has_several() {
        return Arc::clone(column);
    }
    let mut dictionary = Interner::default();
    let mut cells = Cells::with_capacity(table.len());
    let mut values = Vec::new();
    for (number, source) in table.sources().iter().enumerate() {
        let Some(typed) = &source.columns[position] else {
            cells.push_empty(source.len());
            continue;
        };
        // What each typed value is shown as, once a record that has only that value has been seen.
        let mut known: Vec<Option<ValueIx>> = vec![None; typed.values.len()];
        for (row, record) in table.span(number).map(RecordIx::new).enumerate() {
            let only = typed.cells.only(row);
            if let Some(shown) = only.and_then(|value| known[value]) {
                cells.push(&[shown]);
                continue;
            }
            let mut texts = Vec::new();
            for &value in column.cells.of(record) {
                let as_typed = cleaned.typed_value(table, record, position, value);
                let text = if is_standardized {
                    column.text(value)
                } else {
                    as_typed.text
                };
                texts.push((as_typed.place, text));
            }
            texts.sort_unstable();
            values.clear();
            values.extend(
                texts
                    .iter()
                    .map(|(_, text)| ValueIx(dictionary.intern(text))),
            );
            if let (Some(value), &[shown]) = (only, &values[..]) {
                known[value] = Some(shown);
            }
            cells.push(&values);
        }
    }
    Arc::new(Column::new(dictionary.into_texts(), cells))
}
