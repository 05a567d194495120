//! Adds rows to a table with `COPY`, which cannot update any.

use std::io::{self, Write};
use std::pin::pin;

use bytes::Bytes;
use futures_util::SinkExt;
use tokio_postgres::types::Type;

use super::Postgres;
use crate::Fault;
use crate::backend::{Batches, column_list};
use crate::batch::BatchCell;

/// The signature of the binary format, with no flags and no extension.
const BINARY_HEADER: &[u8] = b"PGCOPY\n\xFF\r\n\0\0\0\0\0\0\0\0\0";
const BINARY_TRAILER: &[u8] = b"\xFF\xFF";

impl Postgres {
    /// Sends the rows as text, which the server reads into columns of any type.
    pub(super) fn copy(
        &mut self,
        table: &str,
        columns: &[&str],
        rows: Batches,
    ) -> Result<(), Fault> {
        self.connection.run_with_timeout(async |client| {
            let statement = format!("COPY {table} ({}) FROM STDIN", column_list(columns));
            let mut copy = pin!(client.copy_in(&statement).await?);
            for batch in rows {
                let mut text = Vec::new();
                for (value, cell_number) in batch.cells.iter().zip(1..) {
                    write_value(value, &batch.bytes, &mut text)?;
                    text.push(if cell_number % columns.len() == 0 {
                        b'\n'
                    } else {
                        b'\t'
                    });
                }
                copy.send(Bytes::from(text)).await?;
            }
            Ok(copy.finish().await.map(drop)?)
        })
    }

    /// Spares the server the reading of text. The columns must be of the types that the store's
    /// tables have: `bigint`, `double precision`, `text` and `bytea`.
    pub(super) fn copy_in_binary(
        &mut self,
        table: &str,
        columns: &[&str],
        rows: Batches,
    ) -> Result<(), Fault> {
        self.connection.run_with_timeout(async |client| {
            let list = column_list(columns);
            let described = client
                .prepare(&format!("SELECT {list} FROM {table}"))
                .await?;
            let statement = format!("COPY {table} ({list}) FROM STDIN (FORMAT binary)");
            let mut copy = pin!(client.copy_in(&statement).await?);
            copy.send(Bytes::from_static(BINARY_HEADER)).await?;
            for batch in rows {
                let mut bytes = Vec::with_capacity(batch.bytes.len() + 12 * batch.cells.len());
                for row in batch.cells.chunks(columns.len()) {
                    bytes.extend((columns.len() as i16).to_be_bytes());
                    for (value, column) in row.iter().zip(described.columns()) {
                        write_binary(value, column.type_(), &batch.bytes, &mut bytes)?;
                    }
                }
                copy.send(Bytes::from(bytes)).await?;
            }
            copy.send(Bytes::from_static(BINARY_TRAILER)).await?;
            Ok(copy.finish().await.map(drop)?)
        })
    }
}

/// Writes a cell in the text format of `COPY`. `bytes` are those of the cell's batch.
fn write_value(value: &BatchCell, bytes: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
    match value.clone() {
        BatchCell::Null => out.write_all(b"\\N"),
        BatchCell::Number(number) => write!(out, "{number}"),
        BatchCell::Real(number) => write!(out, "{number}"),
        BatchCell::Bytes(range) => write!(out, "\\\\x{}", hex::encode(&bytes[range])),
        BatchCell::Text(range) => bytes[range]
            .split_inclusive(|byte| b"\\\t\n\r".contains(byte))
            .try_for_each(|piece| {
                let (plain, escape): (_, &[u8]) = match piece {
                    [plain @ .., b'\\'] => (plain, b"\\\\"),
                    [plain @ .., b'\t'] => (plain, b"\\t"),
                    [plain @ .., b'\n'] => (plain, b"\\n"),
                    [plain @ .., b'\r'] => (plain, b"\\r"),
                    plain => (plain, b""),
                };
                out.write_all(plain).and_then(|()| out.write_all(escape))
            }),
    }
}

/// Writes a cell in the binary format of `COPY`, for a column of this type.
fn write_binary(value: &BatchCell, kind: &Type, bytes: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
    let mut put = |field: &[u8]| {
        out.extend((field.len() as i32).to_be_bytes());
        out.extend_from_slice(field);
    };
    match (value, kind) {
        (BatchCell::Null, _) => out.extend((-1_i32).to_be_bytes()),
        (BatchCell::Number(number), &Type::INT8) => put(&number.to_be_bytes()),
        (BatchCell::Real(number), &Type::FLOAT8) => put(&number.to_be_bytes()),
        (BatchCell::Text(range), &Type::TEXT) | (BatchCell::Bytes(range), &Type::BYTEA) => {
            put(&bytes[range.clone()])
        }
        _ => {
            return Err(io::Error::other(format!(
                "a value does not fit its column, which is of type {kind}"
            )));
        }
    }
    Ok(())
}
