//! The exports that are no views, as output tables.

use idemlink_pipeline::shaping::{CellKind, ShapedTable};
use idemlink_rules::Rules;
use idemlink_tables::{Kind, Rows};

use super::Outcome;

impl Outcome {
    /// Adds these exports, with their figures and warnings.
    pub(crate) fn add_shaped(&mut self, rules: &Rules, tables: Vec<ShapedTable>) {
        let summary = &mut self.resolution.summary;
        for table in &tables {
            summary.exports.push(table.summary.clone());
            summary.warnings.extend(table.warning.clone());
        }
        summary.exports.sort_by_key(|figures| {
            let mut exports = rules.exports.iter();
            exports.position(|export| export.name == figures.name)
        });
        self.shaped = tables;
    }

    /// Returns the export of this name, if it is no view.
    pub(super) fn shaped_export(&self, name: &str) -> Option<Rows<'_>> {
        let mut tables = self.shaped.iter();
        let table = tables.find(|table| table.summary.name == name)?;
        let leading = match &table.golden_part {
            Some(part) => {
                Some(self.pick_golden(&table.summary.entity, part.rows.clone(), &part.columns)?)
            }
            None => None,
        };
        let mut header = Vec::new();
        let mut kinds = Vec::new();
        if let Some(leading) = &leading {
            header.extend_from_slice(leading.header());
            kinds.extend_from_slice(leading.kinds());
        }
        for (heading, kind) in &table.columns {
            header.push(heading.clone());
            kinds.push(match kind {
                CellKind::Text => Kind::Text,
                CellKind::Count => Kind::Count,
                CellKind::Number => Kind::Real,
                CellKind::Date => Kind::Date,
            });
        }
        let mut rows = Rows::new(header, table.summary.rows, move |row, cell| {
            if let Some(leading) = &leading {
                leading.visit(row, cell);
            }
            table.visit(row, cell);
        });
        for (position, kind) in kinds.into_iter().enumerate() {
            rows = rows.with_kind(kind, [position]);
        }
        Some(rows)
    }
}
