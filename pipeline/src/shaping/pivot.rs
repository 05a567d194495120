//! `pivot`: a row for each cluster, and a column for each value that its records have of a field.

use std::sync::Arc;

use foldhash::HashSet;
use idemlink_identity::total_of;
use idemlink_records::{Cells, Column, FieldIx, Interner, PackedColumn, RecordIx, ValueIx};
use idemlink_rules::{Export, MOST_COLUMNS, Pivot, PivotValues, Problem};

use super::categories::Categories;
use super::shown::{kind_of_field, kind_of_rows, shown_field};
use super::{CellKind, GoldenPart, ShapedTable};
use crate::error::Result;
use crate::run::Run;
use crate::summary::ExportSummary;

/// The limit on rows times columns. Every cell takes memory, even an empty one.
const MOST_CELLS: usize = 100_000_000;

/// The inputs from which [`table`](Self::table) makes a pivot.
pub(super) struct Pivoter<'a> {
    pub run: &'a Run<'a>,
    pub export: &'a Export,
    pub pivot: &'a Pivot,
    /// The records of each row's cluster.
    pub members: Vec<&'a [RecordIx]>,
}

impl Pivoter<'_> {
    /// Makes the table. `golden_rows` has each row's position among `all` the entity's clusters.
    pub fn table(&self, golden_rows: Vec<usize>, all: usize) -> Result<ShapedTable> {
        let rules = self.run.rules;
        let keys = self.shown(self.pivot.columns);
        let mut counts = vec![0; keys.values.len()];
        let mut without_key = 0;
        for &record in self.members.iter().copied().flatten() {
            without_key += usize::from(keys.cells.of(record).is_empty());
            for &value in keys.cells.of(record) {
                counts[value] += 1;
            }
        }
        let key_field = &rules.fields[self.pivot.columns];
        let categories = Categories::new(Some(key_field), &keys.values, &counts);
        self.check_size(categories.labels.len())?;

        let rows = self.members.len();
        let columns = self.columns(&keys, &categories);
        // All the columns hold one field, so they have one kind.
        let mut kind = kind_of_field(&rules.fields[self.pivot.values.field()]);
        for column in &columns {
            if kind != CellKind::Text {
                kind = kind_of_rows(kind, column, 0..rows);
            }
        }
        let headings = self.headings(&categories).into_iter();
        Ok(ShapedTable {
            summary: ExportSummary::new(rules, self.export, rows, rows, all),
            columns: headings.map(|heading| (heading, kind)).collect(),
            golden_part: Some(GoldenPart { rows: golden_rows, columns: self.export.columns.clone() }),
            warning: (without_key > 0).then(|| {
                format!(
                    "The export {} has no column for the {without_key} of its records that have no {}.",
                    self.export.name, key_field.name
                )
            }),
            blocks: vec![(0, columns.into_iter().map(|column| PackedColumn::of(&column)).collect())],
        })
    }

    fn shown(&self, field: FieldIx) -> Arc<Column> {
        let run = self.run;
        shown_field(run.table, run.cleaned, field, &run.rules.fields[field])
    }

    /// Refuses a table that is past a limit with this many columns of values.
    fn check_size(&self, width: usize) -> Result<()> {
        let rules = self.run.rules;
        let limit = if self.export.columns.len() + width > MOST_COLUMNS {
            format!("{MOST_COLUMNS} columns")
        } else if width * self.members.len() > MOST_CELLS {
            format!("{MOST_CELLS} cells")
        } else {
            return Ok(());
        };
        let name = &rules.fields[self.pivot.columns].name;
        let message =
            format!("`{name}` has {width} values, so this table is over the limit of {limit}");
        let problem = Problem::new(&self.pivot.span, message)
            .help("pivot by a field with fewer values, or export `of = \"records\"`");
        Err(rules.error(&problem).into())
    }

    /// Returns the column of each category of the `keys`.
    fn columns(&self, keys: &Column, categories: &Categories) -> Vec<Column> {
        let values = self.shown(self.pivot.values.field());
        let mut dictionary = Interner::default();
        let mut columns = vec![Cells::default(); categories.labels.len()];
        let mut placed = Vec::new();
        for (row, members) in self.members.iter().enumerate() {
            placed.clear();
            for &record in *members {
                let of_record = keys.cells.of(record).iter();
                let of_record = of_record.filter_map(|&key| categories.of_value[key]);
                placed.extend(of_record.map(|category| (category as usize, record)));
            }
            placed.sort_unstable();
            for of_cell in placed.chunk_by(|a, b| a.0 == b.0) {
                let (category, _) = of_cell[0];
                let records = of_cell.iter().map(|&(_, record)| record);
                let cells = &mut columns[category];
                cells.push_empty(row - cells.len());
                cells.push(&self.cell(&values, records, &mut dictionary));
            }
        }
        let empty = Column::new(dictionary.into_texts(), Cells::default());
        let columns = columns.into_iter().map(|mut cells| {
            cells.push_empty(self.members.len() - cells.len());
            Column {
                cells,
                ..empty.clone()
            }
        });
        columns.collect()
    }

    /// Returns what a cell shows of its records, as values of the `dictionary`.
    fn cell(
        &self,
        shown: &Column,
        records: impl Iterator<Item = RecordIx>,
        dictionary: &mut Interner,
    ) -> Vec<ValueIx> {
        let mut texts = Vec::new();
        let total;
        match self.pivot.values {
            PivotValues::Field(_) => {
                let mut seen = HashSet::default();
                let values = records.flat_map(|record| shown.texts(record.index()));
                texts.extend(values.filter(|&text| seen.insert(text)));
            }
            PivotValues::Total(formula) => {
                total = total_of(formula, &self.run.cleaned.columns, records);
                texts.extend(Some(total.as_str()).filter(|total| !total.is_empty()));
            }
        }
        texts
            .iter()
            .map(|text| ValueIx(dictionary.intern(text)))
            .collect()
    }

    /// Returns each category's heading, on one line. One that the table has already, in any case, gets
    /// a number.
    fn headings(&self, categories: &Categories) -> Vec<String> {
        let leading = self.export.columns.iter();
        let mut taken: HashSet<String> =
            leading.map(|(heading, _)| heading.to_lowercase()).collect();
        let mut headings = Vec::new();
        for label in categories.labels.iter() {
            let plain = Vec::from_iter(label.split_whitespace()).join(" ");
            let mut heading = plain.clone();
            let mut number = 1;
            while !taken.insert(heading.to_lowercase()) {
                number += 1;
                heading = format!("{plain} ({number})");
            }
            headings.push(heading);
        }
        headings
    }
}
