//! The store as one SQLite file.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::path::Path;
use std::time::Duration;

use futures_util::TryStreamExt;
use futures_util::future::join;
use idemlink_tables::{Grid, block_on, float_text};
use sqlx::query::Query;
use sqlx::sqlite::{SqliteArguments, SqliteConnectOptions, SqliteConnection, SqliteRow};
use sqlx::{AssertSqlSafe, Column, ConnectOptions, Connection, Executor, SqlSafeStr, Statement, TypeInfo, ValueRef};

use crate::backend::{Access, Backend, Batches, Cell, Row, Shape, listed, quoted};
use crate::{FORMAT, Fault};

const MIGRATIONS: [&str; FORMAT] = [include_str!("../migrations/sqlite/0001_first.sql")];
/// Long enough for a decision to wait out a large run's commit.
const PATIENCE: Duration = Duration::from_secs(300);
const KEYS_PER_DELETE: usize = 512;

/// Opens a file without changing it, and makes it first if it is not there.
fn touch(path: &Path, shared: bool) -> Result<File, Fault> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, if shared { 0o666 } else { 0o600 });
    Ok(options.append(true).create(true).open(path)?)
}

/// Locks a file beside the store, as closing a handle on the store itself would release SQLite's own locks.
pub(crate) fn lock(store: &Path, shared: bool) -> Result<File, Fault> {
    let mut path = fs::canonicalize(store).unwrap_or_else(|_| store.to_owned()).into_os_string();
    path.push(".lock");
    let file = touch(Path::new(&path), shared)?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => Err(Fault::Busy),
        Err(TryLockError::Error(error)) => Err(error.into()),
    }
}

pub(crate) struct Sqlite {
    /// Taken only to close it.
    connection: Option<SqliteConnection>,
}

impl Sqlite {
    pub fn connect(path: &Path, access: Access, shared: bool) -> Result<Self, Fault> {
        if access == Access::Read {
            fs::metadata(path)?;
        } else if !path.try_exists()? {
            touch(path, shared)?;
        }
        if path.is_dir() {
            return Err(Fault::Foreign);
        }
        // An absolute path is never taken for `:memory:` or a `file:` URI.
        let options = SqliteConnectOptions::new()
            .filename(std::path::absolute(path)?)
            .read_only(access == Access::Read)
            .page_size(16384)
            .pragma("cache_size", "-32768")
            .busy_timeout(PATIENCE)
            .row_buffer_size(4096)
            .disable_statement_logging();
        Ok(Self { connection: Some(block_on(options.connect())?) })
    }

    fn connection(&mut self) -> &mut SqliteConnection {
        self.connection.as_mut().expect("open until dropped")
    }

    /// Runs one statement per batch, with a bracket of binds for each row between `start` and `end`.
    fn run_on_rows(&mut self, start: &str, width: usize, batches: Batches, end: &str) -> Result<(), Fault> {
        let row = format!("({})", vec!["?"; width].join(","));
        let mut statements = batches.map(|cells| {
            statement(format!("{start} VALUES {}{end}", vec![row.as_str(); cells.len() / width].join(",")), cells)
        });
        let mut next = statements.next();
        while let Some(statement) = next {
            // SQLite runs on a thread of its own, so the next statement is bound meanwhile.
            let done;
            (done, next) = block_on(join(statement.execute(self.connection()), async { statements.next() }));
            done?;
        }
        Ok(())
    }
}

impl Drop for Sqlite {
    /// Waits for the close, which folds the write-ahead log into the file, so that a copy of the file is whole.
    fn drop(&mut self) {
        if let Some(connection) = self.connection.take() {
            let _ = block_on(connection.close());
        }
    }
}

/// The crate writes all SQL itself: names are quoted, and values are bound.
fn statement<'q>(sql: String, binds: Vec<Cell>) -> Query<'q, sqlx::Sqlite, SqliteArguments> {
    binds.into_iter().fold(sqlx::query(AssertSqlSafe(sql)), |query, cell| match cell {
        Cell::Null => query.bind(None::<i64>),
        Cell::Number(number) => query.bind(number),
        Cell::Real(number) => query.bind(number),
        Cell::Text(text) => query.bind(text),
    })
}

impl Row for SqliteRow {
    fn text(&self, column: usize) -> Result<Option<&str>, Fault> {
        Ok(sqlx::Row::try_get_unchecked(self, column)?)
    }

    fn number(&self, column: usize) -> Result<Option<i64>, Fault> {
        Ok(sqlx::Row::try_get_unchecked(self, column)?)
    }
}

impl Backend for Sqlite {
    fn migrations(&self) -> &'static [&'static str] {
        &MIGRATIONS
    }

    fn has_store(&mut self) -> Result<bool, Fault> {
        let database: &mut dyn Backend = self;
        let is_ours =
            database.collect("SELECT name FROM sqlite_schema", &[], |row| Ok(row.required(0)? == "idemlink_meta"))?;
        if is_ours.is_empty() || is_ours.contains(&true) { Ok(!is_ours.is_empty()) } else { Err(Fault::Foreign) }
    }

    fn begin(&mut self, access: Access) -> Result<(), Fault> {
        self.script(if access == Access::Write { "BEGIN IMMEDIATE" } else { "BEGIN" })
    }

    fn script(&mut self, sql: &str) -> Result<(), Fault> {
        block_on(sqlx::raw_sql(AssertSqlSafe(sql)).execute(self.connection()))?;
        Ok(())
    }

    fn query(
        &mut self,
        sql: &str,
        binds: &[Cell],
        each: &mut dyn FnMut(&dyn Row) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        block_on(async {
            let mut rows = statement(sql.to_owned(), binds.to_vec()).fetch(self.connection());
            while let Some(row) = rows.try_next().await? {
                each(&row)?;
            }
            Ok(())
        })
    }

    fn table(&mut self, sql: &str) -> Result<(Vec<String>, Grid), Fault> {
        block_on(async {
            let prepared = self.connection().prepare(AssertSqlSafe(sql).into_sql_str()).await?;
            let names: Vec<String> = prepared.columns().iter().map(|column| column.name().to_owned()).collect();
            let (mut grid, mut rows) = (Grid::default(), prepared.query().fetch(self.connection()));
            while let Some(row) = rows.try_next().await? {
                for at in 0..names.len() {
                    match sqlx::Row::try_get_raw(&row, at)?.type_info().name() {
                        "REAL" => grid.put(
                            at,
                            &sqlx::Row::try_get_unchecked::<Option<f64>, _>(&row, at)?
                                .map(float_text)
                                .unwrap_or_default(),
                        ),
                        _ => grid.put(at, row.text(at)?.unwrap_or_default()),
                    }
                }
                grid.end_row(grid.len() as u64 + 1);
            }
            Ok((names, grid))
        })
    }

    fn put(&mut self, shape: &Shape, rows: Batches) -> Result<(), Fault> {
        self.run_on_rows(&format!("INSERT INTO {}", shape.target()), shape.columns.len(), rows, &shape.on_conflict())
    }

    fn delete(&mut self, shape: &Shape, keys: Vec<Cell>) -> Result<(), Fault> {
        // Without the inner SELECT, SQLite scans the whole table for each statement.
        let start = format!(
            "DELETE FROM {} WHERE ({}) IN (SELECT * FROM (",
            quoted(shape.name),
            listed(&shape.columns[..shape.key], "")
        );
        self.run_on_rows(&start, shape.key, &mut keys.chunks(shape.key * KEYS_PER_DELETE).map(<[Cell]>::to_vec), "))")
    }

    fn item(&self, column: &str, at: usize) -> String {
        let place = format!("{column}, '$[{at}]'");
        format!(
            "CASE json_type({place}) WHEN 'array' THEN (SELECT group_concat(value, '; ') FROM json_each({place})) \
             ELSE json_extract({place}) END"
        )
    }

    fn table_options(&self) -> &'static str {
        " WITHOUT ROWID"
    }

    fn wipe_deleted(&mut self) -> Result<(), Fault> {
        self.script("VACUUM")?;
        let database: &mut dyn Backend = self;
        let is_busy = database.collect("PRAGMA wal_checkpoint(TRUNCATE)", &[], |row| row.number(0))?;
        if is_busy == [Some(0)] { Ok(()) } else { Err(Fault::Busy) }
    }

    /// With a write-ahead log, readers and a run never wait for each other. It is turned on after the first run,
    /// which it would make write everything twice.
    fn after_commit(&mut self) -> Result<(), Fault> {
        self.script("PRAGMA journal_mode = WAL")
    }
}
