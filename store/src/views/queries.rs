//! The SQL of each view that follows the rule file.

use idemlink_records::Renames;

use crate::backend::Backend;
use crate::layout::{GoldenLayout, Layout};

const CHANGED_RUN: &str = "changed_run";

#[derive(PartialEq)]
pub(super) struct View {
    /// The view's name, without quotes.
    pub name: String,
    /// The entity whose name ends the view's, if one does.
    entity: Option<String>,
    columns: Vec<Column>,
    /// All of the query that follows `FROM`.
    from: String,
}

#[derive(PartialEq)]
struct Column {
    expression: String,
    /// The column's name, without quotes.
    heading: String,
}

impl Column {
    fn new(expression: impl Into<String>, heading: impl Into<String>) -> Self {
        Self {
            expression: expression.into(),
            heading: heading.into(),
        }
    }

    /// Shows a stored column under its own name.
    fn stored(name: &str) -> Self {
        Self::new(name, name)
    }
}

impl View {
    /// Makes the view `idemlink_KIND_ENTITY`.
    fn of_entity(kind: &str, entity: &str, columns: Vec<Column>, from: String) -> Self {
        Self {
            name: format!("idemlink_{kind}_{entity}"),
            entity: Some(entity.to_owned()),
            columns,
            from,
        }
    }

    pub fn headings(&self) -> Vec<&str> {
        let columns = self.columns.iter();
        columns.map(|column| column.heading.as_str()).collect()
    }

    pub fn query(&self, database: &dyn Backend) -> String {
        let mut items = Vec::new();
        for column in &self.columns {
            let heading = database.identifier(&column.heading);
            items.push(format!("{} AS {heading}", column.expression));
        }
        format!("SELECT {} FROM {}", items.join(", "), self.from)
    }

    /// Returns the name that the view has once its entity is renamed.
    pub fn name_after(&self, renames: &[Renames]) -> String {
        let Some(entity) = &self.entity else {
            return self.name.clone();
        };
        let start = &self.name[..self.name.len() - entity.len()];
        let steps = renames.iter();
        let renamed = steps.fold(entity.clone(), |name, step| step.entity(&name));
        format!("{start}{renamed}")
    }
}

/// Writes the views' SQL in the dialect of one database.
pub(super) struct ViewWriter<'a> {
    pub database: &'a dyn Backend,
}

impl ViewWriter<'_> {
    pub fn views(&self, layout: &Layout) -> Vec<View> {
        let mut views = Vec::new();
        for (position, entity) in layout.entities.iter().enumerate() {
            let Some(golden) = &entity.golden else {
                continue;
            };
            views.push(self.golden(&entity.name, golden));
            views.push(self.current(&entity.name, golden));
            views.push(self.members(&entity.name, position));
            for export in 0..golden.exports.len() {
                views.push(self.export(&entity.name, golden, export));
            }
        }
        if !views.is_empty() {
            views.push(self.contributing(layout));
        }
        views
    }

    /// An entity's golden table. Its rank is computed over all rows, so no index serves it.
    fn golden(&self, entity: &str, golden: &GoldenLayout) -> View {
        let order: String = match &golden.rank_by {
            Some(counts) => counts
                .iter()
                .map(|count| format!("i.{} DESC, ", self.database.identifier(count)))
                .collect(),
            None => String::from("i.rank_key, "),
        };
        let rank = Column::new(format!("row_number() OVER (ORDER BY {order}i.id)"), "rank");
        let columns = self.golden_columns(entity, golden, rank);
        View::of_entity("golden", entity, columns, live_ids("idemlink_id", entity))
    }

    /// The golden table with `changed_run` in the place of `rank`.
    fn current(&self, entity: &str, golden: &GoldenLayout) -> View {
        let mut columns = self.golden_columns(entity, golden, Column::stored(CHANGED_RUN));
        // A rule file may give this name to a column of its own.
        let first_value = columns.len() - golden.columns.len();
        for column in &mut columns[first_value..] {
            if column.heading.eq_ignore_ascii_case(CHANGED_RUN) {
                column.heading.push_str(" value");
            }
        }
        let from = live_ids("idemlink_id_by_run", entity);
        View::of_entity("current", entity, columns, from)
    }

    /// Returns the columns of a golden table, with this one after the IDs.
    fn golden_columns(
        &self,
        entity: &str,
        golden: &GoldenLayout,
        after_ids: Column,
    ) -> Vec<Column> {
        let mut columns = vec![Column::new("i.id", format!("{entity}_id"))];
        if let Some(parent) = &golden.parent {
            columns.push(Column::new("i.parent_id", format!("{parent}_id")));
        }
        columns.push(after_ids);
        columns.extend(["records", "sources"].map(Column::stored));
        for (position, name) in golden.columns.iter().enumerate() {
            columns.push(self.item("i.golden", position, name));
        }
        columns
    }

    /// The members of each cluster of the entity at this position in the layout.
    fn members(&self, entity: &str, position: usize) -> View {
        let mut columns = vec![Column::new("id", format!("{entity}_id"))];
        columns.extend(["source", "record_id"].map(Column::stored));
        let id_of_record = self.database.json_text("ids", 2 * position);
        let from = format!(
            "idemlink_membership WHERE entity = {} AND id = {id_of_record}",
            literal(entity)
        );
        View::of_entity("members", entity, columns, from)
    }

    /// The entity's export at this position. It filters the whole golden table, so that its ranks
    /// are those of that table.
    fn export(&self, entity: &str, golden: &GoldenLayout, position: usize) -> View {
        let (name, export_columns) = &golden.exports[position];
        let mut columns = Vec::new();
        for (heading, golden_column) in export_columns {
            let golden_column = self.database.identifier(golden_column);
            columns.push(Column::new(format!("g.{golden_column}"), heading));
        }
        let mut all_rows = self.golden(entity, golden);
        // This name cannot clash with a field's, since none of those has a space.
        let is_exported = self.item("i.exports", position, "is exported");
        all_rows.columns.push(is_exported);
        let all_rows = all_rows.query(self.database);
        View {
            name: format!("idemlink_export_{name}"),
            entity: None,
            columns,
            from: format!("({all_rows}) g WHERE g.\"is exported\" IS NOT NULL ORDER BY g.rank"),
        }
    }

    fn contributing(&self, layout: &Layout) -> View {
        let mut columns = Vec::from(["source", "record_id"].map(Column::stored));
        for (position, entity) in layout.entities.iter().enumerate() {
            if entity.golden.is_some() {
                let name = &entity.name;
                columns.push(self.item("ids", 2 * position, &format!("{name}_id")));
                columns.push(self.item("ids", 2 * position + 1, &format!("{name}_rule")));
            }
        }
        for (position, field) in layout.fields.iter().enumerate() {
            columns.push(self.item("fields", position, field));
        }
        View {
            name: String::from("idemlink_contributing"),
            entity: None,
            columns,
            from: String::from("idemlink_record"),
        }
    }

    /// Returns a column that shows one item of a JSON array under this heading.
    fn item(&self, array: &str, position: usize, heading: &str) -> Column {
        Column::new(self.database.json_item(array, position), heading)
    }
}

/// Selects, as `i`, the rows of an entity's IDs that are in use.
fn live_ids(table: &str, entity: &str) -> String {
    let entity = literal(entity);
    format!("{table} i WHERE i.entity = {entity} AND i.golden IS NOT NULL")
}

fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}
