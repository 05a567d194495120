//! The output tables as views, for SQL clients. Their columns follow the rule file. `queries` writes
//! each view's SQL, and this module tells the back end how the views differ from the last run's.

mod queries;

use idemlink_records::Renames;

use crate::Fault;
use crate::backend::{Backend, ViewChange};
use crate::layout::Layout;
use queries::{View, ViewWriter};

/// Turns the views of one layout into those of another. A view that stays the same is left alone.
pub(crate) fn update(
    database: &mut dyn Backend,
    old: &Layout,
    new: &Layout,
    renames: &[Renames],
) -> Result<(), Fault> {
    let writer = ViewWriter { database };
    let old_views = writer.views(old);
    let new_views = writer.views(new);
    let old_names: Vec<&str> = old_views.iter().map(|view| view.name.as_str()).collect();
    let new_names: Vec<&str> = new_views.iter().map(|view| view.name.as_str()).collect();

    let mut predecessors: Vec<Option<&View>> = vec![None; new_views.len()];
    for old_view in &old_views {
        let renamed = old_view.name_after(renames);
        match find_successor(&old_view.name, &renamed, &old_names, &new_names) {
            Some(position) => predecessors[position] = Some(old_view),
            None => database.drop_view(&database.identifier(&old_view.name))?,
        }
    }
    for (view, predecessor) in new_views.iter().zip(predecessors) {
        if predecessor != Some(view) {
            let change = describe_change(database, predecessor, view, renames);
            database.put_view(&change)?;
        }
    }
    Ok(())
}

/// Returns the position among the new names of the one that takes an old name's place: that same
/// name, or else what it was `renamed` to, unless that is an old name too.
fn find_successor(name: &str, renamed: &str, old: &[&str], new: &[&str]) -> Option<usize> {
    let position_of = |wanted: &str| new.iter().position(|&name| name == wanted);
    position_of(name).or(position_of(renamed).filter(|_| !old.contains(&renamed)))
}

fn describe_change(
    database: &dyn Backend,
    predecessor: Option<&View>,
    view: &View,
    renames: &[Renames],
) -> ViewChange {
    let mut change = ViewChange {
        old_name: database.identifier(&predecessor.unwrap_or(view).name),
        name: database.identifier(&view.name),
        query: view.query(database),
        renamed_columns: Vec::new(),
        removed_columns: Vec::new(),
    };
    let old_headings = predecessor.map(View::headings).unwrap_or_default();
    let new_headings = view.headings();
    for &heading in &old_headings {
        let renamed = heading_after(heading, renames);
        let column = database.identifier(heading);
        match find_successor(heading, &renamed, &old_headings, &new_headings) {
            Some(position) if new_headings[position] == heading => {}
            Some(_) => {
                let new_column = database.identifier(&renamed);
                change.renamed_columns.push((column, new_column));
            }
            None => change.removed_columns.push(column),
        }
    }
    change
}

/// Returns what a heading becomes if it is that of a renamed field or entity. Those are `FIELD`,
/// `FIELD_1` and so on for the top values, `ENTITY_id` and `ENTITY_rule`.
fn heading_after(heading: &str, renames: &[Renames]) -> String {
    let mut heading = heading.to_owned();
    for step in renames {
        heading = match (step.fields.get(&heading), heading.rsplit_once('_')) {
            (Some(field), _) => field.clone(),
            (None, Some((entity, suffix @ ("id" | "rule")))) => {
                format!("{}_{suffix}", step.entity(entity))
            }
            (None, Some((field, number))) => format!("{}_{number}", step.field(field)),
            (None, None) => continue,
        };
    }
    heading
}
