//! JSON in any layout: an object on each line, a list of records, or an object with that list under
//! one key.

mod lines;
mod write;

use serde_json::value::RawValue;

use self::lines::ObjectRows;
pub(crate) use self::write::JsonlSink;
use crate::error::{Cause, Fault};
use crate::files::text::{TextStream, count_line_ends};
use crate::json_cells::{Object, scalar};
use crate::limits::{FileSize, LONGEST_ROW, check_row};
use crate::names::NameSet;
use crate::{Grid, ReadOptions, UnreadRow};

/// How many keys deep the list may lie, as in `{"result": {"records": […]}}`.
const DEEPEST_LIST: usize = 3;

pub(crate) struct JsonTable {
    /// The column names, or `None` for a list of lists, whose header is among its rows.
    pub names: Option<Vec<String>>,
    pub grid: Grid,
    /// Whether `sheet` chose the list.
    pub uses_sheet: bool,
    /// The lines of JSON Lines that were set aside.
    pub unread: Vec<UnreadRow>,
}

/// Whether the text starts as JSON does, and not as a column name in brackets.
pub(crate) fn is_json(text: &str) -> bool {
    let mut marks = text.chars().filter(|c| !c.is_whitespace());
    matches!(
        [marks.next(), marks.next(), marks.next()],
        [Some('{'), Some('"' | '}'), _]
            | [Some('['), Some('{'), Some('"' | '}')]
            | [Some('['), Some('['), Some('"' | '0'..='9')]
            | [Some('['), Some(']'), None]
    )
}

/// Reads the table in a JSON file of any layout.
pub(crate) fn read(
    mut stream: TextStream,
    file: &FileSize,
    options: &ReadOptions,
) -> Result<JsonTable, Fault> {
    let wanted = NameSet::new(&options.wanted);
    if has_record_per_line(&stream.text, &wanted) {
        return lines::read(stream, file, options.sets_aside);
    }
    while !stream.is_at_end {
        stream.extend(1)?;
    }
    let text = stream.text.as_str();
    let values = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
    let values: Vec<&RawValue> = values.collect::<Result<_, _>>().map_err(not_json)?;
    let mut items = Vec::new();
    let mut uses_sheet = false;
    for &value in &values {
        if value.get().starts_with('[') {
            items.extend(items_of(value));
        } else if let Some(list) =
            wrapped_list(value, &wanted, options.sheet.as_deref(), values.len() == 1)?
        {
            uses_sheet |= options.sheet.as_ref() == Some(&list.key);
            items.extend(list.items);
        } else {
            items.push(value);
        }
    }
    Ok(JsonTable {
        uses_sheet,
        ..table_of(&items, text, file)?
    })
}

/// Whether the text is JSON Lines. Such a file is read a piece at a time, and a fault in it is
/// named by its line.
fn has_record_per_line(text: &str, wanted: &NameSet) -> bool {
    let Some((line, others)) = text.trim().split_once(['\n', '\r']) else {
        return false;
    };
    let Ok(first) = serde_json::from_str::<&RawValue>(line) else {
        return false;
    };
    line.starts_with('{')
        && line.len() <= LONGEST_ROW
        && !others.is_empty()
        && matches!(wrapped_list(first, wanted, None, false), Ok(None))
}

fn not_json(error: serde_json::Error) -> Fault {
    let line = error.line();
    Cause::NotJson(
        error
            .to_string()
            .replace(&format!(" at line {line} column"), ", at character"),
    )
    .at(line as u64)
}

fn items_of(list: &RawValue) -> Vec<&RawValue> {
    serde_json::from_str(list.get()).unwrap_or_default()
}

/// A list of objects inside an object.
struct List<'a> {
    /// The keys that lead to the list, with dots between them.
    key: String,
    items: Vec<&'a RawValue>,
}

impl List<'_> {
    /// The most wanted columns that any of the first items has, since a record may leave out the
    /// keys that it has no value for. An empty list gives `None`, and so ranks below any other.
    fn rank(&self, wanted: &NameSet) -> Option<usize> {
        self.items
            .iter()
            .take(20)
            .map(|item| count_wanted(item, wanted))
            .max()
    }
}

fn count_wanted(object: &RawValue, wanted: &NameSet) -> usize {
    wanted.count_among(&lines::names(object.get()))
}

/// Adds to `lists` each list of objects, or empty list, that lies in `object`.
fn find_lists<'a>(object: &'a RawValue, prefix: &str, depth: usize, lists: &mut Vec<List<'a>>) {
    for (key, value) in serde_json::from_str::<Object>(object.get()).unwrap_or_default() {
        if value.get().starts_with('[') {
            let items = items_of(value);
            if items.first().is_none_or(|item| item.get().starts_with('{')) {
                lists.push(List {
                    key: format!("{prefix:.100}{key}"),
                    items,
                });
            }
        } else if value.get().starts_with('{') && depth < DEEPEST_LIST {
            find_lists(value, &format!("{prefix:.100}{key}."), depth + 1, lists);
        }
    }
}

/// The list that an object is only a wrapping for. `None` if the object is itself a record, which
/// may have lists too. The wanted columns tell the two apart. Without them, an object that is alone
/// in its file is taken for a wrapping.
fn wrapped_list<'a>(
    object: &'a RawValue,
    wanted: &NameSet,
    chosen: Option<&str>,
    is_alone: bool,
) -> Result<Option<List<'a>>, Cause> {
    let mut lists = Vec::new();
    find_lists(object, "", 1, &mut lists);
    if let Some(index) = lists
        .iter()
        .position(|list| Some(list.key.as_str()) == chosen)
    {
        return Ok(Some(lists.swap_remove(index)));
    }
    if lists.is_empty() {
        return Ok(None);
    }
    let in_object = count_wanted(object, wanted);
    if !is_alone && (in_object > 0 || wanted.is_empty()) {
        return Ok(None);
    }
    let best = lists.iter().map(|list| list.rank(wanted)).max().flatten();
    lists.retain(|list| list.rank(wanted) == best);
    let in_list = best.unwrap_or(0);
    if in_list < in_object || (best.is_none() && wanted.is_empty()) {
        return Ok(None);
    }
    if best.is_some() && (lists.len() > 1 || (in_list == in_object && in_object > 0)) {
        let keys: Vec<&str> = lists
            .iter()
            .take(20)
            .map(|list| list.key.as_str())
            .collect();
        return Err(Cause::SeveralParts {
            what: "things that could be the table",
            names: keys.join(", "),
        });
    }
    Ok(lists.pop())
}

/// Makes a row of each item. The items must be slices of `text`, which gives their lines. In a text
/// of one line, messages name an item by its number.
fn table_of(items: &[&RawValue], text: &str, file: &FileSize) -> Result<JsonTable, Fault> {
    let has_lists = items.first().ok_or(Cause::Empty)?.get().starts_with('[');
    let is_one_line = count_line_ends(text.trim()) == 0;
    let mut objects = ObjectRows::default();
    let mut lists = Grid::default();
    let mut line = 1;
    let mut counted_to = 0;
    for (item, number) in items.iter().zip(1..) {
        let json = item.get();
        let offset = json.as_ptr().addr() - text.as_ptr().addr();
        line = if is_one_line {
            number
        } else {
            line + count_line_ends(&text[counted_to..offset])
        };
        counted_to = offset;
        let added = match json.as_bytes()[0] {
            b'{' if !has_lists => objects.add(json, line, file),
            b'[' if has_lists => add_list(item, line, &mut lists, file),
            b'n' => Ok(()),
            _ => Err(Cause::NoJsonRecord),
        };
        added.map_err(|cause| cause.at(line))?;
    }
    if has_lists {
        return Ok(JsonTable {
            names: None,
            grid: lists,
            uses_sheet: false,
            unread: Vec::new(),
        });
    }
    let (names, grid) = objects.finish();
    Ok(JsonTable {
        names: Some(names),
        grid,
        uses_sheet: false,
        unread: Vec::new(),
    })
}

fn add_list(list: &RawValue, line: u64, grid: &mut Grid, file: &FileSize) -> Result<(), Cause> {
    check_row(0, list.get().len())?;
    for (position, cell) in items_of(list).into_iter().enumerate() {
        grid.put(position, &scalar(cell.get()));
    }
    grid.check_size(file)?;
    grid.end_row(line);
    Ok(())
}
