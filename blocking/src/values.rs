//! The columns that conditions read: fields, their keys, and what each test needs to have prepared
//! for each distinct value.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use idemlink_fields::{FieldType, Point, is_partial, magnitude, words};
use idemlink_records::{Cells, Column, Interner, Lists, ValueIx};
use idemlink_rules::{Condition, Entity, Field, Measure, Test, Value};
use rayon::prelude::*;

use crate::PairModel;
use crate::nearest::neighbours;

/// All that some conditions read of one table. A clone shares the columns, and is cheap.
#[derive(Clone)]
pub struct Values {
    columns: BTreeMap<Value, Arc<Column>>,
    prepared: Arc<Vec<(Test, Prepared)>>,
    model: Option<Arc<dyn PairModel>>,
}

/// What is worked out ahead for one test.
enum Prepared {
    Nothing,
    Words(Lists<u32>),
    Neighbours(Lists<u32>),
    Magnitudes(Vec<Option<i128>>),
    Points(Vec<Option<Point>>),
    SwappedCells([Cells; 2]),
}

impl Values {
    /// Derives the keys that these conditions read, and prepares their tests.
    ///
    /// `matchable` holds each field's cleaned values, without those that are missing for matching.
    pub fn new<'r>(
        fields: &[Field],
        matchable: &[Arc<Column>],
        conditions: impl IntoIterator<Item = &'r Condition>,
    ) -> Self {
        let mut tests: Vec<&Test> = Vec::new();
        for test in conditions.into_iter().flat_map(Condition::tests) {
            if !tests.contains(&test) {
                tests.push(test);
            }
        }
        let field_values: BTreeSet<&Value> = tests
            .iter()
            .flat_map(|test| test.values())
            .filter(|value| value.field().is_some())
            .collect();
        let columns = field_values
            .into_par_iter()
            .map(|value| (value.clone(), derive_column(value, fields, matchable)))
            .collect();
        let prepared = tests
            .into_par_iter()
            .map(|test| (test.clone(), prepare(test, fields, &columns)))
            .collect();
        Self {
            columns,
            prepared: Arc::new(prepared),
            model: None,
        }
    }

    /// Adds the model that the conditions of an entity read as `probability`.
    pub fn with_model(&self, model: Arc<dyn PairModel>) -> Self {
        Self {
            model: Some(model),
            ..self.clone()
        }
    }

    /// Adds a column for each earlier entity that this entity's conditions read, as in
    /// `same(person)`. Given an earlier entity's position, `column` returns each record's cluster.
    pub fn with_entities(&self, entity: &Entity, column: impl Fn(usize) -> Column) -> Self {
        let mut values = self.clone();
        for value in entity.entity_values() {
            if let Some(earlier) = value.entity() {
                let clusters = Arc::new(column(earlier));
                values.columns.insert(value.clone(), clusters);
            }
        }
        values
    }

    /// The model that was given to [`with_model`](Self::with_model). Panics if there is none.
    pub fn model(&self) -> &dyn PairModel {
        self.model
            .as_deref()
            .expect("an entity that reads `probability` has a model")
    }

    /// The column of a field, key or entity. Panics if none of the conditions reads it.
    pub fn column(&self, value: &Value) -> &Column {
        &self.columns[value]
    }

    fn prepared(&self, test: &Test) -> &Prepared {
        self.prepared
            .iter()
            .find(|(known, _)| known == test)
            .map_or(&Prepared::Nothing, |(_, prepared)| prepared)
    }

    /// For `token_overlap`: each distinct value's words, as sorted ranks with the rarest first.
    pub(crate) fn words(&self, test: &Test) -> &Lists<u32> {
        let Prepared::Words(words) = self.prepared(test) else {
            unreachable!("`token_overlap` is prepared with its words");
        };
        words
    }

    /// For `nearest`: the sorted values that are near each distinct value.
    pub(crate) fn neighbours(&self, test: &Test) -> &Lists<u32> {
        let Prepared::Neighbours(neighbours) = self.prepared(test) else {
            unreachable!("`nearest` is prepared with its neighbours");
        };
        neighbours
    }

    /// For `days_apart` and `difference`: each distinct value as a number, if it is one.
    pub(crate) fn magnitudes(&self, test: &Test) -> &[Option<i128>] {
        let Prepared::Magnitudes(magnitudes) = self.prepared(test) else {
            unreachable!("`days_apart` and `difference` are prepared with their magnitudes");
        };
        magnitudes
    }

    /// For `km_apart`: each distinct value as a point.
    pub(crate) fn points(&self, test: &Test) -> &[Option<Point>] {
        let Prepared::Points(points) = self.prepared(test) else {
            unreachable!("`km_apart` is prepared with its points");
        };
        points
    }

    /// For `swapped`: the cells of its two columns, numbered by one dictionary.
    pub(crate) fn swapped_cells(&self, test: &Test) -> &[Cells; 2] {
        let Prepared::SwappedCells(cells) = self.prepared(test) else {
            unreachable!("`swapped` is prepared with its cells");
        };
        cells
    }
}

/// Applies a value's keys to its field, innermost first.
fn derive_column(value: &Value, fields: &[Field], matchable: &[Arc<Column>]) -> Arc<Column> {
    let (mut column, mut field_type, keys) = value.start(fields, matchable);
    for key in keys {
        column = Arc::new(column.derive(|text, emit| key.apply(field_type, text, emit)));
        field_type = key.output(field_type);
    }
    without_partial_dates(column, field_type)
}

/// Two dates that lack their day are not known to be the same, or different, so they count as
/// missing. Keys of their known parts, such as the year, are still compared.
fn without_partial_dates(column: Arc<Column>, field_type: FieldType) -> Arc<Column> {
    let has_partial_dates = field_type == FieldType::Date
        && column
            .values
            .iter()
            .any(|text| is_partial(field_type, text));
    if !has_partial_dates {
        return column;
    }
    Arc::new(column.derive(|text, emit| {
        if !is_partial(field_type, text) {
            emit(text);
        }
    }))
}

fn prepare(test: &Test, fields: &[Field], columns: &BTreeMap<Value, Arc<Column>>) -> Prepared {
    match test {
        Test::Near(value, Measure::TokenOverlap(_)) => {
            Prepared::Words(words_by_rarity(&columns[value]))
        }
        Test::Near(value, Measure::DaysApart(_) | Measure::Difference(_)) => {
            let field_type = value.field_type(fields);
            let texts = columns[value].values.iter();
            Prepared::Magnitudes(texts.map(|text| magnitude(field_type, text)).collect())
        }
        Test::Near(value, Measure::KmApart(_)) => {
            Prepared::Points(columns[value].values.iter().map(Point::of).collect())
        }
        Test::Near(value, Measure::Nearest(count)) => {
            Prepared::Neighbours(neighbours(&columns[value].values, *count))
        }
        Test::Swapped(first, second) => {
            Prepared::SwappedCells(on_one_dictionary([&columns[first], &columns[second]]))
        }
        Test::Near(_, Measure::Edits(..) | Measure::JaroWinkler(_))
        | Test::Same(_)
        | Test::Differ(_)
        | Test::Missing(_)
        | Test::Probability(_) => Prepared::Nothing,
    }
}

/// Renumbers the cells of two columns, so that equal texts have equal numbers in both.
fn on_one_dictionary(columns: [&Column; 2]) -> [Cells; 2] {
    let mut dictionary = Interner::default();
    columns.map(|column| {
        let texts = column.values.iter();
        let new_numbers = texts.map(|text| Some(dictionary.intern(text))).collect();
        let mut cells = Cells::default();
        cells.extend_mapped(&column.cells, &new_numbers);
        cells
    })
}

/// Lists each distinct value's words as sorted ranks. The column's rarest word has rank 0.
fn words_by_rarity(column: &Column) -> Lists<u32> {
    let mut dictionary = Interner::default();
    let mut words_by_value = Lists::default();
    for text in column.values.iter() {
        let words = words(text);
        words_by_value.push(words.iter().map(|word| ValueIx(dictionary.intern(word))));
    }

    let mut frequencies = vec![0_u32; dictionary.texts().len()];
    for &word in words_by_value.items() {
        frequencies[word] += 1;
    }
    let mut rarest_first: Vec<ValueIx> = ValueIx::all(frequencies.len()).collect();
    rarest_first.sort_by_key(|&word| frequencies[word]);
    let mut rank_of = vec![0_u32; rarest_first.len()];
    for (&word, rank) in rarest_first.iter().zip(0..) {
        rank_of[word] = rank;
    }

    words_by_value
        .iter()
        .map(|words| {
            let mut ranks: Vec<u32> = words.iter().map(|&word| rank_of[word]).collect();
            ranks.sort_unstable();
            ranks
        })
        .collect()
}
