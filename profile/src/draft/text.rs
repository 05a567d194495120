//! Writes a draft as the text of a rule file. Whatever comes from the user's files is quoted, in
//! comments too.

use toml_writer::{ToTomlKey, ToTomlValue, TomlKeyBuilder, TomlStringBuilder};

use super::candidate::{ColumnSpec, FieldCandidate};
use super::field::Field;
use super::{Draft, DraftedSource, Source};
use crate::hints::name_words;
use crate::vocabulary::listed;

/// The length, in bytes, beyond which a line of the rule file is broken up.
const WIDTH: usize = 110;

pub(super) fn rule_file(draft: &Draft, sources: &[Source], fields: &[Field]) -> String {
    let mut lines = vec![String::from(
        "# A draft from `idemlink init`. Correct what it guessed wrong, then: idemlink run",
    )];
    if sources.len() > 1 {
        lines.push(String::from(
            "# List the most trusted source first: it wins ties in the golden record.",
        ));
    }
    if sources.iter().any(|source| source.path.is_none()) {
        lines.push(String::from(
            "\n[job]\nlinks = true  # lists each cluster's links with their scores",
        ));
    }
    for (source_index, (drafted, source)) in draft.sources.iter().zip(sources).enumerate() {
        lines.extend(source_table(drafted, source));
        let columns: Vec<String> = fields
            .iter()
            .filter_map(|field| columns_line(field, source_index, source))
            .collect();
        if !columns.is_empty() {
            lines.push(format!("[sources.{}.columns]", key(&drafted.name)));
            lines.extend(columns);
        }
    }
    lines.push(String::from(
        "\n# A type says how values are cleaned and compared. A comment says why the model uses the field, or why not.",
    ));
    if fields.iter().any(|field| !field.ignore.is_empty()) {
        lines.push(String::from(
            "# `ignore` lists values that look like placeholders. They count as missing.",
        ));
    }
    if fields.iter().any(|field| !field.recode.is_empty()) {
        lines.push(String::from(
            "# `recode` gives one spelling to values that seem to mean the same.",
        ));
    }
    lines.push(String::from("[fields]"));
    lines.extend(fields.iter().map(field_lines));
    lines.extend(entity_table(draft));
    lines.join("\n") + "\n"
}

/// Writes a TOML key, in quotes if it needs them.
fn key(name: &str) -> String {
    TomlKeyBuilder::new(name).as_default().to_toml_key()
}

/// Writes a TOML string, always on one line.
fn quoted(text: &str) -> String {
    TomlStringBuilder::new(text).as_basic().to_toml_value()
}

/// Writes a TOML array of strings on one line.
fn list<'a>(texts: impl IntoIterator<Item = &'a String>) -> String {
    let items: Vec<String> = texts.into_iter().map(|text| quoted(text)).collect();
    format!("[{}]", items.join(", "))
}

/// Writes `key = [...]`, over several lines if one would be too long.
fn long_list<'a>(key: &str, texts: impl Iterator<Item = &'a String> + Clone) -> String {
    let line = format!("{key} = {}", list(texts.clone()));
    if line.len() <= WIDTH {
        return line;
    }
    let mut lines: Vec<String> = Vec::new();
    for item in texts.map(|text| format!(" {},", quoted(text))) {
        match lines
            .last_mut()
            .filter(|last| last.len() + item.len() <= WIDTH)
        {
            Some(last) => last.push_str(&item),
            None => lines.push(format!("   {item}")),
        }
    }
    format!("{key} = [\n{}\n]", lines.join("\n"))
}

/// Writes the lines of a source's `[sources.NAME]` table.
fn source_table(drafted: &DraftedSource, source: &Source) -> Vec<String> {
    let mut lines = vec![
        format!("\n[sources.{}]", key(&drafted.name)),
        match &source.path {
            Some(path) => format!("path = {}", quoted(path)),
            None => {
                String::from("# path = \"…\"  # name its file, or else hand its table to each run")
            }
        },
    ];
    if source.is_reference {
        lines.push(String::from(
            "reference = true  # a register: its rows stay apart, and any number of others may join one",
        ));
    }
    if let Some(sheet) = &source.sheet {
        lines.push(format!("sheet = {}", quoted(sheet)));
    }
    if !source.has_header {
        lines.push(String::from(
            "header = false  # the first row is a record, so the columns are numbered",
        ));
    }
    lines.push(match &drafted.id[..] {
        [] => String::from(
            "# id = \"…\"  # name the column that identifies a row, \
             or an edited row is a new record",
        ),
        [column] => format!("id = {}", quoted(column)),
        columns => format!("id = {}", list(columns)),
    });
    if let Some(order) = drafted.date_order {
        lines.push(format!(
            "date_order = \"{order}\"  # a guess, since the dates don't show it: \
             \"dmy\" is day first, \"mdy\" month first"
        ));
    }
    for (column, why) in &drafted.unread {
        lines.push(format!("# Not read: {} ({why})", quoted(column)));
    }
    lines
}

/// Writes a field's line in a source's `columns`. It is `None` where the field's name alone finds
/// the right column, or rightly finds none.
fn columns_line(field: &Field, source_index: usize, source: &Source) -> Option<String> {
    let columns = &source.table.columns;
    let name = key(&field.name);
    let Some(member) = field.member(source_index) else {
        let is_mistakable = columns.iter().any(|column| {
            are_namesakes(&column.name, &field.name)
                || are_namesakes(&column.snake_name, &field.name)
        });
        return is_mistakable.then(|| format!("{name} = []  # not read from this source"));
    };
    let parts: Vec<String> = member
        .parts
        .iter()
        .map(|(part, _)| part_value(part, member))
        .collect();
    match (&member.parts[..], &parts[..]) {
        ([(ColumnSpec::Column(only), _)], _) if columns[*only].snake_name == field.name => None,
        (_, [only]) => Some(format!("{name} = {only}")),
        _ => Some(format!("{name} = [{}]", parts.join(", "))),
    }
}

/// Whether two names differ only in case, spaces and punctuation.
fn are_namesakes(one: &str, other: &str) -> bool {
    name_words(one).concat() == name_words(other).concat()
}

/// Writes where one value comes from: a column's name, a `join`, or the parts of a date.
fn part_value(part: &ColumnSpec, member: &FieldCandidate) -> String {
    let name = |position: &usize| &member.table.columns[*position].name;
    match part {
        ColumnSpec::Column(position) => quoted(name(position)),
        ColumnSpec::Join(columns) => format!("{{ join = {} }}", list(columns.iter().map(name))),
        ColumnSpec::Point(columns) => {
            let [lat, lon] = columns.each_ref().map(|position| quoted(name(position)));
            format!("{{ lat = {lat}, lon = {lon} }}")
        }
        ColumnSpec::Date(columns) => {
            let parts = ["year", "month", "day"]
                .iter()
                .zip(columns)
                .map(|(part, position)| format!("{part} = {}", quoted(name(position))));
            format!("{{ {} }}", parts.collect::<Vec<_>>().join(", "))
        }
    }
}

/// Writes a field's entry in `[fields]`: on one line if that fits, and else on a line per option.
fn field_lines(field: &Field) -> String {
    let name = key(&field.name);
    let type_name = quoted(field.role.field_type().name());
    let comment = match field.left_out {
        Some(why) => format!("  # not in the model: {why}"),
        None => format!("  # {}", field.reason_for_use().unwrap_or_default()),
    };
    let mut options = vec![format!("type = {type_name}")];
    if let Some(region) = field.region {
        options.push(format!("region = \"{region}\""));
    }
    if !field.ignore.is_empty() {
        options.push(format!("ignore = {}", list(&field.ignore)));
    }
    let recode: Vec<String> = field
        .recode
        .iter()
        .map(|(from, to)| format!("{} = {}", key(from), quoted(to)))
        .collect();
    let mut inline = options.clone();
    if !recode.is_empty() {
        inline.push(format!("recode = {{ {} }}", recode.join(", ")));
    }
    let line = if inline.len() == 1 {
        format!("{name} = {type_name}")
    } else {
        format!("{name} = {{ {} }}", inline.join(", "))
    };
    if line.len() <= WIDTH {
        return line + &comment;
    }
    options[0].push_str(&comment);
    options.extend(recode.iter().map(|pair| format!("recode.{pair}")));
    options
        .iter()
        .map(|option| format!("{name}.{option}"))
        .collect::<Vec<_>>()
        .join("\n")
}

/// Writes the entity's table. It comes last and has no table inside it, so a line that the user
/// adds at the end of the file lands in it.
fn entity_table(draft: &Draft) -> Vec<String> {
    let mut lines = vec![
        String::from(
            "\n# `probability` comes from a model that the first run fits to the data, \
             and `cut` is the threshold that it",
        ),
        String::from("# chooses. Put a number such as 0.99 in place of `cut` to set your own."),
        format!("[entities.{}]", key(&draft.entity)),
        String::from("match.likely = \"probability >= cut\""),
        String::from("review.unsure = \"probability >= 0.2\"  # near misses go to review.csv"),
        format!("model.kind = {}  # {}", quoted(draft.kind), draft.why_kind),
    ];
    if let Some(title) = &draft.title {
        lines.push(format!(
            "model.roles.{} = \"title\"  # the field that names the thing",
            key(title)
        ));
    }
    if draft.fields.iter().any(|field| field.left_out.is_some()) {
        let modelled = draft.fields.iter().filter(|field| field.left_out.is_none());
        lines.push(long_list("model.fields", modelled.map(|field| &field.name)));
    }
    if name_words(&draft.entity)
        .iter()
        .any(|word| listed("homes").any(|home| home == word))
    {
        lines.push(String::from(
            "model.relatives = \"together\"  # the people of one home are one cluster",
        ));
    }
    if draft.sources.len() > 1 {
        lines.push(String::from(
            "# one_per = \"source\"  # turn this on if no source lists a thing twice",
        ));
    }
    lines
}
