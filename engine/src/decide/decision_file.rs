//! Reads decisions from a table.

use std::path::Path;

use idemlink_records::Verdict;
use idemlink_rules::suggestion;
use idemlink_tables::{ReadOptions, Reader};

use crate::error::{Error, InputKind, Result};
use crate::input::required_column;
use crate::proposal::Proposal;

const VERDICTS: [&str; 3] = ["same", "apart", "undo"];
/// What people type for each verdict, and what a spreadsheet makes of it. A letter that could stand
/// for two answers, as `s` for "same" or "skip", is in no list.
const SAME: [&str; 9] = [
    "same",
    "yes",
    "y",
    "1",
    "1.0",
    "true",
    "t",
    "match",
    "duplicate",
];
const APART: [&str; 14] = [
    "apart",
    "no",
    "n",
    "0",
    "0.0",
    "false",
    "f",
    "different",
    "distinct",
    "not same",
    "not the same",
    "no match",
    "non match",
    "not a match",
];
const NO_ANSWER: [&str; 11] = [
    "",
    "unsure",
    "not sure",
    "uncertain",
    "unclear",
    "unknown",
    "maybe",
    "skip",
    "don't know",
    "n/a",
    "na",
];

/// What a cell of the column `decision` says.
enum Answer {
    Given(Verdict),
    Skipped,
    Unreadable,
}

impl Answer {
    fn of(cell: &str) -> Self {
        let lower = cell
            .to_lowercase()
            .replace(['-', '_'], " ")
            .replace('’', "'");
        let text = lower.trim().trim_end_matches(['.', '!']);
        if SAME.contains(&text) && !cell.starts_with('-') {
            Self::Given(Verdict::Same)
        } else if APART.contains(&text) {
            Self::Given(Verdict::Apart)
        } else if text == Verdict::Undo.name() {
            Self::Given(Verdict::Undo)
        } else if NO_ANSWER.contains(&text) || text.ends_with('?') {
            Self::Skipped
        } else {
            Self::Unreadable
        }
    }
}

impl Proposal {
    /// Reads a table with the columns `decision`, `entity`, `a`, `b` and perhaps `note`.
    /// Rows with no decision are skipped, so `review.csv` serves once that column is added.
    ///
    /// "Same" may also be written as yes, y, 1 or true, and "apart" as no, n, 0, false or different,
    /// in any case. "Unsure" and "?" skip a row.
    pub fn read_all(path: &Path) -> Result<Vec<Self>> {
        let options = ReadOptions::wanting(["decision", "verdict", "entity", "a", "b", "note"]);
        let mut reader = Reader::open(&path.into(), &options)?;
        let verdict_column = match reader.position("verdict")? {
            Some(column) => column,
            None => required_column(&reader, "decision")?,
        };
        let columns = [
            verdict_column,
            required_column(&reader, "entity")?,
            required_column(&reader, "a")?,
            required_column(&reader, "b")?,
        ];
        let note_column = reader.position("note")?;
        let unescape = reader.unescaper();

        let mut proposals = Vec::new();
        while let Some(row) = reader.next_row()? {
            let cell = |column: usize| unescape(row.cell(column).trim()).to_owned();
            let [verdict, entity, a, b] = columns.map(cell);
            let note = note_column.map(cell).filter(|note| !note.is_empty());
            let line = row.line();
            let place = reader.place(line);
            let verdict = match Answer::of(&verdict) {
                Answer::Given(verdict) => verdict,
                Answer::Skipped => continue,
                Answer::Unreadable => {
                    let choices = suggestion(&verdict, VERDICTS);
                    let message = format!("{place}: unknown decision `{verdict}`; {choices}");
                    return Err(Error::input(InputKind::Decision, message));
                }
            };
            proposals.push(Self {
                verdict,
                entity,
                records: [a, b],
                note,
                place: Some(place),
            });
        }
        Ok(proposals)
    }
}
