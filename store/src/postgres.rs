//! The store as a schema of a PostgreSQL database.

use std::io::Write;
use std::time::Duration;

use futures_util::TryStreamExt;
use idemlink_tables::{Grid, block_on, decimal_text, float_text, time_text};
use sqlx::postgres::{PgConnectOptions, PgConnection, PgRow};
use sqlx::{AssertSqlSafe, Column, ConnectOptions, Connection, Executor, SqlSafeStr, Statement, TypeInfo};
use url::Url;
use xxhash_rust::xxh3::xxh3_64;

use crate::backend::{Access, Backend, Batches, Row, Shape, Visitor, listed, quoted};
use crate::batch::{Cell, Value};
use crate::{FORMAT, Fault};

const MIGRATIONS: [&str; FORMAT] = [include_str!("../migrations/postgres/0001_first.sql")];
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
const STAGING: &str = "pg_temp.idemlink_staging";

pub(crate) struct Postgres {
    /// Taken only to close it.
    connection: Option<PgConnection>,
    schema: String,
}

/// An advisory lock, on a connection of its own.
pub(crate) struct Lock(Postgres);

impl Lock {
    pub fn take(url: &str) -> Result<Self, Fault> {
        let mut session = Postgres::connect(url)?;
        let key = session.lock_key("run");
        match session.ask(&format!("SELECT pg_try_advisory_lock({key})::text"))?.as_deref() {
            Some("true") => Ok(Self(session)),
            _ => Err(Fault::Busy),
        }
    }
}

impl Drop for Lock {
    /// The server sees a closed connection only a moment later, which would turn away a run that follows at once.
    fn drop(&mut self) {
        let _ = self.0.script("SELECT pg_advisory_unlock_all()");
    }
}

/// The options, and the schema if the URL names one. No error repeats any of the URL.
fn parse(url: &str) -> Result<(PgConnectOptions, Option<String>), Fault> {
    let mut url = Url::parse(url).map_err(|error| Fault::BadUrl(error.to_string()))?;
    if !matches!(url.scheme(), "postgres" | "postgresql") {
        return Err(Fault::BadUrl(format!("`{}` is not supported", url.scheme())));
    }
    // An unescaped `/` or `#` in a password makes the rest of it the database's name, which a server would echo.
    if url.path().contains('@') || url.fragment().is_some() {
        return Err(Fault::BadUrl(String::from("it has a stray `@` or `#`")));
    }
    let (schema, others): (Vec<_>, Vec<_>) = url.query_pairs().into_owned().partition(|(key, _)| key == "schema");
    url.query_pairs_mut().clear().extend_pairs(others);
    let options =
        PgConnectOptions::from_url(&url).map_err(|_| Fault::BadUrl(String::from("an option is not valid")))?;
    Ok((
        options.application_name("idemlink").disable_statement_logging(),
        schema.into_iter().next().map(|(_, name)| name),
    ))
}

impl Postgres {
    pub fn connect(url: &str) -> Result<Self, Fault> {
        let (options, schema) = parse(url)?;
        let connected = block_on(async { tokio::time::timeout(CONNECT_TIMEOUT, options.connect()).await });
        let connection = connected.map_err(|_| Fault::Unreachable(String::from("it did not answer")))??;
        let mut session = Self { connection: Some(connection), schema: String::new() };
        if let Some(schema) = &schema {
            session.script(&format!("SET search_path = {}", quoted(schema)))?;
        }
        session.schema = schema.or(session.ask("SELECT current_schema()::text")?).unwrap_or_default();
        Ok(session)
    }

    fn connection(&mut self) -> &mut PgConnection {
        self.connection.as_mut().expect("open until dropped")
    }

    /// The first cell of a query.
    fn ask(&mut self, sql: &str) -> Result<Option<String>, Fault> {
        let database: &mut dyn Backend = self;
        Ok(database.collect(sql, &[], |row| Ok(row.text(0)?.map(str::to_owned)))?.into_iter().next().flatten())
    }

    fn lock_key(&self, purpose: &str) -> u64 {
        xxh3_64(format!("idemlink {purpose} {}", self.schema).as_bytes()) >> 1
    }

    fn copy(&mut self, table: &str, columns: &[&str], rows: Batches) -> Result<(), Fault> {
        block_on(async {
            let mut copy =
                self.connection().copy_in_raw(&format!("COPY {table} ({}) FROM STDIN", listed(columns, ""))).await?;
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
    fn stage(&mut self, table: &str, columns: &[&str], rows: Batches, statement: &str) -> Result<(), Fault> {
        self.script(&format!("CREATE TABLE {STAGING} AS SELECT {} FROM {table} LIMIT 0", listed(columns, "")))?;
        self.copy(STAGING, columns, rows)?;
        self.script(&format!("ANALYZE {STAGING}; {statement}; DROP TABLE {STAGING}"))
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
            let _ = block_on(connection.close());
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
        &MIGRATIONS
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
        block_on(sqlx::raw_sql(AssertSqlSafe(sql)).execute(self.connection()))?;
        Ok(())
    }

    fn query(&mut self, sql: &str, binds: &[Cell], each: Visitor) -> Result<(), Fault> {
        let query = binds.iter().fold(sqlx::query(AssertSqlSafe(sql)), |query, cell| match cell {
            Cell::Null => query.bind(None::<i64>),
            Cell::Number(number) => query.bind(number),
            Cell::Real(number) => query.bind(number),
            Cell::Text(text) => query.bind(text),
        });
        block_on(async {
            let mut rows = query.fetch(self.connection());
            while let Some(row) = rows.try_next().await? {
                each(&row)?;
            }
            Ok(())
        })
    }

    fn table(&mut self, sql: &str) -> Result<(Vec<String>, Grid), Fault> {
        block_on(async {
            // Preparing refuses more than one statement. Running the text then gives every type as text.
            let prepared = self.connection().prepare(AssertSqlSafe(sql).into_sql_str()).await?;
            let (mut grid, mut rows) = (Grid::default(), sqlx::raw_sql(AssertSqlSafe(sql)).fetch(self.connection()));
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
        self.stage(&table, shape.columns, &mut rows, &insert)
    }

    fn delete(&mut self, shape: &Shape, keys: Vec<Cell>) -> Result<(), Fault> {
        let (table, key) = (quoted(shape.name), &shape.columns[..shape.key]);
        let delete = format!("DELETE FROM {table} WHERE ({}) IN (SELECT * FROM {STAGING})", listed(key, ""));
        if keys.is_empty() {
            Ok(())
        } else {
            self.stage(&table, key, &mut keys.chunks(key.len() * 4096).map(|keys| keys.iter().collect()), &delete)
        }
    }

    fn wipe_deleted(&mut self) -> Result<(), Fault> {
        self.script(
            "VACUUM FULL idemlink_record_base, idemlink_record_recent, idemlink_id_base, idemlink_id_recent, \
             idemlink_outline, idemlink_past, idemlink_runs, idemlink_decisions, idemlink_models, idemlink_attached, \
             idemlink_meta",
        )
    }

    fn item(&self, column: &str, at: usize) -> String {
        let (item, text) = (format!("{column}::json -> {at}"), format!("{column}::json ->> {at}"));
        format!(
            "CASE json_typeof({item}) WHEN 'array' THEN (SELECT string_agg(value, '; ') FROM json_array_elements_text({item})) \
             ELSE {text} END"
        )
    }
}
