//! The store as a schema of a PostgreSQL database.

mod address;
mod cells;
mod connection;
mod copy;
mod delivery;
mod error;
mod few_rows;
mod options;
mod password_file;
mod pool;
mod session_lock;
mod tls;
mod verifier;
mod views;
mod wipe;

use std::pin::pin;

use futures_util::TryStreamExt;
use idemlink_tables::Grid;
use tokio_postgres::SimpleQueryMessage;
use tokio_postgres::types::{FromSql, ToSql, Type};
use xxhash_rust::xxh3::xxh3_64;

use self::address::Address;
use self::cells::{Nesting, TableBuilder};
use self::connection::Connection;
pub(crate) use self::delivery::Delivery;
use self::session_lock::SessionLock;
use crate::backend::{
    Access, Backend, Batches, Database, Row, RowVisitor, TableShape, ViewChange, column_list,
    quoted,
};
use crate::batch::{Batch, Cell};
use crate::turns::WaitingLock;
use crate::{FORMAT, Fault, RunLock};

const MIGRATIONS: [&str; FORMAT] = [
    include_str!("../migrations/postgres/0001_first.sql"),
    include_str!("../migrations/postgres/0002_continuity.sql"),
];
/// The most bytes that the server keeps of a table's or a column's name.
const LONGEST_NAME: usize = 63;
/// The tables that get nearly all the bytes of a large commit.
const BULK_TABLES: [&str; 4] = [
    "idemlink_record_base",
    "idemlink_id_base",
    "idemlink_outline",
    "idemlink_index",
];
/// The temporary table through which rows are updated or deleted in bulk.
const STAGING: &str = "pg_temp.idemlink_staging";

/// A server must drop the locks of a machine that has lost power within a minute, and not after two
/// hours. It must not end a session that waits while a run works, nor report a commit that a crash
/// could take back.
const STORE_SETTINGS: &str = "
    SELECT set_config(name, value, false) FROM pg_settings JOIN (VALUES
        ('tcp_keepalives_idle', '30'), ('tcp_keepalives_interval', '10'), \
        ('tcp_keepalives_count', '3'),
        ('idle_session_timeout', '0'), ('idle_in_transaction_session_timeout', '0'), \
        ('synchronous_commit', 'on')
    ) AS wanted (name, value) USING (name)
    WHERE name <> 'synchronous_commit' OR setting = 'off'";

pub(crate) fn connect(url: &str, access: Access) -> Result<Database, Fault> {
    Ok(Box::new(Postgres::connect(url, access)?))
}

pub(crate) fn lock(url: &str) -> Result<RunLock, Fault> {
    SessionLock::of_run(url).map(RunLock::new)
}

pub(crate) fn turn_lock(url: &str) -> Result<Box<dyn WaitingLock>, Fault> {
    Ok(Box::new(SessionLock::connect(url)?))
}

/// A session with a PostgreSQL server.
struct Postgres {
    connection: Connection,
    /// The store's schema. It is empty if the URL names none and the role has none.
    schema: String,
}

impl Postgres {
    /// For reading, the connection is one read-only transaction and sets nothing beyond it, so any
    /// pool will do.
    fn connect(url: &str, access: Access) -> Result<Self, Fault> {
        let address = Address::parse(url)?;
        let mut session = Self {
            connection: address.connect()?,
            schema: String::new(),
        };
        let scope = match access {
            Access::Read => {
                session.begin(Access::Read)?;
                "LOCAL"
            }
            Access::Write => {
                pool::check_session_is_private(url, &address, &mut session.connection)?;
                session.script(STORE_SETTINGS)?;
                "SESSION"
            }
        };
        session.schema = match address.schema {
            Some(schema) => {
                session.script(&format!("SET {scope} search_path = {}", quoted(&schema)))?;
                schema
            }
            None => session
                .first_cell("SELECT current_schema()::text")?
                .unwrap_or_default(),
        };
        Ok(session)
    }

    /// Shortens the limit on each statement, for a session that is about to close.
    fn shorten_timeout(&mut self) {
        self.connection.shorten_timeout();
    }

    /// Checks that the role may make temporary tables, by way of which rows are changed in bulk.
    fn check_temp_privilege(&mut self) -> Result<(), Fault> {
        let grant = self.first_cell(
            "SELECT format('GRANT TEMPORARY ON DATABASE %I TO %I', \
             current_database(), current_user) \
             WHERE NOT has_database_privilege(current_database(), 'TEMPORARY')",
        )?;
        grant.map_or(Ok(()), |grant| Err(Fault::NoTempPrivilege { grant }))
    }

    /// Returns the first cell of a query, or `None` if it is null or there is no row.
    fn first_cell(&mut self, sql: &str) -> Result<Option<String>, Fault> {
        let database: &mut dyn Backend = self;
        Ok(database
            .collect(sql, &[], |row| Ok(row.text(0)?.map(str::to_owned)))?
            .into_iter()
            .next()
            .flatten())
    }

    /// Returns the number of this schema's advisory lock for a purpose: `run`, `turn` or `write`.
    fn lock_key(&self, purpose: &str) -> u64 {
        xxh3_64(format!("idemlink {purpose} {}", self.schema).as_bytes()) >> 1
    }

    /// Copies rows to a temporary table, and runs a statement that reads it.
    fn stage(&mut self, shape: &TableShape, rows: Batches, statement: &str) -> Result<(), Fault> {
        self.check_temp_privilege()?;
        let table = quoted(shape.name);
        self.script(&format!(
            "CREATE TABLE {STAGING} AS SELECT {} FROM {table} LIMIT 0",
            column_list(shape.columns)
        ))?;
        self.copy(STAGING, shape.columns, rows)?;
        // Statistics hold samples, so they are taken only of the first column, which is never a
        // record's value or id.
        self.script(&format!(
            "ANALYZE {STAGING} ({}); {statement}; DROP TABLE {STAGING}",
            quoted(shape.columns[0])
        ))
    }

    /// Returns the column names and rows of a query. A transaction must be open.
    fn query_as_text(&mut self, sql: &str, nesting: Nesting) -> Result<(Vec<String>, Grid), Fault> {
        self.script(cells::TEXT_FORMATS)?;
        self.connection.run_with_timeout(async |client| {
            // Preparing refuses more than one statement, and tells the types. Running the text
            // gives each as text.
            let prepared = client.prepare(sql).await?;
            let mut table = TableBuilder::new(prepared.columns(), nesting);
            let mut messages = pin!(client.simple_query_raw(sql).await?);
            while let Some(message) = messages.try_next().await? {
                if let SimpleQueryMessage::Row(row) = message {
                    table.add(&row)?;
                }
            }
            Ok(table.finish())
        })
    }
}

/// Returns a cell as a statement's parameter, with its type.
fn parameter(cell: &Cell) -> (&(dyn ToSql + Sync), Type) {
    match cell {
        Cell::Null => (&None::<i64>, Type::INT8),
        Cell::Number(number) => (number, Type::INT8),
        Cell::Real(number) => (number, Type::FLOAT8),
        Cell::Text(text) => (text, Type::TEXT),
    }
}

/// An integer of any width, since SQL chooses the width of an expression.
struct Integer(i64);

impl FromSql<'_> for Integer {
    fn from_sql(
        sql_type: &Type,
        raw: &[u8],
    ) -> Result<Self, Box<dyn std::error::Error + Sync + Send>> {
        Ok(Self(match *sql_type {
            Type::INT2 => i16::from_sql(sql_type, raw)?.into(),
            Type::INT4 => i32::from_sql(sql_type, raw)?.into(),
            _ => i64::from_sql(sql_type, raw)?,
        }))
    }

    fn accepts(sql_type: &Type) -> bool {
        matches!(*sql_type, Type::INT2 | Type::INT4 | Type::INT8)
    }
}

impl Row for tokio_postgres::Row {
    fn text(&self, column: usize) -> Result<Option<&str>, Fault> {
        Ok(self.try_get(column)?)
    }

    fn bytes(&self, column: usize) -> Result<&[u8], Fault> {
        Ok(self.try_get(column)?)
    }

    fn number(&self, column: usize) -> Result<Option<i64>, Fault> {
        Ok(self
            .try_get::<_, Option<Integer>>(column)?
            .map(|integer| integer.0))
    }
}

impl Backend for Postgres {
    fn migrations(&self) -> &'static [&'static str] {
        &MIGRATIONS
    }

    fn has_store(&mut self) -> Result<bool, Fault> {
        let sql = "SELECT tablename::text FROM pg_tables \
                   WHERE schemaname = current_schema() AND tablename = 'idemlink_meta'";
        Ok(self.first_cell(sql)?.is_some())
    }

    fn begin(&mut self, access: Access) -> Result<(), Fault> {
        if access == Access::Read {
            return self.script("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
        }
        self.script(&format!(
            "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock({})",
            self.lock_key("write")
        ))?;
        // Asking first means that a role needs the right to make schemas only if this one is
        // missing.
        if self.first_cell("SELECT current_schema()::text")?.is_none() && !self.schema.is_empty() {
            self.script(&format!(
                "CREATE SCHEMA IF NOT EXISTS {}",
                quoted(&self.schema)
            ))?;
        }
        Ok(())
    }

    fn script(&mut self, sql: &str) -> Result<(), Fault> {
        self.connection
            .run_with_timeout(async |client| Ok(client.batch_execute(sql).await?))
    }

    fn query(&mut self, sql: &str, binds: &[Cell], visit: RowVisitor) -> Result<(), Fault> {
        self.connection.run_with_timeout(async |client| {
            let mut rows = pin!(
                client
                    .query_typed_raw(sql, binds.iter().map(parameter))
                    .await?
            );
            while let Some(row) = rows.try_next().await? {
                visit(&row)?;
            }
            Ok(())
        })
    }

    fn query_grid(&mut self, sql: &str) -> Result<(Vec<String>, Grid), Fault> {
        self.query_as_text(sql, Nesting::Kept)
    }

    fn query_source(&mut self, sql: &str) -> Result<(Vec<String>, Grid), Fault> {
        self.query_as_text(sql, Nesting::Flattened)
    }

    fn upsert(&mut self, shape: &TableShape, rows: Batches) -> Result<(), Fault> {
        let table = quoted(shape.name);
        let first_two = Vec::from_iter(rows.take(2));
        match &first_two[..] {
            [] => return Ok(()),
            [only] if shape.key > 0 => return self.upsert_few(shape, only),
            _ => {}
        }
        let mut rows = first_two.into_iter().chain(rows);
        // Where no row can be in the way, the rows go straight into the table.
        if shape.key == 0
            || self
                .first_cell(&format!("SELECT 'row' FROM {table} LIMIT 1"))?
                .is_none()
        {
            if BULK_TABLES.contains(&shape.name) {
                return self.copy_in_binary(&table, shape.columns, &mut rows);
            }
            return self.copy(&table, shape.columns, &mut rows);
        }
        let insert = format!(
            "INSERT INTO {} SELECT * FROM {STAGING}{}",
            shape.insert_target(),
            shape.on_conflict()
        );
        self.stage(shape, &mut rows, &insert)
    }

    fn delete(&mut self, shape: &TableShape, keys: Vec<Cell>) -> Result<(), Fault> {
        let table = quoted(shape.name);
        let key = shape.key_columns();
        let delete = format!(
            "DELETE FROM {table} WHERE ({}) IN (SELECT * FROM {STAGING})",
            column_list(key)
        );
        if keys.is_empty() {
            return Ok(());
        }
        let key_shape = TableShape {
            columns: key,
            ..*shape
        };
        if keys.len() <= key.len() * few_rows::MOST_KEYS {
            return self.delete_few(&key_shape, &Batch::from_iter(&keys));
        }
        let mut batches = keys
            .chunks(key.len() * 4096)
            .map(|keys| keys.iter().collect());
        self.stage(&key_shape, &mut batches, &delete)
    }

    /// Until autovacuum came by, a query for a few IDs would scan their whole entity. No column here has
    /// a record's id or values.
    fn analyze_base(&mut self) -> Result<(), Fault> {
        self.script(
            "ANALYZE idemlink_id_base (entity, id, created_run, changed_run), idemlink_record_base (source)",
        )
    }

    /// Records' ids have no statistics, which would hold samples of them. So the planner takes a few
    /// hundred ids for most of a source.
    fn insist_on_indexes(&mut self, insists: bool) -> Result<(), Fault> {
        let setting = if insists { "off" } else { "DEFAULT" };
        self.script(&format!(
            "SET LOCAL enable_seqscan = {setting}; SET LOCAL jit = {setting}"
        ))
    }

    fn wipe_deleted(&mut self) -> Result<(), Fault> {
        self.wipe()
    }

    /// A long name is cut short and ends in a hash, because the server would cut it without one,
    /// and so could make two names the same.
    fn identifier(&self, name: &str) -> String {
        if name.len() <= LONGEST_NAME {
            return quoted(name);
        }
        let start = &name[..name.floor_char_boundary(LONGEST_NAME - 9)];
        quoted(&format!("{start}_{:08x}", xxh3_64(name.as_bytes()) as u32))
    }

    fn json_item(&self, column: &str, position: usize) -> String {
        let item = format!("{column}::json -> {position}");
        let text = self.json_text(column, position);
        format!(
            "CASE json_typeof({item}) WHEN 'array' \
             THEN (SELECT string_agg(value, '; ') FROM json_array_elements_text({item})) \
             ELSE {text} END"
        )
    }

    fn json_text(&self, column: &str, position: usize) -> String {
        format!("{column}::json ->> {position}")
    }

    fn put_view(&mut self, change: &ViewChange) -> Result<(), Fault> {
        let schema = quoted(&self.schema);
        views::put(self, &schema, change)
    }

    fn drop_view(&mut self, name: &str) -> Result<(), Fault> {
        let schema = quoted(&self.schema);
        views::remove(self, &schema, name)
    }
}
