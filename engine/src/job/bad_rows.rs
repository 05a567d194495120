//! What a run does about the rows that were set aside. Their records stay as they are stored, since
//! a row that cannot be read is no sign that its record has left.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use idemlink_records::{FieldIx, SourceTable, State};
use idemlink_rules::{Mode, Rules};

use crate::Summary;
use crate::input::Sources;
use crate::input::bad_rows::{Owner, SetAsideRow};
use crate::report::{number, percent};

/// A run is refused once a source has more bad rows than this, and more than this share.
const MOST_ROWS: usize = 10;
const LARGEST_SHARE: f64 = 0.05;
/// A word that more of the absent records have does not lead to any one of them.
const MOST_HOLDERS: usize = 100;

/// Adds to each snapshot the stored records whose rows were set aside. An upsert source keeps them
/// anyway.
pub(super) fn keep_stored_versions(rules: &Rules, prior: &State, sources: &mut Sources) {
    for table in &mut sources.tables {
        let bad_rows = sources
            .bad_rows
            .get(&table.name)
            .map_or(&[][..], Vec::as_slice);
        let source = rules.source(&table.name);
        if bad_rows.is_empty() || source.is_none_or(|source| source.mode == Mode::Upsert) {
            continue;
        }
        // A record that a prior table only names has no values to keep.
        let stored = prior.table.source(&table.name);
        let Some(stored) = stored.filter(|stored| stored.columns.iter().any(Option::is_some))
        else {
            continue;
        };
        let absent = stored.select(|row| table.ids.find_sorted(stored.ids.get(row)).is_none());
        let owners = owners_among(&absent, bad_rows);
        // A column that the file has lost must stay lost, for the guard to see.
        let mut stored_fields = prior.table.positions_of(&rules.field_names());
        for (stored_field, column) in stored_fields.iter_mut().zip(&table.columns) {
            stored_field.take_if(|_| column.is_none());
        }
        *table = table.upserted_into(&absent.select(|row| owners.contains(&row)), &stored_fields);
    }
}

/// Returns the positions of the absent records that the bad rows may stand for.
fn owners_among(absent: &SourceTable, bad_rows: &[SetAsideRow]) -> BTreeSet<usize> {
    let mut owners = BTreeSet::new();
    let mut by_words = None;
    for row in bad_rows {
        let mut by_id = row.owner.ids().filter_map(|id| absent.ids.find_sorted(id));
        match &row.owner {
            Owner::Any => return (0..absent.len()).collect(),
            Owner::Known(_) => owners.extend(by_id.next()),
            Owner::Unsure { words, .. } => {
                owners.extend(by_id);
                let index = by_words.get_or_insert_with(|| WordIndex::new(absent));
                owners.extend(index.best_fits(words));
            }
        }
    }
    owners
}

/// Finds records by the words of their ids and values.
struct WordIndex<'a> {
    words: Vec<BTreeSet<&'a str>>,
    holders: HashMap<&'a str, Vec<usize>>,
}

fn words_of(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric())
        .filter(|word| !word.is_empty())
}

impl<'a> WordIndex<'a> {
    fn new(table: &'a SourceTable) -> Self {
        let mut words = Vec::new();
        let mut holders: HashMap<&str, Vec<usize>> = HashMap::default();
        for row in 0..table.len() {
            let values =
                FieldIx::all(table.columns.len()).flat_map(|field| table.texts(row, field));
            let texts = values.chain([table.ids.get(row)]);
            let of_row: BTreeSet<&str> = texts.flat_map(words_of).collect();
            for &word in &of_row {
                holders.entry(word).or_default().push(row);
            }
            words.push(of_row);
        }
        holders.retain(|_, rows| rows.len() <= MOST_HOLDERS);
        Self { words, holders }
    }

    /// Returns the records that have the most words in the text, if that is half of theirs or more.
    fn best_fits(&self, text: &str) -> Vec<usize> {
        let words: BTreeSet<&str> = words_of(text).collect();
        let candidates = words
            .iter()
            .filter_map(|word| self.holders.get(word))
            .flatten();
        let mut by_shared_words: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for &row in BTreeSet::from_iter(candidates) {
            let shared = self.words[row].intersection(&words).count();
            if 2 * shared >= self.words[row].len() {
                by_shared_words.entry(shared).or_default().push(row);
            }
        }
        by_shared_words
            .into_values()
            .next_back()
            .unwrap_or_default()
    }
}

/// Returns the rows of the table `bad_rows`. A row that cannot be read cannot be told from a
/// forgotten record's, so no text is listed for a source that has one.
pub(super) fn listed(
    bad_rows: BTreeMap<String, Vec<SetAsideRow>>,
    prior: &State,
) -> Vec<[String; 4]> {
    let mut listed = Vec::new();
    for (source, rows) in bad_rows {
        let has_forgotten = prior
            .erasures
            .iter()
            .any(|erasure| erasure.source == source);
        for row in rows {
            let cause = format!("{}: {}", row.place, row.cause);
            let text = if has_forgotten {
                String::new()
            } else {
                row.text
            };
            listed.push([source.clone(), row.line.to_string(), cause, text]);
        }
    }
    listed
}

/// Objects to each source with so many bad rows that its file is more likely wrong as a whole.
pub(super) fn object_to_many(summary: &mut Summary) {
    for source in &summary.sources {
        let Some(bad) = source.reading.set_aside() else {
            continue;
        };
        if bad.rows > MOST_ROWS && bad.rows as f64 > LARGEST_SHARE * bad.of_rows as f64 {
            summary.objections.push(format!(
                "source `{}` has {} rows that cannot be read, which is {} of its {}. The first is \
                 at {}. Check the file. Without `bad_rows`, a run says what is wrong there.",
                source.name,
                number(bad.rows),
                percent(bad.rows, bad.of_rows),
                number(bad.of_rows),
                bad.places[0],
            ));
        }
    }
}
