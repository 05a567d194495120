//! Reads Parquet, a batch of rows at a time.

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_array::{Array, ArrayRef, RecordBatchReader, StringArray};
use arrow_cast::cast;
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_schema::{ArrowError, DataType};
use bytes::Bytes;
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder};

use super::parse;
use crate::cells::Cells;
use crate::error::Fault;
use crate::header::Header;
use crate::reader::RowSource;
use crate::{decimal_text, float_text, time_text};

const FORMAT: &str = "Parquet file";
const CELLS_PER_BATCH: usize = 1 << 20;

pub(crate) struct Source {
    batches: ParquetRecordBatchReader,
    batch: Vec<StringArray>,
    next: usize,
    rows_read: u64,
}

impl Source {
    pub fn open(bytes: Bytes) -> Result<(Header, Self), Fault> {
        let batches = parse(FORMAT, || {
            let builder = ParquetRecordBatchReaderBuilder::try_new(bytes)?;
            let rows = (CELLS_PER_BATCH / builder.schema().fields().len().max(1)).clamp(1, 8192);
            builder.with_batch_size(rows).build()
        })?;
        let header = Header::new(&batches.schema().fields().iter().map(|field| field.name()).collect(), 1);
        Ok((header, Self { batches, batch: Vec::new(), next: 0, rows_read: 0 }))
    }
}

impl RowSource for Source {
    fn next_row(&mut self, _: &Header, cells: &mut Cells) -> Result<Option<u64>, Fault> {
        loop {
            if self.batch.first().is_none_or(|column| self.next == column.len()) {
                let as_text = |batch: arrow_array::RecordBatch| batch.columns().iter().map(texts).collect();
                let Some(batch) = parse(FORMAT, || self.batches.next().map(|batch| as_text(batch?)).transpose())?
                else {
                    return Ok(None);
                };
                (self.batch, self.next) = (batch, 0);
                continue;
            }
            cells.clear();
            self.batch
                .iter()
                .for_each(|column| cells.push(if column.is_null(self.next) { "" } else { column.value(self.next) }));
            self.next += 1;
            self.rows_read += 1;
            if !cells.is_blank() {
                return Ok(Some(self.rows_read));
            }
        }
    }
}

fn texts(column: &ArrayRef) -> Result<StringArray, ArrowError> {
    let respelt = |spell: fn(&str) -> String| -> Result<StringArray, ArrowError> {
        let formatter = ArrayFormatter::try_new(column, &FormatOptions::default())?;
        (0..column.len()).map(|row| formatter.value(row).try_to_string().map(|text| Some(spell(&text)))).collect()
    };
    match column.data_type() {
        DataType::Dictionary(_, values) => texts(&cast(column, values)?),
        DataType::Float64 => {
            Ok(column.as_primitive::<Float64Type>().iter().map(|number| number.map(float_text)).collect())
        }
        // By way of its text, as widening it would add digits.
        DataType::Float16 | DataType::Float32 => respelt(|text| text.parse().map(float_text).unwrap_or_default()),
        DataType::Timestamp(..) | DataType::Date64 => respelt(time_text),
        kind if kind.is_decimal() => respelt(|text| decimal_text(text).to_owned()),
        DataType::LargeList(item) | DataType::FixedSizeList(item, _) => {
            texts(&cast(column, &DataType::List(item.clone()))?)
        }
        DataType::List(_) => {
            let joined = |items: ArrayRef| {
                Ok(texts(&items)?.iter().flatten().filter(|item| !item.is_empty()).collect::<Vec<_>>().join("; "))
            };
            column.as_list::<i32>().iter().map(|items| items.map(joined).transpose()).collect()
        }
        kind if kind.is_nested() => respelt(str::to_owned),
        _ => Ok(cast(column, &DataType::Utf8)?.as_string().clone()),
    }
}
