//! The store as one SQLite file.

mod locks;

use std::fs::{self, File, OpenOptions};
use std::io;
use std::path::Path;
use std::time::Duration;

use idemlink_tables::{Grid, binary_text, float_text};
use rusqlite::config::DbConfig;
use rusqlite::types::{ToSqlOutput, ValueRef};
use rusqlite::{CachedStatement, Connection, ErrorCode, OpenFlags, Statement};

use crate::backend::{
    Access, Backend, Batches, Database, Row, RowVisitor, TableShape, column_list, quoted,
};
use crate::batch::{Batch, BatchCell, Cell};
use crate::{FORMAT, Fault};
pub(crate) use locks::{lock, turn_lock};

const MIGRATIONS: [&str; FORMAT] = [
    include_str!("../migrations/sqlite/0001_first.sql"),
    include_str!("../migrations/sqlite/0002_continuity.sql"),
];
/// How long to wait for another writer. It is enough for a decision to wait out a large run's
/// commit.
const BUSY_TIMEOUT: Duration = Duration::from_secs(300);
/// Rows are written many to a statement, because within one SQLite adds a row after the last
/// without a search.
pub(crate) const ROWS_PER_STATEMENT: usize = 64;
/// Preparing its statements would take an update longer than running them.
const KEPT_STATEMENTS: usize = 256;

pub(crate) fn exists(path: &Path) -> Result<bool, Fault> {
    Ok(path.try_exists()?)
}

/// Opens the file, and for writing makes it first if it is not there. A new file is kept to its
/// owner unless it is `shared`.
pub(crate) fn connect(path: &Path, access: Access, shared: bool) -> Result<Database, Fault> {
    Ok(Box::new(Sqlite::connect(path, access, shared)?))
}

/// Opens a file without changing it, and makes it first if it is not there.
fn open_or_create(path: &Path, shared: bool) -> Result<File, Fault> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, if shared { 0o666 } else { 0o600 });
    // Windows cannot lock a file that is open only to append.
    options.read(true).write(true).create(true).truncate(false);
    Ok(options.open(path)?)
}

/// A connection to a SQLite file. Dropping it folds the write-ahead log into the file, so that a
/// copy of the file is whole.
struct Sqlite(Connection);

impl Sqlite {
    fn connect(path: &Path, access: Access, shared: bool) -> Result<Self, Fault> {
        if access == Access::Read {
            fs::metadata(path)?;
        } else if !path.try_exists()? {
            open_or_create(path, shared)?;
        }
        // SQLite takes a file of one byte for an empty one.
        if path.is_dir() || fs::metadata(path)?.len() == 1 {
            return Err(Fault::Foreign);
        }
        let mode = if access == Access::Read {
            OpenFlags::SQLITE_OPEN_READ_ONLY
        } else {
            OpenFlags::SQLITE_OPEN_READ_WRITE
        };
        // An absolute path is never taken for `:memory:` or a `file:` URI.
        let connection = Connection::open_with_flags(
            std::path::absolute(path)?,
            mode | OpenFlags::SQLITE_OPEN_NO_MUTEX,
        )?;
        connection.busy_timeout(BUSY_TIMEOUT)?;
        connection.set_prepared_statement_cache_capacity(KEPT_STATEMENTS);
        // Otherwise a quoted column that is not there would read as its own name, in every row.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false)?;
        // IDs are written out after a commit, so the commit must outlast a loss of power.
        connection.execute_batch(
            "PRAGMA page_size = 16384; PRAGMA cache_size = -32768; \
             PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON",
        )?;
        Ok(Self(connection))
    }

    /// Runs `start VALUES (…), (…) end` on all rows, each of which has `width` cells. It takes
    /// [`ROWS_PER_STATEMENT`] rows at a time, and those left over in a batch one by one.
    fn run_on_rows(
        &mut self,
        start: &str,
        width: usize,
        batches: Batches,
        end: &str,
    ) -> Result<(), Fault> {
        let mut many_rows = RowsStatement::new(start, width, ROWS_PER_STATEMENT, end);
        let mut one_row = RowsStatement::new(start, width, 1, end);
        for batch in batches {
            let groups = batch.cells.chunks_exact(width * ROWS_PER_STATEMENT);
            let left_over = groups.remainder();
            for cells in groups {
                many_rows.run(&self.0, cells, &batch.bytes)?;
            }
            for cells in left_over.chunks(width) {
                one_row.run(&self.0, cells, &batch.bytes)?;
            }
        }
        Ok(())
    }
}

/// A statement with parameters for a fixed number of rows. It is prepared when it is first run.
struct RowsStatement<'c> {
    sql: String,
    prepared: Option<CachedStatement<'c>>,
}

impl<'c> RowsStatement<'c> {
    fn new(start: &str, width: usize, rows: usize, end: &str) -> Self {
        let row = format!("({})", vec!["?"; width].join(","));
        let rows = vec![row.as_str(); rows].join(",");
        Self {
            sql: format!("{start} VALUES {rows}{end}"),
            prepared: None,
        }
    }

    fn run(
        &mut self,
        connection: &'c Connection,
        cells: &[BatchCell],
        bytes: &[u8],
    ) -> Result<(), Fault> {
        let statement = match &mut self.prepared {
            Some(statement) => statement,
            unprepared => unprepared.insert(connection.prepare_cached(&self.sql)?),
        };
        bind(statement, cells, bytes)?;
        statement.raw_execute()?;
        Ok(())
    }
}

/// Binds cells to a statement's parameters in turn. `bytes` are those of the cells' batch.
fn bind(statement: &mut Statement, cells: &[BatchCell], bytes: &[u8]) -> rusqlite::Result<()> {
    for (cell, parameter) in cells.iter().zip(1_usize..) {
        let value = match cell.clone() {
            BatchCell::Null => ValueRef::Null,
            BatchCell::Number(number) => ValueRef::Integer(number),
            BatchCell::Real(number) => ValueRef::Real(number),
            BatchCell::Text(range) => ValueRef::Text(&bytes[range]),
            BatchCell::Bytes(range) => ValueRef::Blob(&bytes[range]),
        };
        statement.raw_bind_parameter(parameter, ToSqlOutput::Borrowed(value))?;
    }
    Ok(())
}

impl From<rusqlite::Error> for Fault {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::NotADatabase) => Self::Foreign,
            Some(ErrorCode::DatabaseBusy) => {
                Self::Unreachable(String::from("another program has it locked"))
            }
            Some(ErrorCode::DiskFull) => Self::Full,
            Some(ErrorCode::SystemIoFailure | ErrorCode::CannotOpen) => {
                Self::Io(io::Error::other(error.to_string()))
            }
            Some(ErrorCode::DatabaseCorrupt) => Self::Damaged(error.to_string()),
            _ => match error {
                rusqlite::Error::SqlInputError { msg, .. } => Self::Database(msg),
                other => Self::Database(other.to_string()),
            },
        }
    }
}

/// Adds a row of a query to the grid, with its values as a person would have typed them.
pub(crate) fn add_as_text(
    row: &rusqlite::Row,
    row_number: u64,
    names: &[String],
    grid: &mut Grid,
) -> Result<(), Fault> {
    for (column, name) in names.iter().enumerate() {
        match row.get_ref(column)? {
            ValueRef::Null => grid.put(column, ""),
            ValueRef::Integer(number) => grid.put(column, &number.to_string()),
            ValueRef::Real(number) => grid.put(column, &float_text(number)),
            ValueRef::Blob(bytes) => grid.put(column, &binary_text(bytes)),
            ValueRef::Text(bytes) => {
                let Ok(text) = str::from_utf8(bytes) else {
                    let why = format!("`{name}` in row {row_number} is not UTF-8 text");
                    return Err(Fault::Database(why));
                };
                grid.put(column, text);
            }
        }
    }
    grid.end_row(row_number);
    Ok(())
}

/// Returns the fault for a cell of another type than the store wrote.
fn mistyped(error: rusqlite::types::FromSqlError) -> Fault {
    Fault::Damaged(format!("a cell cannot be read ({error})"))
}

impl Row for rusqlite::Row<'_> {
    fn text(&self, column: usize) -> Result<Option<&str>, Fault> {
        self.get_ref(column)?.as_str_or_null().map_err(mistyped)
    }

    fn number(&self, column: usize) -> Result<Option<i64>, Fault> {
        self.get_ref(column)?.as_i64_or_null().map_err(mistyped)
    }

    fn bytes(&self, column: usize) -> Result<&[u8], Fault> {
        self.get_ref(column)?.as_bytes().map_err(mistyped)
    }
}

impl Backend for Sqlite {
    fn migrations(&self) -> &'static [&'static str] {
        &MIGRATIONS
    }

    fn has_store(&mut self) -> Result<bool, Fault> {
        let database: &mut dyn Backend = self;
        let sql = "SELECT name FROM sqlite_schema";
        let names = database.collect(sql, &[], |row| row.required_string(0))?;
        if names.is_empty() {
            Ok(false)
        } else if names.iter().any(|name| name == "idemlink_meta") {
            Ok(true)
        } else {
            Err(Fault::Foreign)
        }
    }

    fn begin(&mut self, access: Access) -> Result<(), Fault> {
        self.script(match access {
            Access::Read => "BEGIN",
            Access::Write => "BEGIN IMMEDIATE",
        })
    }

    fn script(&mut self, sql: &str) -> Result<(), Fault> {
        Ok(self.0.execute_batch(sql)?)
    }

    fn query(&mut self, sql: &str, binds: &[Cell], visit: RowVisitor) -> Result<(), Fault> {
        // The crate writes all SQL itself, with `$` only in its binds. SQLite numbers those only
        // after a `?`.
        let mut statement = self.0.prepare_cached(&sql.replace('$', "?"))?;
        let binds = Batch::from_iter(binds);
        bind(&mut statement, &binds.cells, &binds.bytes)?;
        let mut rows = statement.raw_query();
        while let Some(row) = rows.next()? {
            visit(row)?;
        }
        Ok(())
    }

    fn query_grid(&mut self, sql: &str) -> Result<(Vec<String>, Grid), Fault> {
        let mut statement = self.0.prepare(sql)?;
        let names: Vec<String> = statement.column_names().map(str::to_owned).collect();
        let mut grid = Grid::default();
        let mut rows = statement.raw_query();
        while let Some(row) = rows.next()? {
            let row_number = grid.len() as u64 + 1;
            add_as_text(row, row_number, &names, &mut grid)?;
        }
        Ok((names, grid))
    }

    fn upsert(&mut self, shape: &TableShape, rows: Batches) -> Result<(), Fault> {
        let start = format!("INSERT INTO {}", shape.insert_target());
        self.run_on_rows(&start, shape.columns.len(), rows, &shape.on_conflict())
    }

    fn delete(&mut self, shape: &TableShape, keys: Vec<Cell>) -> Result<(), Fault> {
        // Without the inner SELECT, SQLite scans the whole table for each statement.
        let start = format!(
            "DELETE FROM {} WHERE ({}) IN (SELECT * FROM (",
            quoted(shape.name),
            column_list(shape.key_columns())
        );
        let mut batches = keys
            .chunks(shape.key * ROWS_PER_STATEMENT)
            .map(Batch::from_iter);
        self.run_on_rows(&start, shape.key, &mut batches, "))")
    }

    fn json_item(&self, column: &str, position: usize) -> String {
        let item = format!("{column}, '$[{position}]'");
        let text = self.json_text(column, position);
        format!(
            "CASE json_type({item}) \
             WHEN 'array' THEN (SELECT group_concat(value, '; ') FROM json_each({item})) \
             ELSE {text} END"
        )
    }

    fn json_text(&self, column: &str, position: usize) -> String {
        format!("json_extract({column}, '$[{position}]')")
    }

    fn table_options(&self) -> &'static str {
        " WITHOUT ROWID"
    }

    fn wipe_deleted(&mut self) -> Result<(), Fault> {
        self.script("VACUUM")?;
        let database: &mut dyn Backend = self;
        // The write-ahead log still has the old pages, and cannot be emptied under a reader.
        let checkpoint = "PRAGMA wal_checkpoint(TRUNCATE)";
        let was_blocked = database.collect(checkpoint, &[], |row| row.number(0))?;
        if was_blocked != [Some(0)] {
            let why = "another program is in the middle of reading it. End that.";
            return Err(Fault::Database(String::from(why)));
        }
        Ok(())
    }

    /// With a write-ahead log, readers and a run never wait for each other. It is turned on only
    /// after the first run, because that run would otherwise write everything twice.
    fn after_commit(&mut self) -> Result<(), Fault> {
        (self as &mut dyn Backend).execute("PRAGMA journal_mode = WAL", &[])
    }
}
