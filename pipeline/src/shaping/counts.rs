//! `count_by`: how many records or clusters have each combination of values.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use idemlink_fields::Decimal;
use idemlink_records::{Column, Interner, PackedColumn};
use idemlink_rules::{CountBy, Export, Problem, Rules};

use super::categories::Categories;
use super::shown::{column_of, kind_of_rows};
use super::{CellKind, ShapedTable};
use crate::error::Result;
use crate::summary::ExportSummary;

/// Stands for a missing value in a combination. It sorts last.
const MISSING: u32 = u32::MAX;
/// The limit on the combinations that one row's several values make.
const MOST_COMBINATIONS: usize = 10_000;

/// Counts the rows of any number of blocks, which several threads may add.
pub(super) struct Tally<'a> {
    rules: &'a Rules,
    export: &'a Export,
    count_by: &'a CountBy,
    counted: Mutex<Counted>,
}

/// What the blocks so far hold.
#[derive(Default)]
struct Counted {
    /// The distinct shown values of each column that is counted by.
    values: Vec<Interner>,
    /// By the number of a value in each of those columns.
    frequencies: HashMap<Vec<u32>, Frequency>,
    /// How many rows were counted.
    rows: usize,
    /// How many of them lack their weight.
    unweighted: usize,
}

/// How many rows have one combination, and their weight.
#[derive(Default)]
struct Frequency {
    rows: usize,
    weight: Decimal,
}

impl Frequency {
    fn add(&mut self, other: &Self) {
        self.rows += other.rows;
        self.weight += &other.weight;
    }

    fn add_row<'w>(&mut self, weights: impl Iterator<Item = &'w Decimal>) {
        self.rows += 1;
        for weight in weights {
            self.weight += weight;
        }
    }
}

impl<'a> Tally<'a> {
    pub fn new(rules: &'a Rules, export: &'a Export, count_by: &'a CountBy) -> Self {
        let counted = Counted {
            values: count_by.by.iter().map(|_| Interner::default()).collect(),
            ..Counted::default()
        };
        Self {
            rules,
            export,
            count_by,
            counted: Mutex::new(counted),
        }
    }

    /// Counts these rows of a block. `column` gives the block's shown column of a name. A row with
    /// several values counts once under each.
    pub fn add(&self, column: impl Fn(&str) -> Arc<Column>, rows: &[usize]) -> Result<()> {
        let by = Vec::from_iter(self.count_by.by.iter().map(|name| column(name)));
        let weight = self.count_by.weight.as_deref().map(column);
        let distinct_weights = weight.iter().flat_map(|column| column.values.iter());
        let weights = Vec::from_iter(distinct_weights.map(Decimal::of_cleaned));

        let mut frequencies: HashMap<Vec<u32>, Frequency> = HashMap::default();
        let mut unweighted = 0;
        let mut key = vec![MISSING; by.len()];
        for &row in rows {
            let own_weights = weight
                .as_ref()
                .map_or(&[][..], |column| column.cells.get(row));
            unweighted += usize::from(weight.is_some() && own_weights.is_empty());
            for combination in 0..self.combinations(&by, row)? {
                write_combination(&by, row, combination, &mut key);
                let own_weights = own_weights.iter().map(|value| &weights[value.index()]);
                match frequencies.get_mut(&key) {
                    Some(frequency) => frequency.add_row(own_weights),
                    None => frequencies
                        .entry(key.clone())
                        .or_default()
                        .add_row(own_weights),
                }
            }
        }

        let mut counted = self.counted.lock().expect("counting does not panic");
        counted.rows += rows.len();
        counted.unweighted += unweighted;
        for (mut key, frequency) in frequencies {
            for ((value, column), known) in key.iter_mut().zip(&by).zip(&mut counted.values) {
                if *value != MISSING {
                    *value = known.intern(column.values.get(*value as usize));
                }
            }
            counted.frequencies.entry(key).or_default().add(&frequency);
        }
        Ok(())
    }

    /// Returns how many combinations of values a row has, unless that is past the limit.
    fn combinations(&self, by: &[Arc<Column>], row: usize) -> Result<usize> {
        let choices = by.iter().map(|column| column.cells.get(row).len().max(1));
        let combinations = choices.fold(1, usize::saturating_mul);
        if combinations <= MOST_COMBINATIONS {
            return Ok(combinations);
        }
        let message = format!(
            "the several values of one row make over {MOST_COMBINATIONS} combinations, which is the limit"
        );
        let problem = Problem::new(&self.count_by.span, message).help("count by fewer columns");
        Err(self.rules.error(&problem).into())
    }

    /// Makes the table. `kind` tells what the values of a column are, and `all` is the number of
    /// records or clusters before the export's `where`.
    pub fn finish(self, kind: impl Fn(&str) -> CellKind, all: usize) -> ShapedTable {
        let counted = self.counted.into_inner().expect("counting does not panic");
        let by = &self.count_by.by;
        let mut categories = Vec::new();
        for (position, name) in by.iter().enumerate() {
            let field = self
                .rules
                .field(name)
                .map(|field| &self.rules.fields[field]);
            let values = counted.values[position].texts();
            categories.push(Categories::new(
                field,
                values,
                &counted.occurrences(position),
            ));
        }
        let mut rows: BTreeMap<Vec<u32>, Frequency> = BTreeMap::new();
        for (key, frequency) in &counted.frequencies {
            let key = key.iter().zip(&categories).map(|(&value, categories)| {
                let category = categories.of_value.get(value as usize);
                category.copied().flatten().unwrap_or(MISSING)
            });
            rows.entry(key.collect()).or_default().add(frequency);
        }

        let mut columns = Vec::new();
        let mut cells = Vec::new();
        for (heading, name) in &self.export.columns {
            let (column, kind) = match by.iter().position(|other| other == name) {
                Some(position) => {
                    let labels = categories[position].labels.clone();
                    let codes = rows
                        .keys()
                        .map(|key| Some(key[position]).filter(|&code| code != MISSING));
                    (Column::new(labels, codes.collect()), kind(name))
                }
                None if self.count_by.weight.is_some() => {
                    let weights = rows.values().map(|frequency| frequency.weight.to_string());
                    (column_of(weights), CellKind::Number)
                }
                None => {
                    let counts = rows.values().map(|frequency| frequency.rows.to_string());
                    (column_of(counts), CellKind::Count)
                }
            };
            columns.push((heading.clone(), kind_of_rows(kind, &column, 0..rows.len())));
            cells.push(PackedColumn::of(&column));
        }
        let warning = self
            .count_by
            .weight
            .as_ref()
            .filter(|_| counted.unweighted > 0);
        ShapedTable {
            summary: ExportSummary::new(self.rules, self.export, rows.len(), counted.rows, all),
            columns,
            golden_part: None,
            warning: warning.map(|weight| {
                format!(
                    "In the export {}, {} of the {} rows that are counted have no {weight}, and so count as 0.",
                    self.export.name, counted.unweighted, counted.rows
                )
            }),
            blocks: vec![(0, cells)],
        }
    }
}

impl Counted {
    /// Returns how many rows have each value of the column at this position.
    fn occurrences(&self, position: usize) -> Vec<usize> {
        let mut counts = vec![0; self.values[position].texts().len()];
        for (key, frequency) in &self.frequencies {
            if key[position] != MISSING {
                counts[key[position] as usize] += frequency.rows;
            }
        }
        counts
    }
}

/// Puts one of a row's combinations into `key`. Its number has a digit for each column, which picks
/// one of that cell's values.
fn write_combination(by: &[Arc<Column>], row: usize, mut number: usize, key: &mut [u32]) {
    for (column, slot) in by.iter().zip(key) {
        *slot = match column.cells.get(row) {
            [] => MISSING,
            [only] => only.0,
            several => {
                let value = several[number % several.len()];
                number /= several.len();
                value.0
            }
        };
    }
}
