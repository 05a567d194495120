//! The commands for tables that have no rule file yet.

use std::path::PathBuf;

use arrow_pyarrow::{PyArrowType, Table};
use idemlink::{Init, NamedTable, Profile, Result};
use idemlink_cli::Reshape;
use pyo3::prelude::*;

use crate::linker::batches;
use crate::to_json;
use crate::waiting::interruptibly;

/// Drafts the text of a rule file. Each table comes with its name, and whether it is a register.
#[pyfunction]
pub fn draft(
    py: Python,
    tables: Vec<(String, bool, PyArrowType<Table>)>,
    entity: String,
    id: Vec<String>,
) -> PyResult<String> {
    let named = |(name, is_reference, table)| NamedTable {
        name,
        is_reference,
        batches: batches(table),
    };
    let tables = Vec::from_iter(tables.into_iter().map(named));
    interruptibly(py, move |_| {
        Ok(idemlink::draft_for_tables(&tables, &entity, &id)?.text)
    })
}

#[pyfunction]
pub fn init(
    py: Python,
    rules: PathBuf,
    files: Vec<PathBuf>,
    registers: Vec<PathBuf>,
    id: Vec<String>,
    entity: String,
    sheet: Option<String>,
) -> PyResult<String> {
    let init = Init {
        files,
        registers,
        id,
        entity,
        sheet,
    };
    interruptibly(py, move |_| Ok(to_json(&init.write(&rules)?)))
}

#[pyfunction]
pub fn profile_file(
    py: Python,
    file: PathBuf,
    sheet: Option<String>,
    to: Option<PathBuf>,
) -> PyResult<String> {
    interruptibly(py, move |_| {
        finish(&idemlink::profile(&file, sheet.as_deref())?, to)
    })
}

#[pyfunction]
pub fn profile_table(
    py: Python,
    table: PyArrowType<Table>,
    to: Option<PathBuf>,
) -> PyResult<String> {
    let batches = batches(table);
    interruptibly(py, move |_| finish(&idemlink::profile_table(&batches)?, to))
}

/// Writes the data dictionary, if one is asked for, and returns the profile as JSON.
fn finish(profile: &Profile, dictionary: Option<PathBuf>) -> Result<String> {
    if let Some(path) = dictionary {
        idemlink::write_dictionary(profile, &path)?;
    }
    Ok(to_json(profile))
}

/// Returns the numbers of wide and of long rows.
#[pyfunction]
pub fn reshape(
    py: Python,
    wide: (PathBuf, Option<String>, Option<String>),
    long: (PathBuf, Option<String>),
    keep: Vec<String>,
    columns: [String; 2],
    drop_empty: bool,
) -> PyResult<(u64, u64)> {
    let (file, sheet, encoding) = wide;
    let (to, table) = long;
    let [name_column, value_column] = columns;
    let arguments = Reshape {
        file,
        keep,
        to,
        table,
        drop_empty,
        name_column,
        value_column,
        sheet,
        encoding,
    };
    let counts = interruptibly(py, move |_| idemlink_cli::reshape(&arguments))?;
    Ok((counts.wide_rows, counts.long_rows))
}
