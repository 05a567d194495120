//! Reads Parquet, a batch of rows at a time.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_array::{Array, ArrayRef, RecordBatchReader, StringViewArray};
use arrow_cast::cast;
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_schema::{ArrowError, DataType, Field, FieldRef, Schema, TimeUnit};
use bytes::Bytes;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};
use parquet::basic::Type;

use super::parse;
use crate::cells::Cells;
use crate::error::{Cause, Fault};
use crate::header::Header;
use crate::limits::{FileSize, SPELT_OUT, check_row};
use crate::reader::RowSource;
use crate::{decimal_text, float_text, time_text};

const FORMAT: &str = "Parquet file";
const CELLS_PER_BATCH: usize = 1 << 20;

pub(crate) struct Source {
    batches: ParquetRecordBatchReader,
    batch: Vec<StringViewArray>,
    next: usize,
    rows_read: u64,
    /// As its row groups say.
    rows: u64,
    /// What the rows so far would take as CSV.
    size: u64,
    file: FileSize,
}

impl Source {
    pub fn open(bytes: Bytes, file: FileSize) -> Result<(Header, Self), Fault> {
        let found = parse(FORMAT, || ArrowReaderMetadata::load(&bytes, ArrowReaderOptions::new()))?;
        let (groups, columns) = (found.metadata().row_groups(), found.schema().fields().len());
        let sum = |counts: &mut dyn Iterator<Item = i64>| counts.map(i64::unsigned_abs).fold(0, u64::saturating_add);
        let rows = sum(&mut groups.iter().map(|group| group.num_rows()));
        let chunks = || groups.iter().flat_map(|group| group.columns());
        check_row(columns, 0)?;
        file.allows(SPELT_OUT, sum(&mut chunks().map(|chunk| chunk.uncompressed_size())))?;
        // An empty cell takes no room, and still takes time.
        file.allows(SPELT_OUT, sum(&mut chunks().map(|chunk| chunk.num_values())).saturating_mul(2))?;
        let batches = parse(FORMAT, || {
            let options = ArrowReaderOptions::new().with_schema(schema_to_read(&found).into());
            let metadata = ArrowReaderMetadata::try_new(found.metadata().clone(), options)?;
            let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(bytes, metadata);
            builder.with_batch_size((CELLS_PER_BATCH / columns.max(1)).clamp(1, 8192)).build()
        })?;
        let flat = parse(FORMAT, || batches.schema().normalize(".", None))?;
        let header = Header::new(&flat.fields().iter().map(|field| field.name()).collect(), 1);
        Ok((header, Self { batches, batch: Vec::new(), next: 0, rows_read: 0, rows, size: 0, file }))
    }
}

/// Views hold a repeated text once. Spark's timestamps, read as nanoseconds, would wrap round after the year 2262.
fn schema_to_read(found: &ArrowReaderMetadata) -> Schema {
    let stored = found.parquet_schema().root_schema().get_fields();
    let field = |(field, stored): (&FieldRef, &Arc<parquet::schema::types::Type>)| {
        let kind = match field.data_type() {
            DataType::Utf8 | DataType::LargeUtf8 => DataType::Utf8View,
            DataType::Timestamp(_, zone) if stored.is_primitive() && stored.get_physical_type() == Type::INT96 => {
                DataType::Timestamp(TimeUnit::Microsecond, zone.clone())
            }
            kind => kind.clone(),
        };
        Field::clone(field).with_data_type(kind)
    };
    Schema::new(found.schema().fields().iter().zip(stored).map(field).collect::<Vec<_>>())
}

impl RowSource for Source {
    fn next_row(&mut self, _: &Header, cells: &mut Cells) -> Result<Option<u64>, Fault> {
        loop {
            if self.batch.first().is_none_or(|column| self.next == column.len()) {
                let as_text =
                    |batch: arrow_array::RecordBatch| batch.normalize(".", None)?.columns().iter().map(texts).collect();
                let Some(batch) = parse(FORMAT, || self.batches.next().map(|batch| as_text(batch?)).transpose())?
                else {
                    let why = format!("{} of its {} rows can be read", self.rows_read, self.rows);
                    let is_whole = self.rows_read == self.rows;
                    return if is_whole { Ok(None) } else { Err(Cause::Damaged { format: FORMAT, why }.into()) };
                };
                (self.batch, self.next) = (batch, 0);
                continue;
            }
            cells.clear();
            self.rows_read += 1;
            for column in &self.batch {
                cells.push(if column.is_null(self.next) { "" } else { column.value(self.next) });
                check_row(0, cells.bytes()).map_err(|cause| cause.at(self.rows_read))?;
            }
            self.next += 1;
            self.size += (cells.bytes() + cells.len()) as u64;
            self.file.allows(SPELT_OUT, self.size)?;
            if !cells.is_blank() {
                return Ok(Some(self.rows_read));
            }
        }
    }
}

fn texts(column: &ArrayRef) -> Result<StringViewArray, ArrowError> {
    let respelt = |spell: fn(&str) -> String| -> Result<StringViewArray, ArrowError> {
        let formatter = ArrayFormatter::try_new(column, &FormatOptions::default())?;
        (0..column.len()).map(|row| formatter.value(row).try_to_string().map(|text| Some(spell(&text)))).collect()
    };
    match column.data_type() {
        DataType::Dictionary(_, values) if values.is_string() => texts(&cast(column, &DataType::Utf8View)?),
        DataType::Dictionary(_, values) => texts(&cast(column, values)?),
        DataType::FixedSizeBinary(16) => Ok(column.as_fixed_size_binary().iter().map(|id| id.map(uuid_text)).collect()),
        DataType::FixedSizeBinary(_) | DataType::LargeBinary | DataType::BinaryView => {
            texts(&cast(column, &DataType::Binary)?)
        }
        DataType::Binary => Ok(column.as_binary::<i32>().iter().map(|bytes| bytes.map(binary_text)).collect()),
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
        _ => Ok(cast(column, &DataType::Utf8View)?.as_string_view().clone()),
    }
}

fn uuid_text(bytes: &[u8]) -> String {
    [0..4, 4..6, 6..8, 8..10, 10..16].map(|part| hex::encode(&bytes[part])).join("-")
}

/// Older writers do not mark text as such. Other bytes are written as PostgreSQL does.
fn binary_text(bytes: &[u8]) -> String {
    let text = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    text.map_or_else(|| format!("\\x{}", hex::encode(bytes)), str::to_owned)
}
