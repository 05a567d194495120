//! `datapackage.json`: the output folder's tables as a Frictionless Data Package, in version 1 of that
//! standard.

use idemlink_tables::{Format, Kind, escape_cell};
use serde_json::{Value, json};

use crate::outcome::{ColumnDescription, TableDescription};

pub(super) const FILE: &str = "datapackage.json";

/// An output table, with its file.
pub(super) struct Resource {
    pub table: TableDescription,
    pub file: String,
    pub format: Format,
    pub has_rows: bool,
}

/// Returns the text of the file. It names no run, so the same tables give the same bytes.
pub(super) fn text(resources: &[Resource]) -> String {
    let mut names = Vec::new();
    let mut described = Vec::new();
    for resource in resources {
        let name = resource_name(&resource.table.name, &names);
        described.push(resource.describe(&name));
        names.push(name);
    }
    let package = json!({ "profile": "data-package", "resources": described });
    format!("{package:#}\n")
}

/// Returns a name that is not `taken`, in the small ASCII letters that the standard asks for.
fn resource_name(table: &str, taken: &[String]) -> String {
    let is_foreign = |c: char| !c.is_ascii_alphanumeric() && c != '_';
    let mut name = table.to_lowercase().replace(is_foreign, "-");
    while taken.contains(&name) {
        name.push('-');
    }
    name
}

impl Resource {
    fn describe(&self, name: &str) -> Value {
        let mut resource = json!({ "name": name, "title": self.table.name });
        add_description(&mut resource, self.table.description.as_deref());
        resource["profile"] = json!("tabular-data-resource");
        resource["path"] = json!(self.file);
        resource["format"] = json!(self.format.extension());
        // A row may have no value in any of an export's columns, which validators take for a fault.
        resource["dialect"] = json!({ "skipBlankRows": true });
        if self.format == Format::Csv {
            resource["mediatype"] = json!("text/csv");
            resource["encoding"] = json!("utf-8");
            resource["dialect"]["delimiter"] = json!(",");
            resource["dialect"]["lineTerminator"] = json!("\n");
        }
        // JSON Lines has no header, so without rows it is an empty file, and cannot be read as a table.
        if self.format == Format::Jsonl && !self.has_rows {
            resource["profile"] = json!("data-resource");
            resource["type"] = json!("file");
        }
        let columns = self.table.columns.iter();
        let fields = Vec::from_iter(columns.map(|column| self.describe_column(column)));
        resource["schema"] = json!({ "fields": fields, "missingValues": [""] });
        resource
    }

    fn describe_column(&self, column: &ColumnDescription) -> Value {
        let name = match self.format {
            Format::Csv => escape_cell(&column.name),
            Format::Parquet | Format::Xlsx | Format::Jsonl => column.name.as_str().into(),
        };
        let kind = match column.kind {
            Kind::Text => "string",
            Kind::Count => "integer",
            Kind::Real => "number",
            Kind::Date => "date",
        };
        let mut field = json!({ "name": name, "type": kind });
        add_description(&mut field, column.description.as_deref());
        field
    }
}

fn add_description(object: &mut Value, description: Option<&str>) {
    if let Some(description) = description {
        object["description"] = json!(description);
    }
}
