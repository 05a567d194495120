//! The transaction that replaces or updates the rows of a [`TargetTable`]. It sets nothing beyond
//! itself, so any pool will do.

use idemlink_tables::DictionaryEntry;

use super::address::Address;
use super::{LONGEST_NAME, Postgres, STAGING};
use crate::backend::{Backend, column_list, quoted};
use crate::batch::{Batch, Cell};
use crate::{Fault, TargetTable};

pub(crate) struct Delivery<'a> {
    session: Postgres,
    target: &'a TargetTable,
    /// The table's name in SQL, with its schema if one is named.
    table: String,
    columns: Vec<&'a str>,
}

impl<'a> Delivery<'a> {
    pub fn begin(target: &'a TargetTable, columns: &'a [DictionaryEntry]) -> Result<Self, Fault> {
        let address = Address::parse(&target.url)?;
        let (schema, name) = match target.name.split_once('.') {
            Some((schema, name)) => (Some(schema), name),
            None => (address.schema.as_deref(), target.name.as_str()),
        };
        check_names(name, columns)?;
        let mut delivery = Self {
            session: Postgres {
                connection: address.connect()?,
                schema: schema.unwrap_or_default().to_owned(),
            },
            target,
            table: Vec::from_iter(schema.into_iter().chain([name]).map(quoted)).join("."),
            columns: columns.iter().map(|column| column.name.as_str()).collect(),
        };
        let start = "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '60s'";
        delivery.session.script(start)?;
        if delivery.ask("SELECT to_regclass($1)::text")?.is_empty() {
            delivery.create(columns)?;
        }
        delivery.check_columns(columns)?;
        delivery.make_room()?;
        Ok(delivery)
    }

    pub fn add(&mut self, rows: Batch) -> Result<(), Fault> {
        let table = if self.target.key.is_empty() {
            &self.table
        } else {
            STAGING
        };
        self.session
            .copy(table, &self.columns, &mut [rows].into_iter())
    }

    pub fn commit(&mut self) -> Result<(), Fault> {
        if !self.target.key.is_empty() {
            self.merge()?;
        }
        self.session.script("COMMIT")
    }

    /// Returns the texts of a query about the table, which is its `$1`.
    fn ask(&mut self, sql: &str) -> Result<Vec<String>, Fault> {
        let database: &mut dyn Backend = &mut self.session;
        let table = Cell::from(self.table.as_str());
        let texts = database.collect(sql, &[table], |row| row.string(0))?;
        Ok(texts.into_iter().flatten().collect())
    }

    fn create(&mut self, columns: &[DictionaryEntry]) -> Result<(), Fault> {
        // Asking first means that a role needs the right to make schemas only if this is missing.
        let schema = quoted(&self.session.schema);
        let find_schema = format!("SELECT to_regnamespace({})::text", literal(&schema));
        if !self.session.schema.is_empty() && self.session.first_cell(&find_schema)?.is_none() {
            self.session.script(&format!("CREATE SCHEMA {schema}"))?;
        }
        let table = &self.table;
        let mut definitions = Vec::from_iter(columns.iter().map(definition));
        if !self.target.key.is_empty() {
            definitions.push(format!("PRIMARY KEY ({})", column_list(&self.key())));
        }
        let mut script = format!("CREATE TABLE {table} ({});", definitions.join(", "));
        for column in columns {
            if let Some(description) = &column.description {
                let name = quoted(&column.name);
                script += &format!(
                    "COMMENT ON COLUMN {table}.{name} IS {};",
                    literal(description)
                );
            }
        }
        self.session.script(&script)
    }

    /// The table belongs to another system, so a column that it lacks is not added unasked.
    fn check_columns(&mut self, columns: &[DictionaryEntry]) -> Result<(), Fault> {
        let present = self.ask(
            "SELECT attname::text FROM pg_attribute \
             WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped",
        )?;
        let missing = columns
            .iter()
            .filter(|column| !present.contains(&column.name));
        let additions = Vec::from_iter(missing.map(|column| format!("ADD {}", definition(column))));
        if additions.is_empty() {
            return Ok(());
        }
        Err(Fault::UnfitTable(format!(
            "it lacks a column. Change the headings, or run: ALTER TABLE {} {}",
            self.table,
            additions.join(", ")
        )))
    }

    /// Keeps other writers out, and empties the table or makes one to stage the rows in.
    fn make_room(&mut self) -> Result<(), Fault> {
        let table = self.table.clone();
        self.session
            .script(&format!("LOCK {table} IN SHARE ROW EXCLUSIVE MODE"))?;
        if !self.target.key.is_empty() {
            self.session.check_temp_privilege()?;
            return self.session.script(&format!(
                "CREATE TEMP TABLE {STAGING} ON COMMIT DROP AS SELECT {} FROM {table} LIMIT 0",
                column_list(&self.columns)
            ));
        }
        let referring = self.ask(
            "SELECT conrelid::regclass::text FROM pg_constraint WHERE confrelid = to_regclass($1)",
        )?;
        if let Some(other) = referring.first() {
            return Err(Fault::UnfitTable(format!(
                "the table {other} refers to its rows, and replacing them could delete rows \
                 there. Set `key`, to update them in place."
            )));
        }
        // `TRUNCATE` would make readers wait, and show an empty table to those with a snapshot.
        self.session.script(&format!("DELETE FROM {table}"))
    }

    /// Brings the table in line with the staged rows. One that is the same already is not written,
    /// so no trigger fires for it.
    fn merge(&mut self) -> Result<(), Fault> {
        self.check_key()?;
        let table = &self.table;
        let columns = column_list(&self.columns);
        let same_key = self
            .key()
            .into_iter()
            .map(|name| format!("t.{0} = s.{0}", quoted(name)));
        let same_key = Vec::from_iter(same_key).join(" AND ");
        let others = self
            .columns
            .iter()
            .filter(|name| !self.key().contains(name));
        let others = Vec::from_iter(others.map(|name| quoted(name)));
        let mut script = String::new();
        if self.target.deletes_missing {
            script += &format!(
                "DELETE FROM {table} t WHERE NOT EXISTS (SELECT FROM {STAGING} s WHERE {same_key});"
            );
        }
        if !others.is_empty() {
            let assignments = others.iter().map(|name| format!("{name} = s.{name}"));
            // Not every type can be compared, but its text can.
            let differences = others
                .iter()
                .map(|name| format!("t.{name}::text IS DISTINCT FROM s.{name}::text"));
            script += &format!(
                "UPDATE {table} t SET {} FROM {STAGING} s WHERE {same_key} AND ({});",
                Vec::from_iter(assignments).join(", "),
                Vec::from_iter(differences).join(" OR ")
            );
        }
        script += &format!(
            "INSERT INTO {table} ({columns}) SELECT {columns} FROM {STAGING} s \
             WHERE NOT EXISTS (SELECT FROM {table} t WHERE {same_key})"
        );
        self.session.script(&script)
    }

    /// A row with an empty key would be added again by each delivery.
    fn check_key(&mut self) -> Result<(), Fault> {
        let key = column_list(&self.key());
        let sql = format!(
            "SELECT 'row' FROM {STAGING} GROUP BY {key} \
             HAVING count(*) > 1 OR num_nulls({key}) > 0 LIMIT 1"
        );
        match self.session.first_cell(&sql)? {
            None => Ok(()),
            Some(_) => Err(Fault::UnfitTable(format!(
                "the key {key} is empty in a row, or the same in two. Choose another `key`."
            ))),
        }
    }

    fn key(&self) -> Vec<&'a str> {
        self.target.key.iter().map(String::as_str).collect()
    }
}

fn check_names(table: &str, columns: &[DictionaryEntry]) -> Result<(), Fault> {
    if table.starts_with("idemlink_") {
        let cause = "names that start with `idemlink_` are a store's. Choose another.";
        return Err(Fault::UnfitTable(String::from(cause)));
    }
    let mut names = columns
        .iter()
        .map(|column| column.name.as_str())
        .chain([table]);
    match names.find(|name| name.len() > LONGEST_NAME) {
        None => Ok(()),
        Some(name) => Err(Fault::UnfitTable(format!(
            "the name `{name}` is over PostgreSQL's limit of {LONGEST_NAME} bytes. Shorten it."
        ))),
    }
}

fn definition(column: &DictionaryEntry) -> String {
    format!("{} {}", quoted(&column.name), column.postgres_type())
}

/// A text in SQL, whatever the server's `standard_conforming_strings`.
fn literal(text: &str) -> String {
    format!("E'{}'", text.replace('\\', "\\\\").replace('\'', "''"))
}
