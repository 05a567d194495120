//! Turns rows of text into Arrow batches.

use std::sync::Arc;

use arrow_array::builder::StringBuilder;
use arrow_array::{ArrayRef, RecordBatch};
use arrow_cast::cast;
use arrow_schema::{ArrowError, DataType, Field, Schema, SchemaRef};
use rayon::prelude::*;

use super::ROWS_PER_BATCH;
use crate::{Kind, Rows};

/// The schema of an output table, in which every column may be null.
pub(crate) fn schema_of(names: &[String], kinds: &[Kind]) -> SchemaRef {
    let fields: Vec<Field> = names
        .iter()
        .zip(kinds)
        .map(|(name, &kind)| Field::new(name, data_type(kind), true))
        .collect();
    Arc::new(Schema::new(fields))
}

fn data_type(kind: Kind) -> DataType {
    match kind {
        Kind::Text => DataType::Utf8,
        Kind::Count => DataType::Int64,
        Kind::Real => DataType::Float64,
        Kind::Date => DataType::Date32,
    }
}

/// Empties the builder, and casts its texts to the type of `field`.
pub(crate) fn finish_as(
    builder: &mut StringBuilder,
    field: &Field,
) -> Result<ArrayRef, ArrowError> {
    cast(&builder.finish(), field.data_type())
}

impl Rows<'_> {
    /// The table as one or more Arrow batches, with the types of a Parquet output. An empty cell is
    /// null.
    pub fn to_batches(&self) -> Vec<RecordBatch> {
        let schema = schema_of(self.header(), &self.kinds);
        (0..self.len().max(1))
            .into_par_iter()
            .step_by(ROWS_PER_BATCH)
            .map(|first_row| self.batch_from(first_row, &schema))
            .collect::<Result<_, _>>()
            .expect("every row has a cell for each column")
    }

    fn batch_from(&self, first_row: usize, schema: &SchemaRef) -> Result<RecordBatch, ArrowError> {
        let mut builders: Vec<StringBuilder> =
            self.kinds.iter().map(|_| StringBuilder::new()).collect();
        for row in first_row..self.len().min(first_row + ROWS_PER_BATCH) {
            let mut builders = builders.iter_mut();
            self.visit(row, &mut |text| {
                if let Some(builder) = builders.next() {
                    builder.append_option((!text.is_empty()).then_some(text));
                }
            });
        }
        let columns = builders
            .iter_mut()
            .zip(schema.fields())
            .map(|(builder, field)| finish_as(builder, field))
            .collect::<Result<_, _>>()?;
        RecordBatch::try_new(schema.clone(), columns)
    }
}
