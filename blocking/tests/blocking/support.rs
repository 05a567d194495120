//! A condition with a small table to run it on.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, Mutex};

use idemlink_blocking::{OverBudget, Plan, Predicate, Search, Values};
use idemlink_records::{Cells, ColumnBuilder, RecordIx, Registers};
use idemlink_rules::{Condition, Rules};

/// The text fields. After them come a `number`, a `date` and a `point`.
pub const LETTERS: [&str; 10] = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j"];

/// Pairs of row numbers, the lower first.
pub type Pairs = BTreeSet<(usize, usize)>;

/// A field's name and its cleaned cells. A `|` separates the values of one cell.
pub type NamedColumn = (&'static str, Vec<String>);

/// `at_least` over a `same` test for each of these fields, and then the `others`.
pub fn at_least(least: usize, fields: &[&str], others: &[&str]) -> String {
    let mut tests: Vec<String> = fields
        .iter()
        .map(|field| format!("same({field})"))
        .collect();
    tests.extend(others.iter().map(|test| test.to_string()));
    format!("at_least({least}, {})", tests.join(", "))
}

pub fn parse(condition: &str) -> Rules {
    let fields = LETTERS.map(|field| format!("{field} = 'text'\n")).concat();
    let text = format!(
        "[fields]\n{fields}number = 'number'\ndate = 'date'\npoint = 'point'\n\
         [entities.thing]\nmatch.rule = '{condition}'"
    );
    Rules::parse(&text, &text, Path::new("rules.toml")).unwrap_or_else(|error| panic!("{error}"))
}

pub fn condition_of(rules: &Rules) -> &Condition {
    &rules.entities[0].matches[0].condition
}

pub fn pairs_where(rows: usize, holds: impl Fn(usize, usize) -> bool) -> Pairs {
    (0..rows)
        .flat_map(|a| (a + 1..rows).map(move |b| (a, b)))
        .filter(|&(a, b)| holds(a, b))
        .collect()
}

pub struct Case {
    rules: Rules,
    pub values: Values,
    pub rows: usize,
}

impl Case {
    /// The fields that have no column here must not be read.
    pub fn new(condition: &str, columns: &[NamedColumn]) -> Self {
        let rules = parse(condition);
        let mut matchable = vec![Arc::default(); rules.fields.len()];
        for (name, cells) in columns {
            let mut builder = ColumnBuilder::default();
            for cell in cells {
                builder.push_row(cell.split('|'));
            }
            // Deriving sorts each cell's values, as cleaning does.
            let column = builder.finish().derive(|text, emit| emit(text));
            matchable[rules.field(name).unwrap()] = Arc::new(column);
        }
        Self {
            values: Values::new(&rules.fields, &matchable, [condition_of(&rules)]),
            rows: columns[0].1.len(),
            rules,
        }
    }

    pub fn plan(&self) -> Plan<'_> {
        Plan::new(condition_of(&self.rules), None)
    }

    pub fn predicate(&self) -> Predicate<'_> {
        Predicate::new(condition_of(&self.rules), &self.values)
    }

    /// The pairs that meet the condition, found by trying each.
    pub fn true_pairs(&self) -> Pairs {
        let predicate = self.predicate();
        pairs_where(self.rows, |a, b| {
            predicate.holds(RecordIx::new(a), RecordIx::new(b))
        })
    }

    /// The pairs that a search finds, and how many it compared.
    pub fn search(
        &self,
        scope: Option<&Cells>,
        max_pairs: u64,
    ) -> Result<(Pairs, u64), OverBudget> {
        let search = Search {
            values: &self.values,
            records: &Vec::from_iter(RecordIx::all(self.rows)),
            scope,
            registers: Registers::NONE,
            max_pairs,
        };
        let pairs = Mutex::new(Pairs::new());
        let compared = search.run(&self.plan(), |link| {
            let mut pairs = pairs.lock().unwrap();
            link.for_each_group(|left, right| {
                for (position, &a) in left.iter().enumerate() {
                    for &b in right.unwrap_or(&left[position + 1..]) {
                        pairs.insert((a.min(b).index(), a.max(b).index()));
                    }
                }
            });
        })?;
        Ok((pairs.into_inner().unwrap(), compared))
    }
}
