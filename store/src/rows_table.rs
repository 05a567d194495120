//! The rows of a source's files as a table of SQLite, for a query that can only read.
//!
//! The table is in a temporary database, which spills to disk once it outgrows its cache. SQLite
//! opens such a file for its owner alone, and on Unix takes its name away before it writes to it.
//! So no one else can read it, and not even a killed run leaves it behind.

use idemlink_tables::Grid;
use rusqlite::config::DbConfig;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::{Connection, ErrorCode, Statement};

use crate::Fault;
use crate::backend::quoted;
use crate::sqlite::{ROWS_PER_STATEMENT, add_as_text};

/// The column that has each row's line, unless the file has one of that name.
const LINE: &str = "line";
/// SQLite's limit on the parameters of a statement.
const MOST_PARAMETERS: usize = 32_766;
const ROWS_PER_GRID: usize = 4_096;

/// The table `rows`. [Insert](Self::insert) all rows, [prepare](Self::prepare) a query, and then
/// [run](Self::run) it.
pub struct RowsTable {
    connection: Connection,
    /// The names of its columns. There is no table until there is one.
    columns: Vec<String>,
}

impl RowsTable {
    /// Makes a database without rows.
    pub fn new() -> Result<Self, Fault> {
        let connection = Connection::open("")?;
        // Otherwise a quoted column that is not there would read as its own name, in every row.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false)?;
        connection.execute_batch(
            "PRAGMA page_size = 16384; PRAGMA cache_size = -32768; PRAGMA temp.cache_size = -32768; \
             PRAGMA journal_mode = OFF; PRAGMA threads = 2; BEGIN",
        )?;
        Ok(Self {
            connection,
            columns: Vec::new(),
        })
    }

    /// Adds rows whose cells have these distinct names, in lower case. A column is empty in the
    /// rows that came without it.
    pub fn insert(&mut self, names: &[String], rows: &Grid) -> Result<(), Fault> {
        let has_own_line = names.iter().any(|name| name == LINE);
        let mut targets = Vec::new();
        for name in names {
            self.add_column(name, "TEXT DEFAULT ''")?;
            targets.push(quoted(name));
        }
        if !has_own_line {
            self.add_column(LINE, "INTEGER")?;
            targets.push(quoted(LINE));
        }

        let width = targets.len();
        let group_size = ROWS_PER_STATEMENT.min(MOST_PARAMETERS / width);
        let insertion = |row_count: usize| {
            let row = format!("({})", vec!["?"; width].join(","));
            let values = vec![row; row_count].join(",");
            let sql = format!("INSERT INTO rows ({}) VALUES {values}", targets.join(","));
            self.connection.prepare_cached(&sql)
        };
        let mut statement = insertion(group_size)?;
        for start in (0..rows.len()).step_by(group_size) {
            let row_count = group_size.min(rows.len() - start);
            if row_count < group_size {
                statement = insertion(row_count)?;
            }
            for index in 0..row_count {
                let row = rows.row(start + index);
                let first_parameter = index * width + 1;
                for column in 0..names.len() {
                    statement.raw_bind_parameter(first_parameter + column, row.cell(column))?;
                }
                if !has_own_line {
                    statement
                        .raw_bind_parameter(first_parameter + names.len(), row.line() as i64)?;
                }
            }
            statement.raw_execute()?;
        }
        Ok(())
    }

    fn add_column(&mut self, name: &str, sql_type: &str) -> Result<(), Fault> {
        if self.columns.iter().any(|column| column == name) {
            return Ok(());
        }
        let column = format!("{} {sql_type}", quoted(name));
        self.connection.execute_batch(&if self.columns.is_empty() {
            format!("CREATE TABLE rows ({column})")
        } else {
            format!("ALTER TABLE rows ADD COLUMN {column}")
        })?;
        self.columns.push(name.to_owned());
        Ok(())
    }

    /// Checks a query, makes the indexes that it needs, and returns the names of its result.
    /// `compared` has the names that stand beside a comparison in it.
    pub fn prepare(&mut self, sql: &str, compared: &[String]) -> Result<Vec<String>, Fault> {
        self.connection.execute_batch("COMMIT")?;
        self.connection.authorizer(Some(refuse_side_effects))?;
        let names = column_names(&self.reading_statement(sql)?);
        // SQLite indexes a join by itself, but scans the table anew for each row of a subquery.
        if self.has_correlated_subquery(sql)? {
            for column in self
                .columns
                .iter()
                .filter(|&column| compared.contains(column))
            {
                let index = quoted(&format!("rows by {column}"));
                let key = quoted(column);
                // With the line, it also finds the last row of a kind above another.
                let creation = format!("CREATE INDEX {index} ON rows ({key}, {LINE})");
                self.connection.execute_batch(&creation)?;
            }
            self.connection.execute_batch("ANALYZE")?;
        }
        Ok(names)
    }

    fn has_correlated_subquery(&self, sql: &str) -> Result<bool, Fault> {
        let explanation = format!("EXPLAIN QUERY PLAN {sql}");
        let mut plan = self.connection.prepare(&explanation)?;
        let mut steps = plan.raw_query();
        while let Some(step) = steps.next()? {
            if step.get::<_, String>("detail")?.starts_with("CORRELATED") {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Compiles a statement, and refuses it unless it is a query that changes nothing.
    fn reading_statement(&self, sql: &str) -> Result<Statement<'_>, Fault> {
        let statement = self.connection.prepare(sql).map_err(query_fault)?;
        if !statement.readonly() || statement.column_count() == 0 || statement.is_explain() != 0 {
            return Err(more_than_reading());
        }
        if statement.parameter_count() > 0 {
            return Err(Fault::Query {
                message: String::from("nothing fills its parameters, so write their values"),
                offset: None,
            });
        }
        Ok(statement)
    }

    /// Runs a prepared query, and passes its rows to `take` for as long as that returns true.
    pub fn run(self, sql: &str, mut take: impl FnMut(Grid) -> bool) -> Result<(), Fault> {
        let mut statement = self.reading_statement(sql)?;
        let names = column_names(&statement);
        let mut rows = statement.raw_query();
        let mut grid = Grid::default();
        let mut row_number = 0;
        while let Some(row) = rows.next().map_err(query_fault)? {
            row_number += 1;
            add_as_text(row, row_number, &names, &mut grid)?;
            if grid.len() == ROWS_PER_GRID && !take(std::mem::take(&mut grid)) {
                return Ok(());
            }
        }
        take(grid);
        Ok(())
    }
}

fn column_names(statement: &Statement) -> Vec<String> {
    statement.column_names().map(str::to_owned).collect()
}

/// Denies what SQLite counts as reading, though it opens a file or changes a setting. A pragma
/// would act as soon as it is compiled.
fn refuse_side_effects(context: AuthContext) -> Authorization {
    match context.action {
        AuthAction::Attach { .. }
        | AuthAction::Pragma { .. }
        | AuthAction::Function {
            function_name: "load_extension" | "fts3_tokenizer",
        } => Authorization::Deny,
        _ => Authorization::Allow,
    }
}

fn more_than_reading() -> Fault {
    Fault::Query {
        message: String::from("it must be one `select`, which only reads the table `rows`"),
        offset: None,
    }
}

/// Tells a fault of the query from one of the disk.
fn query_fault(error: rusqlite::Error) -> Fault {
    let is_denied = error.sqlite_error_code() == Some(ErrorCode::AuthorizationForStatementDenied);
    match error {
        _ if is_denied => more_than_reading(),
        rusqlite::Error::MultipleStatement => more_than_reading(),
        rusqlite::Error::SqlInputError { msg, offset, .. } => Fault::Query {
            message: msg,
            offset: usize::try_from(offset).ok(),
        },
        other => other.into(),
    }
}
