//! The frequency tables and pivots of an entity's clusters.

use std::sync::Arc;

use idemlink_records::{ClusterIx, Clusters, Column, ColumnBuilder, ExportResult, GoldenTable};
use idemlink_rules::{CountBy, Entity, Export, Shape, Strategy};

use super::counts::Tally;
use super::pivot::Pivoter;
use super::shown::{column_of, kind_of_field};
use super::{CellKind, ShapedTable};
use crate::error::Result;
use crate::run::Run;

/// The inputs from which [`table`](Self::table) makes an export of clusters.
pub(crate) struct ClusterShaper<'a> {
    pub run: &'a Run<'a>,
    pub export: &'a Export,
    pub clusters: &'a Clusters,
    /// It must still have its cleaned values.
    pub golden: &'a GoldenTable,
    /// The cleaned columns whose dictionaries have those values.
    pub cleaned: &'a [Arc<Column>],
    /// The clusters in order of rank.
    pub ranking: &'a [ClusterIx],
}

impl ClusterShaper<'_> {
    /// Makes the export from the clusters that `selection` includes.
    pub fn table(&self, selection: &ExportResult) -> Result<ShapedTable> {
        let all_rows = 0..self.ranking.len();
        let rows = Vec::from_iter(all_rows.filter(|&row| selection.includes(self.ranking[row])));
        match &self.export.shape {
            Shape::Counts(count_by) => self.count(count_by, &rows),
            Shape::Pivot(pivot) => {
                let members = rows
                    .iter()
                    .map(|&row| self.clusters.members(self.ranking[row]));
                let pivoter = Pivoter {
                    run: self.run,
                    export: self.export,
                    pivot,
                    members: members.collect(),
                };
                pivoter.table(rows, self.ranking.len())
            }
            Shape::List => unreachable!("a list of clusters is a view"),
        }
    }

    fn count(&self, count_by: &CountBy, rows: &[usize]) -> Result<ShapedTable> {
        let tally = Tally::new(self.run.rules, self.export, count_by);
        tally.add(|name| Arc::new(self.column(name)), rows)?;
        Ok(tally.finish(|name| self.kind(name), self.ranking.len()))
    }

    fn entity(&self) -> &Entity {
        &self.run.rules.entities[self.export.entity.expect("the export is of clusters")]
    }

    /// Returns the position of the golden column of this name. `records` and `sources` have none.
    fn position(&self, name: &str) -> Option<usize> {
        let mut columns = self.entity().golden.iter();
        columns.position(|column| column.name == name)
    }

    fn kind(&self, name: &str) -> CellKind {
        let rules = self.run.rules;
        let column = self
            .position(name)
            .map(|position| &self.entity().golden[position]);
        match rules.field(name) {
            Some(field) => kind_of_field(&rules.fields[field]),
            None if column.is_some_and(|column| column.total().is_some()) => CellKind::Number,
            None => CellKind::Count,
        }
    }

    /// Returns the shown golden values of this name, in order of rank.
    fn column(&self, name: &str) -> Column {
        let ranked = self.ranking.iter().copied();
        let Some(position) = self.position(name) else {
            return column_of(ranked.map(|cluster| match name {
                "sources" => self.golden.sources(cluster).to_string(),
                _ => self.clusters.members(cluster).len().to_string(),
            }));
        };
        let strategy = self.entity().golden[position].strategy;
        let cells = self.entity().golden_span(position);
        if matches!(strategy, Strategy::Count(_) | Strategy::Total(_)) {
            return column_of(ranked.map(|cluster| self.golden.text(cluster, cells.start)));
        }

        let is_standardized = self.kind(name) != CellKind::Text;
        let mut builder = ColumnBuilder::default();
        for cluster in ranked {
            for cell in cells.clone() {
                let chosen = Vec::from_iter(self.golden.chosen(cluster, cell..cell + 1));
                let text = self.golden.text(cluster, cell);
                let typed = match chosen.len() {
                    1 => vec![text],
                    _ => text.split("; ").collect(),
                };
                // Values that hold the separator themselves cannot be told apart as they were typed.
                let is_cleaned = is_standardized || typed.len() != chosen.len();
                for (place, &value) in chosen.iter().enumerate() {
                    let cleaned = self.cleaned[position].text(value);
                    builder.add(if is_cleaned { cleaned } else { typed[place] });
                }
            }
            builder.end_row();
        }
        builder.finish()
    }
}
