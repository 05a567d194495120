//! `reshape`: a wide table becomes a long one, in a file or in a database.

use idemlink::{Error, InputKind, Result};
use idemlink_store::TargetTable;
use idemlink_tables::{self as tables, Place, ReadOptions, ReshapeError, Reshaped};
use serde_json::json;

use crate::arguments::Reshape;
use crate::output::Output;
use crate::progress::spinner;
use crate::reshape_to_table;
use crate::text::counted;

pub(crate) fn execute(arguments: &Reshape) -> Result<Output> {
    let _spinner = spinner("reshape");
    let Reshaped {
        wide_rows,
        long_rows,
    } = reshape(arguments)?;
    let written = match reshape_table(arguments)? {
        Some(table) => table.to_string(),
        None => arguments.to.display().to_string(),
    };
    let [wide, long] = [wide_rows, long_rows].map(|rows| counted(rows as usize, "row"));
    let text = format!("Wrote {written}: {long}, from {wide}.");
    Ok(Output::new(
        text,
        json!({ "wide_rows": wide_rows, "long_rows": long_rows }),
    ))
}

/// Writes the long table, and returns how many rows were read and written.
pub fn reshape(arguments: &Reshape) -> Result<Reshaped> {
    let reshape = tables::Reshape {
        keep: arguments.keep.clone(),
        names: [
            arguments.name_column.clone(),
            arguments.value_column.clone(),
        ],
        drop_empty: arguments.drop_empty,
        read: ReadOptions {
            sheet: arguments.sheet.clone(),
            encoding: arguments.encoding.clone(),
            ..ReadOptions::default()
        },
    };
    let from = arguments.file.as_path().into();
    match reshape_table(arguments)? {
        Some(table) => reshape_to_table::write(reshape.open(&from).map_err(reshape_error)?, &table),
        None => reshape.run(&from, &arguments.to).map_err(reshape_error),
    }
}

/// The database's table that `reshape` is to write, or `None` for a file.
fn reshape_table(arguments: &Reshape) -> Result<Option<TargetTable>> {
    match (Place::from(arguments.to.as_path()), &arguments.table) {
        // A URL of an unknown kind is no path, and may hold a password.
        (Place::Path(path), None) if !path.to_string_lossy().contains("://") => Ok(None),
        (Place::Url(url), Some(name)) if url.starts_with("postgres") => Ok(Some(TargetTable {
            url,
            name: name.clone(),
            key: Vec::new(),
            deletes_missing: false,
        })),
        _ => {
            let message =
                "--to takes a file on this machine, or a postgres:// URL with --table NAME.";
            Err(Error::input(InputKind::Usage, message))
        }
    }
}

fn reshape_error(error: ReshapeError) -> Error {
    match error {
        ReshapeError::Read(error) => error.into(),
        ReshapeError::Write { path, error } => idemlink::internal::write_error(&path, error),
        ReshapeError::Unfit(message) => Error::input(InputKind::Column, message),
        ReshapeError::RepeatedColumn { place, name } => {
            let message = format!(
                "{place}: the long table would have two columns `{name}`. Keep it once, or set \
                 --name-column or --value-column."
            );
            Error::input(InputKind::Column, message)
        }
    }
}
