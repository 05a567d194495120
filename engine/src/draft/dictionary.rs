//! A table's profile as a data dictionary, whose descriptions are left for its owner to fill in.

use std::path::Path;

use idemlink_profile::{ColumnProfile, Profile, ValueCount};
use idemlink_tables::{AtomicFile, Format, Kind, Rows, write_table};

use crate::{Error, InputKind, Result};

const HEADER: [&str; 7] = [
    "column",
    "type",
    "description",
    "filled",
    "distinct",
    "common_values",
    "placeholders",
];
const COUNT_COLUMNS: [usize; 2] = [3, 4];
/// How many characters of a value are shown.
const LONGEST_VALUE: usize = 60;
/// How many placeholders of a column are shown.
const MOST_VALUES: usize = 5;

/// Writes a row for each column of a profile, in the format that the path's extension names. The file
/// must not exist yet, since someone may have filled it in.
pub fn write_dictionary(profile: &Profile, path: &Path) -> Result<()> {
    let refusal =
        |cause: &str| Error::input(InputKind::Usage, format!("{}: {cause}", path.display()));
    let format = Format::of_path(path).map_err(refusal)?;
    if path.symlink_metadata().is_ok() {
        return Err(refusal(
            "this file exists already. Remove it, or name another.",
        ));
    }
    let header = HEADER.map(String::from).into();
    let rows = Rows::new(header, profile.columns.len(), |row, cell| {
        for text in cells(&profile.columns[row]) {
            cell(&text);
        }
    });
    let rows = rows.with_kind(Kind::Count, COUNT_COLUMNS);

    // The common values may be personal, so only its owner can read the file.
    let mut draft = AtomicFile::new(path, false).map_err(Error::writing(path))?;
    write_table(&rows, format, draft.file()).map_err(Error::writing(path))?;
    draft.replace().map_err(Error::writing(path))
}

fn cells(column: &ColumnProfile) -> [String; HEADER.len()] {
    [
        column.name.clone(),
        column.kind.to_owned(),
        String::new(),
        column.filled.to_string(),
        column.distinct.to_string(),
        listed(&column.most_common),
        listed(&column.placeholders),
    ]
}

fn listed(values: &[ValueCount]) -> String {
    let values = values.iter().take(MOST_VALUES);
    let starts = values.map(|found| String::from_iter(found.value.chars().take(LONGEST_VALUE)));
    Vec::from_iter(starts).join("; ")
}
