//! Sorts shown values into the categories that head the rows of a frequency table or the columns of a
//! pivot.
//!
//! The spellings of one cleaned value are one category. But each name that `recode` gives is a
//! category of its own, since cleaning would make one of `<18` and `18+`.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashMap;
use idemlink_fields::{Cleaner, CleaningOptions, FieldType, Notation, magnitude};
use idemlink_records::Texts;
use idemlink_rules::Field;

use super::CellKind;
use super::shown::kind_of_field;

/// Each run of digits is padded to this length, so that `A.9` sorts before `A.10`.
const PADDED_DIGITS: usize = 20;

/// The categories of one column's values, in their order.
pub(super) struct Categories {
    /// The name of each category.
    pub labels: Texts,
    /// The category of each value. One that does not occur has none.
    pub of_value: Vec<Option<u32>>,
}

/// What the values of one category have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Identity<'a> {
    Recoded(&'a str),
    Cleaned(String),
}

/// Numbers come first, by size, and then texts, without regard to case.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum SortKey {
    Number(i128),
    Text(String),
}

/// The names that a field's `recode` gives.
#[derive(Default)]
struct RecodedNames<'a> {
    /// The cleaner of a field whose values are shown as typed. It does not recode.
    cleaner: Option<Cleaner>,
    /// Each name sorts as its lowest code does, so that a scale stays in order.
    sort_keys: HashMap<&'a str, SortKey>,
    /// The first name that has each cleaned text.
    by_cleaned: HashMap<String, &'a str>,
}

impl Categories {
    /// Sorts the distinct shown `values` of a field, or of a column that is no field's. `counts` says how
    /// often each occurs. A category is named as `recode` has it, or by its most common spelling.
    pub fn new(field: Option<&Field>, values: &Texts, counts: &[usize]) -> Self {
        let names = field.map(RecodedNames::of).unwrap_or_default();
        let mut groups: BTreeMap<Identity, Vec<usize>> = BTreeMap::new();
        for value in (0..values.len()).filter(|&value| counts[value] > 0) {
            let identity = names.identity(values.get(value));
            groups.entry(identity).or_default().push(value);
        }

        let mut sorted = Vec::new();
        for (identity, members) in groups {
            if let Identity::Recoded(name) = identity {
                sorted.push((names.sort_keys[name].clone(), name, members));
                continue;
            }
            let spellings = members.iter();
            let spellings = spellings.map(|&value| (Reverse(counts[value]), values.get(value)));
            let (_, label) = spellings.min().expect("a group has a member");
            sorted.push((sort_key(label), label, members));
        }
        sorted.sort_unstable();

        let mut of_value = vec![None; values.len()];
        for ((_, _, members), category) in sorted.iter().zip(0..) {
            for &value in members {
                of_value[value] = Some(category);
            }
        }
        Self {
            labels: sorted.iter().map(|(_, label, _)| label).collect(),
            of_value,
        }
    }
}

impl<'a> RecodedNames<'a> {
    fn of(field: &'a Field) -> Self {
        let mut names = Self::default();
        // Numbers and dates are shown cleaned, so they have just one spelling.
        if kind_of_field(field) != CellKind::Text {
            return names;
        }
        let without_recode = CleaningOptions {
            recode: Vec::new(),
            ..field.cleaning.clone()
        };
        let any_year = 0;
        names.cleaner = Some(Cleaner::new(&without_recode, any_year));
        for (code, name) in &field.cleaning.recode {
            let key = sort_key(code);
            let lowest = names.sort_keys.entry(name).or_insert_with(|| key.clone());
            if key < *lowest {
                *lowest = key;
            }
            let cleaned = names.cleaned(name);
            names.by_cleaned.entry(cleaned).or_insert(name);
        }
        names
    }

    fn cleaned(&self, shown: &str) -> String {
        let mut cleaned = String::new();
        if let Some(cleaner) = &self.cleaner {
            cleaner.clean(shown, Notation::default(), &mut cleaned);
        }
        if cleaned.is_empty() {
            cleaned.push_str(shown);
        }
        cleaned
    }

    fn identity(&self, shown: &str) -> Identity<'a> {
        if let Some((name, _)) = self.sort_keys.get_key_value(shown) {
            return Identity::Recoded(name);
        }
        let cleaned = self.cleaned(shown);
        match self.by_cleaned.get(&cleaned) {
            Some(name) => Identity::Recoded(name),
            None => Identity::Cleaned(cleaned),
        }
    }
}

fn sort_key(text: &str) -> SortKey {
    if let Some(number) = magnitude(FieldType::Number, text) {
        return SortKey::Number(number);
    }
    let characters = Vec::from_iter(text.to_lowercase().chars());
    let mut key = String::new();
    for run in characters.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        if run[0].is_ascii_digit() {
            key.push_str(&"0".repeat(PADDED_DIGITS.saturating_sub(run.len())));
        }
        key.extend(run);
    }
    SortKey::Text(key)
}
