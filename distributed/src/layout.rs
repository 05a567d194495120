//! How the rows of `Resolve` make the output tables.

use idemlink::{Outcome, Result, internal};
use idemlink_tables::Kind;
use serde::Serialize;

use crate::shuffle_row::kind;
use crate::stages::Stages;

/// Which shuffle rows make an output table, and which of their cells make its columns.
#[derive(Debug, Clone, Serialize)]
pub struct Layout {
    /// The table's name.
    pub name: String,
    /// The [`kind`] of its rows.
    pub kind: String,
    /// If set, the table takes only the rows of this node.
    pub node: Option<usize>,
    /// If set, the table takes only the rows with this anchor.
    pub anchor: Option<usize>,
    /// How many golden rows sort before the entity's first.
    pub skipped: usize,
    /// The table's columns, in order.
    pub headings: Vec<Heading>,
}

/// A column of an output table.
#[derive(Debug, Clone, Serialize)]
pub struct Heading {
    /// The column's name.
    pub name: String,
    /// The position of its cell in a row. The rank has none, as it comes from the row's position by
    /// key.
    pub cell: Option<usize>,
    /// Its type, as Spark names it.
    pub data_type: &'static str,
}

impl Layout {
    /// The layout of an output table that takes all the rows of one kind.
    fn of_table(outcome: &Outcome, name: &str, row_kind: &str) -> Self {
        let table = outcome.table(name).expect("a run has each of its tables");
        let columns = table.header().iter().zip(table.kinds());
        let mut headings = Vec::new();
        for (position, (heading, &column_kind)) in columns.enumerate() {
            let is_rank = row_kind == kind::GOLDEN && heading == "rank";
            headings.push(Heading {
                name: heading.clone(),
                cell: (!is_rank).then_some(position),
                data_type: match column_kind {
                    Kind::Text => "string",
                    Kind::Count => "long",
                    Kind::Real => "double",
                    Kind::Date => "date",
                },
            });
        }
        Self {
            name: name.to_owned(),
            kind: row_kind.to_owned(),
            node: None,
            anchor: None,
            skipped: 0,
            headings,
        }
    }

    /// Picks an export's columns. Each is given as its heading there, and its heading in this
    /// table.
    fn exported_headings(&self, columns: &[(String, String)]) -> Vec<Heading> {
        let mut headings = Vec::new();
        for (exported, original) in columns {
            if let Some(found) = self
                .headings
                .iter()
                .find(|heading| heading.name == *original)
            {
                headings.push(Heading {
                    name: exported.clone(),
                    ..*found
                });
            }
        }
        headings
    }
}

impl Stages {
    /// The layout of every output table. `clusters` gives the number of an entity's clusters.
    pub(crate) fn layouts(&self, clusters: impl Fn(&str) -> usize) -> Result<Vec<Layout>> {
        let empty = self.resolve_shard(Vec::new())?.outcome;
        let results = &internal::resolution(&empty).results;
        let mut layouts: Vec<Layout> = self
            .plain_tables()
            .map(|name| Layout::of_table(&empty, name, name))
            .collect();
        let mut skipped = 0;
        for (position, (entity, result)) in self.rules.entities.iter().zip(results).enumerate() {
            let golden = Layout {
                node: Some(position),
                skipped,
                ..Layout::of_table(&empty, &entity.name, kind::GOLDEN)
            };
            for (anchor, export) in result.exports.iter().enumerate() {
                layouts.push(Layout {
                    name: export.name.clone(),
                    anchor: Some(anchor),
                    headings: golden.exported_headings(&export.columns),
                    ..golden.clone()
                });
            }
            skipped += clusters(&entity.name);
            layouts.push(golden);
        }
        Ok(layouts)
    }
}
