//! The store as a schema of a PostgreSQL database.

use std::io::Write;
use std::time::Duration;

use futures_util::TryStreamExt;
use idemlink_tables::{Grid, block_on, decimal_text, float_text, time_text, wait_for};
use sqlx::postgres::{PgConnection, PgRow};
use sqlx::{AssertSqlSafe, Column, ConnectOptions, Connection, Executor, SqlSafeStr, Statement, TypeInfo};
use xxhash_rust::xxh3::xxh3_64;

use crate::Fault;
use crate::backend::{Access, Backend, Batches, Row, Shape, Visitor, listed, quoted};
use crate::batch::{Cell, Value};
use crate::postgres_session::{self, Address};

const TIMEOUT_TO_CLOSE: Duration = Duration::from_secs(5);
const LONGEST_NAME: usize = 63;
const STAGING: &str = "pg_temp.idemlink_staging";

pub(crate) struct Postgres {
    /// Gone once it has timed out.
    connection: Option<PgConnection>,
    timeout: Duration,
    schema: String,
}

impl Postgres {
    pub fn connect(url: &str, access: Access) -> Result<Self, Fault> {
        let Address { options, schema, connect_timeout, timeout } = postgres_session::parse(url)?;
        // sqlx yields while it hashes a password.
        let connected = wait_for(async move { tokio::time::timeout(connect_timeout, options.connect()).await });
        let connection = connected.map_err(|_| Fault::Unreachable(String::from("it did not answer")))??;
        let mut session = Self { connection: Some(connection), timeout, schema: String::new() };
        if access == Access::Write {
            session.script(postgres_session::SETTINGS)?;
        }
        if let Some(schema) = &schema {
            session.script(&format!("SET search_path = {}", quoted(schema)))?;
        }
        session.schema = schema.or(session.ask("SELECT current_schema()::text")?).unwrap_or_default();
        Ok(session)
    }

    fn talk<T>(&mut self, work: impl AsyncFnOnce(&mut PgConnection) -> Result<T, Fault>) -> Result<T, Fault> {
        let timeout = self.timeout;
        let silent = || Fault::Unreachable(format!("a statement took over the `timeout` of {} s", timeout.as_secs()));
        let mut connection = self.connection.take().ok_or_else(silent)?;
        let done =
            block_on(async { tokio::time::timeout(timeout, work(&mut connection)).await }).map_err(|_| silent())?;
        self.connection = Some(connection);
        done
    }

    /// From now on, nothing is worth a long wait.
    pub fn hurry(&mut self) {
        self.timeout = self.timeout.min(TIMEOUT_TO_CLOSE);
    }

    /// The first cell of a query.
    pub fn ask(&mut self, sql: &str) -> Result<Option<String>, Fault> {
        let database: &mut dyn Backend = self;
        Ok(database.collect(sql, &[], |row| Ok(row.text(0)?.map(str::to_owned)))?.into_iter().next().flatten())
    }

    pub fn lock_key(&self, purpose: &str) -> u64 {
        xxh3_64(format!("idemlink {purpose} {}", self.schema).as_bytes()) >> 1
    }

    fn copy(&mut self, table: &str, columns: &[&str], rows: Batches) -> Result<(), Fault> {
        self.talk(async |connection| {
            let mut copy =
                connection.copy_in_raw(&format!("COPY {table} ({}) FROM STDIN", listed(columns, ""))).await?;
            for batch in rows {
                let mut text = Vec::new();
                for (value, place) in batch.values.iter().zip(1..) {
                    write_value(value, &batch.bytes, &mut text)?;
                    text.push(if place % columns.len() == 0 { b'\n' } else { b'\t' });
                }
                copy.send(text).await?;
            }
            Ok(copy.finish().await.map(drop)?)
        })
    }

    /// Copies rows to a temporary table, and runs a statement that reads it.
    fn stage(&mut self, shape: &Shape, rows: Batches, statement: &str) -> Result<(), Fault> {
        let (table, columns) = (quoted(shape.name), shape.columns);
        self.script(&format!("CREATE TABLE {STAGING} AS SELECT {} FROM {table} LIMIT 0", listed(columns, "")))?;
        self.copy(STAGING, columns, rows)?;
        // Statistics hold samples, so they are taken of no value of a record.
        self.script(&format!(
            "ANALYZE {STAGING} ({}); {statement}; DROP TABLE {STAGING}",
            listed(&columns[..shape.key], "")
        ))
    }
}

/// In COPY's text format.
fn write_value(value: &Value, bytes: &[u8], out: &mut Vec<u8>) -> std::io::Result<()> {
    match value.clone() {
        Value::Null => out.write_all(b"\\N"),
        Value::Number(number) => write!(out, "{number}"),
        Value::Real(number) => write!(out, "{number}"),
        Value::Bytes(part) => write!(out, "\\\\x{}", hex::encode(&bytes[part])),
        Value::Text(part) => bytes[part].split_inclusive(|byte| b"\\\t\n\r".contains(byte)).try_for_each(|piece| {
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

/// A value in the server's text form, as it would be in a file.
fn respelt(kind: &str, text: &str) -> Option<String> {
    Some(match kind {
        "FLOAT4" | "FLOAT8" => float_text(text.parse().ok()?),
        "NUMERIC" => decimal_text(text).replace("NaN", ""),
        "TIMESTAMP" | "TIMESTAMPTZ" => time_text(text),
        "BOOL" => (text == "t").to_string(),
        _ => return None,
    })
}

impl Drop for Postgres {
    fn drop(&mut self) {
        if let Some(connection) = self.connection.take() {
            let _ = block_on(async { tokio::time::timeout(TIMEOUT_TO_CLOSE, connection.close()).await });
        }
    }
}

impl Row for PgRow {
    fn text(&self, column: usize) -> Result<Option<&str>, Fault> {
        Ok(sqlx::Row::try_get_unchecked(self, column)?)
    }

    fn bytes(&self, column: usize) -> Result<&[u8], Fault> {
        Ok(sqlx::Row::try_get_unchecked(self, column)?)
    }

    fn number(&self, column: usize) -> Result<Option<i64>, Fault> {
        Ok(sqlx::Row::try_get_unchecked(self, column)?)
    }
}

impl Backend for Postgres {
    fn migrations(&self) -> &'static [&'static str] {
        &crate::migrations::POSTGRES
    }

    fn has_store(&mut self) -> Result<bool, Fault> {
        let sql =
            "SELECT tablename::text FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'idemlink_meta'";
        Ok(self.ask(sql)?.is_some())
    }

    fn begin(&mut self, access: Access) -> Result<(), Fault> {
        if access == Access::Read {
            return self.script("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
        }
        self.script(&format!(
            "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock({})",
            self.lock_key("write")
        ))?;
        // Asking first spares a role the right to make schemas.
        if self.ask("SELECT current_schema()::text")?.is_none() && !self.schema.is_empty() {
            self.script(&format!("CREATE SCHEMA IF NOT EXISTS {}", quoted(&self.schema)))?;
        }
        Ok(())
    }

    fn script(&mut self, sql: &str) -> Result<(), Fault> {
        self.talk(async |connection| Ok(sqlx::raw_sql(AssertSqlSafe(sql)).execute(connection).await.map(drop)?))
    }

    fn query(&mut self, sql: &str, binds: &[Cell], each: Visitor) -> Result<(), Fault> {
        let query = binds.iter().fold(sqlx::query(AssertSqlSafe(sql)), |query, cell| match cell {
            Cell::Null => query.bind(None::<i64>),
            Cell::Number(number) => query.bind(number),
            Cell::Real(number) => query.bind(number),
            Cell::Text(text) => query.bind(text),
        });
        self.talk(async |connection| {
            let mut rows = query.fetch(connection);
            while let Some(row) = rows.try_next().await? {
                each(&row)?;
            }
            Ok(())
        })
    }

    fn table(&mut self, sql: &str) -> Result<(Vec<String>, Grid), Fault> {
        self.talk(async |connection| {
            // Preparing refuses more than one statement. Running the text then gives every type as text.
            let prepared = connection.prepare(AssertSqlSafe(sql).into_sql_str()).await?;
            let (mut grid, mut rows) = (Grid::default(), sqlx::raw_sql(AssertSqlSafe(sql)).fetch(connection));
            while let Some(row) = rows.try_next().await? {
                for (at, column) in prepared.columns().iter().enumerate() {
                    let Some(text) = row.text(at)? else { continue };
                    grid.put(at, respelt(column.type_info().name(), text).as_deref().unwrap_or(text));
                }
                grid.end_row(grid.len() as u64 + 1);
            }
            Ok((prepared.columns().iter().map(|column| column.name().to_owned()).collect(), grid))
        })
    }

    fn put(&mut self, shape: &Shape, rows: Batches) -> Result<(), Fault> {
        let (table, mut rows) = (quoted(shape.name), rows.peekable());
        if rows.peek().is_none() {
            return Ok(());
        }
        if shape.key == 0 || self.ask(&format!("SELECT 'row' FROM {table} LIMIT 1"))?.is_none() {
            return self.copy(&table, shape.columns, &mut rows);
        }
        let insert = format!("INSERT INTO {} SELECT * FROM {STAGING}{}", shape.target(), shape.on_conflict());
        self.stage(shape, &mut rows, &insert)
    }

    fn delete(&mut self, shape: &Shape, keys: Vec<Cell>) -> Result<(), Fault> {
        let (table, key) = (quoted(shape.name), &shape.columns[..shape.key]);
        let delete = format!("DELETE FROM {table} WHERE ({}) IN (SELECT * FROM {STAGING})", listed(key, ""));
        if keys.is_empty() {
            Ok(())
        } else {
            self.stage(
                &Shape { columns: key, ..*shape },
                &mut keys.chunks(key.len() * 4096).map(|keys| keys.iter().collect()),
                &delete,
            )
        }
    }

    fn wipe_deleted(&mut self) -> Result<(), Fault> {
        self.script(
            "VACUUM FULL idemlink_record_base, idemlink_record_recent, idemlink_id_base, idemlink_id_recent, \
             idemlink_outline, idemlink_past, idemlink_runs, idemlink_decisions, idemlink_models, idemlink_attached, \
             idemlink_meta",
        )
    }

    /// The server would cut a long name short, and so make two the same.
    fn identifier(&self, name: &str) -> String {
        if name.len() <= LONGEST_NAME {
            return quoted(name);
        }
        let start = &name[..name.floor_char_boundary(LONGEST_NAME - 9)];
        quoted(&format!("{start}_{:08x}", xxh3_64(name.as_bytes()) as u32))
    }

    fn item(&self, column: &str, at: usize) -> String {
        let (item, text) = (format!("{column}::json -> {at}"), format!("{column}::json ->> {at}"));
        format!(
            "CASE json_typeof({item}) WHEN 'array' THEN (SELECT string_agg(value, '; ') FROM json_array_elements_text({item})) \
             ELSE {text} END"
        )
    }
}
