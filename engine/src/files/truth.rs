//! Reads the truth that a result is scored against: a label for each record, equal for the records
//! of one thing.

use idemlink_pipeline::truth::{Labels, Truth};
use idemlink_records::RecordName;
use idemlink_rules::Rules;
use idemlink_tables::{Place, ReadOptions, Reader};

use crate::error::{Error, InputKind, Result};
use crate::input::name_columns::NameColumns;

/// The column of labels that serves a rule file with one entity, whatever its name.
const ANY_ENTITY: &str = "entity";

/// The column that has one entity's labels, and those read from it so far.
struct LabelColumn<'a> {
    entity: &'a str,
    position: usize,
    labels: Labels,
}

/// Reads a truth. A record with an empty cell has no label for that entity.
pub(crate) fn read_truth(rules: &Rules, place: &Place) -> Result<Truth> {
    let wanted = rules
        .entities
        .iter()
        .flat_map(|entity| label_headings(rules, &entity.name))
        .chain(["source", "record_id"].map(String::from));
    let reader = Reader::open(place, &ReadOptions::wanting(wanted))?;
    truth_of(rules, reader, &place.to_string())
}

/// Reads the truth in a table that is open. Messages call the table `place`.
pub(crate) fn truth_of(rules: &Rules, mut reader: Reader, place: &str) -> Result<Truth> {
    let unescape = reader.unescaper();
    let names = NameColumns::find(rules, &reader)?;
    let mut columns = find_label_columns(rules, &reader, place)?;

    while let Some(row) = reader.next_row()? {
        let record = RecordName::new(names.source(&row), names.id(&row));
        let line = row.line();
        let mut is_contradicted = false;
        for LabelColumn {
            position, labels, ..
        } in &mut columns
        {
            let text = unescape(row.cell(*position).trim());
            if !text.is_empty() {
                let label = labels.names.intern(text);
                let first_label = *labels.of_record.entry(record.clone()).or_insert(label);
                is_contradicted |= first_label != label;
            }
        }
        if is_contradicted {
            let place = reader.place(line);
            let message =
                format!("{place}: {record} has another label on an earlier line. Keep one.");
            return Err(Error::input(InputKind::Record, message));
        }
    }
    for LabelColumn { entity, labels, .. } in &columns {
        // Output tables such as `matches.csv` have a column `entity` too, with the entity's name.
        let own_name = labels.names.find(entity);
        if own_name.is_some_and(|name| labels.of_record.values().all(|&label| label == name)) {
            let message = format!(
                "{place}: every label is `{entity}`, so this is no truth. A truth gives the \
                 records of each {entity} a label of their own."
            );
            return Err(Error::input(InputKind::Column, message));
        }
    }
    let labels = columns
        .into_iter()
        .map(|column| (column.entity.to_owned(), column.labels))
        .collect();
    Ok(Truth {
        place: place.to_string(),
        labels,
    })
}

/// Returns the headings under which an entity's labels may stand, in order of preference.
fn label_headings(rules: &Rules, entity: &str) -> Vec<String> {
    let mut headings = vec![entity.to_owned(), format!("{entity}_id")];
    if rules.entities.len() == 1 {
        headings.push(ANY_ENTITY.to_owned());
    }
    headings
}

/// Finds the column of each entity that has one. At least one must.
fn find_label_columns<'a>(
    rules: &'a Rules,
    reader: &Reader,
    place: &str,
) -> Result<Vec<LabelColumn<'a>>> {
    let mut columns = Vec::new();
    for entity in &rules.entities {
        let mut found = None;
        for heading in label_headings(rules, &entity.name) {
            found = found.or(reader.position(&heading)?);
        }
        if let Some(position) = found {
            columns.push(LabelColumn {
                entity: &entity.name,
                position,
                labels: Labels::default(),
            });
        }
    }
    if columns.is_empty() {
        let names: Vec<&str> = rules
            .entities
            .iter()
            .map(|entity| entity.name.as_str())
            .collect();
        let message = format!(
            "{place}: no column holds the true labels. Name it after the entity: {}.",
            names.join(" or ")
        );
        return Err(Error::input(InputKind::Column, message));
    }
    Ok(columns)
}
