//! The steps that lead from no store to each format in turn. Each back end has its own scripts, and
//! this module adds what SQL cannot do.

use idemlink_records::{
    AttachedRowsBuilder, Decision, Erasure, ErasureKey, RecordName, Renames, pseudonym,
};

use crate::backend::Backend;
use crate::layout::Layout;
use crate::{FORMAT, Fault, attached_rows, decisions, erasure, meta, renames, views};

/// Returns the store's format, which is 0 for a database that is not a store yet.
pub(crate) fn format_of(database: &mut dyn Backend) -> Result<usize, Fault> {
    if !database.has_store()? {
        return Ok(0);
    }
    match meta::get(database, "format")?.and_then(|text| text.parse().ok()) {
        Some(format @ 1..=FORMAT) => Ok(format),
        Some(format) if format > FORMAT => Err(Fault::Newer(format)),
        _ => Err(Fault::Damaged("it has no format number".into())),
    }
}

/// Brings a store up to date, or makes one, inside the caller's transaction.
pub(crate) fn migrate(database: &mut dyn Backend) -> Result<(), Fault> {
    let format = format_of(database)?;
    for (script, new_format) in database.migrations().iter().zip(1..).skip(format) {
        database.script(script)?;
        if new_format == 2 {
            digest_forgotten_names(database)?;
        }
        meta::set(database, "format", new_format.to_string())?;
    }
    // A run writes only the views that its rules change, so those of a new format are made here.
    if format < FORMAT {
        let layout = Layout::load(database)?;
        views::update(database, &Layout::default(), &layout, &[])?;
    }
    Ok(())
}

/// Format 1 kept a forgotten record's name in the clear: in a list, in decisions, in past changes
/// and in attached rows. This turns the list into erasures, and puts pseudonyms in the rest.
fn digest_forgotten_names(database: &mut dyn Backend) -> Result<(), Fault> {
    let sql =
        "SELECT source, record_id, time FROM idemlink_forgotten ORDER BY time, source, record_id";
    let forgotten = database.collect(sql, &[], |row| {
        let name = RecordName::new(row.required(0)?, row.required(1)?);
        Ok((name, row.required_string(2)?))
    })?;
    database.script("DROP TABLE idemlink_forgotten")?;
    let Some((_, latest_time)) = forgotten.last() else {
        return Ok(());
    };

    let key = ErasureKey::of(&[]);
    let mut pseudonyms = Renames {
        erases: true,
        ..Renames::default()
    };
    for (position, (name, time)) in forgotten.iter().enumerate() {
        let migrated = Erasure::migrated(&name.source, &name.id, key.clone());
        erasure::save_one(database, position, &migrated, time)?;
        pseudonyms.add_record(&name.source, &name.id, pseudonym(position));
    }
    renames::apply_to_history(database, &pseudonyms)?;

    let renamed_log: Vec<Decision> = decisions::load(database)?
        .iter()
        .map(|decision| pseudonyms.decision(decision, false))
        .collect();
    decisions::save_from(database, 0, &renamed_log)?;

    let rows = attached_rows::load(database)?;
    let mut renamed_rows = AttachedRowsBuilder::default();
    for row in 0..rows.len() {
        renamed_rows.push(&rows.name(row), pseudonyms.attached_row(rows.row(row)));
    }
    attached_rows::save(database, &rows, &renamed_rows.finish())?;
    erasure::erase_history(database, latest_time)
}
