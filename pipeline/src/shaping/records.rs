//! The exports with `of = "records"`.

use std::collections::BTreeMap;
use std::iter::repeat_n;
use std::sync::{Arc, Mutex, OnceLock};

use idemlink_records::{Column, EntityState, PackedColumn, Table, Texts};
use idemlink_rules::{Export, Rules, Shape, Where};

use super::counts::Tally;
use super::shown::{column_of, kind_of_field, kind_of_rows, shown_field};
use super::{CellKind, ShapedTable};
use crate::cleaning::Cleaned;
use crate::error::Result;
use crate::filter::Rows;
use crate::ids::Identified;
use crate::run::Run;
use crate::summary::ExportSummary;

/// Makes an export of all the records of a run, in the order of the contributing table.
pub fn shape_records(run: &Run, identified: &Identified, export: &Export) -> Result<ShapedTable> {
    let year = run.prepared.statistics.year;
    let block = Block::new(run.rules, run.table, run.cleaned, &identified.states, year);
    let shaper = RecordShaper::new(run.rules, export);
    shaper.add(0, &block)?;
    Ok(shaper.finish(run.table.len()))
}

/// Some cleaned records, with their IDs.
pub(crate) struct Block<'a> {
    rules: &'a Rules,
    table: &'a Table,
    cleaned: &'a Cleaned,
    entities: &'a [EntityState],
    /// Two-digit years in a `where` fall in the hundred years up to this one.
    year: i16,
    /// The shown column of each field, once an export has asked for it.
    shown: Vec<OnceLock<Arc<Column>>>,
}

impl<'a> Block<'a> {
    pub fn new(
        rules: &'a Rules,
        table: &'a Table,
        cleaned: &'a Cleaned,
        entities: &'a [EntityState],
        year: i16,
    ) -> Self {
        Self {
            rules,
            table,
            cleaned,
            entities,
            year,
            shown: vec![OnceLock::new(); rules.fields.len()],
        }
    }

    /// Returns the rows that meet a `where`.
    fn select(&self, filter: Option<&Where>) -> Result<Vec<usize>> {
        let rows = 0..self.table.len();
        let Some(filter) = filter else {
            return Ok(rows.collect());
        };
        let all = Rows {
            table: self.table,
            cleaned: &self.cleaned.columns,
        };
        let meets = all.meeting(self.rules, &filter.filter, self.year)?;
        Ok(rows.filter(|&row| meets[row]).collect())
    }

    /// Returns the shown column of this name, which the rule file has been checked to have.
    fn column(&self, name: &str) -> Arc<Column> {
        if let Some(position) = self.rules.field(name) {
            let field = &self.rules.fields[position];
            let shown = &self.shown[position];
            return Arc::clone(
                shown.get_or_init(|| shown_field(self.table, self.cleaned, position, field)),
            );
        }
        let sources = self.table.sources().iter();
        Arc::new(match name {
            "source" => {
                let names = sources.clone().map(|source| &source.name);
                let numbered = sources.zip(0..);
                let cells =
                    numbered.flat_map(|(source, number)| repeat_n(Some(number), source.len()));
                Column::new(names.collect(), cells.collect())
            }
            "record_id" => {
                let mut ids = Texts::new();
                for source in sources {
                    ids.append(&source.ids);
                }
                ids.shrink_to_fit();
                Column::new(ids, (0..self.table.len() as u32).map(Some).collect())
            }
            _ => {
                let mut entities = self.entities.iter();
                let entity = entities.find(|entity| name.strip_suffix("_id") == Some(&entity.name));
                let entity = entity.expect("the other columns are IDs");
                let records = 0..self.table.len();
                column_of(records.map(|record| entity.id_of(record).unwrap_or_default()))
            }
        })
    }
}

/// Makes one export from any number of blocks, which several threads may add.
pub(crate) struct RecordShaper<'a> {
    rules: &'a Rules,
    export: &'a Export,
    /// The counts so far, if the export has `count_by`.
    tally: Option<Tally<'a>>,
    /// Otherwise its rows so far, by the number of their block.
    listed: Mutex<BTreeMap<usize, ListedRows>>,
}

/// The rows that one block gives to a list.
struct ListedRows {
    count: usize,
    columns: Vec<PackedColumn>,
    kinds: Vec<CellKind>,
}

impl<'a> RecordShaper<'a> {
    pub fn new(rules: &'a Rules, export: &'a Export) -> Self {
        let tally = match &export.shape {
            Shape::Counts(count_by) => Some(Tally::new(rules, export, count_by)),
            Shape::List | Shape::Pivot(_) => None,
        };
        Self {
            rules,
            export,
            tally,
            listed: Mutex::default(),
        }
    }

    /// Adds a block's records that meet the export's `where`. A list has the blocks in order
    /// of their `number`.
    pub fn add(&self, number: usize, block: &Block) -> Result<()> {
        let rows = block.select(self.export.filter.as_ref())?;
        if let Some(tally) = &self.tally {
            return tally.add(|name| block.column(name), &rows);
        }
        let mut listed = ListedRows {
            count: rows.len(),
            columns: Vec::new(),
            kinds: Vec::new(),
        };
        for (_, name) in &self.export.columns {
            let column = block.column(name);
            let kind = kind_of_values(self.rules, name);
            listed
                .kinds
                .push(kind_of_rows(kind, &column, rows.iter().copied()));
            listed
                .columns
                .push(PackedColumn::of_rows(&column, rows.iter().copied()));
        }
        let mut all = self.listed.lock().expect("listing does not panic");
        all.insert(number, listed);
        Ok(())
    }

    /// Makes the table. The blocks had this many `records`.
    pub fn finish(self, records: usize) -> ShapedTable {
        let rules = self.rules;
        if let Some(tally) = self.tally {
            return tally.finish(|name| kind_of_values(rules, name), records);
        }
        let mut columns = Vec::new();
        for (heading, name) in &self.export.columns {
            columns.push((heading.clone(), kind_of_values(rules, name)));
        }
        let mut blocks = Vec::new();
        let mut rows = 0;
        let all = self.listed.into_inner().expect("listing does not panic");
        for listed in all.into_values() {
            for ((_, kind), kind_in_block) in columns.iter_mut().zip(listed.kinds) {
                if kind_in_block == CellKind::Text {
                    *kind = CellKind::Text;
                }
            }
            blocks.push((rows, listed.columns));
            rows += listed.count;
        }
        ShapedTable {
            summary: ExportSummary::new(rules, self.export, rows, rows, records),
            columns,
            golden_part: None,
            warning: None,
            blocks,
        }
    }
}

fn kind_of_values(rules: &Rules, column: &str) -> CellKind {
    let field = rules.field(column);
    field.map_or(CellKind::Text, |field| kind_of_field(&rules.fields[field]))
}
