//! What the text of a query shows of the columns that it reads. SQLite does the parsing. These
//! guesses only help to find a header, to leave columns unloaded, and to choose indexes.

const COMPARISONS: [char; 3] = ['=', '<', '>'];

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Returns the words of a query that are outside its strings.
pub(super) fn names(sql: &str) -> impl Iterator<Item = String> {
    let outside_strings = sql.split('\'').step_by(2);
    outside_strings
        .flat_map(|part| part.split(|character| !is_in_word(character)))
        .filter(|word| word.starts_with(char::is_alphabetic))
        .map(str::to_owned)
}

/// Whether a query in lower case has this name as a whole word or phrase.
pub(super) fn mentions(sql: &str, name: &str) -> bool {
    sql.match_indices(name).any(|(start, _)| {
        !sql[..start].ends_with(is_in_word) && !sql[start + name.len()..].starts_with(is_in_word)
    })
}

/// Whether a query in lower case may read columns that it does not name.
pub(super) fn reads_unnamed_columns(sql: &str) -> bool {
    sql.replace("(*)", "").contains('*') || mentions(sql, "natural")
}

/// Returns the names that stand right before or after a comparison, without their tables.
pub(super) fn compared_names(sql: &str) -> Vec<String> {
    let is_outside_name = |character: char| !is_in_word(character) && character != '.';
    let unquoted = sql.replace('"', "");
    let pieces: Vec<&str> = unquoted.split(COMPARISONS).collect();
    let mut names = Vec::new();
    for pair in pieces.windows(2) {
        let before = pair[0].trim_end().rsplit(is_outside_name).next();
        let after = pair[1].trim_start().split(is_outside_name).next();
        for qualified in before.into_iter().chain(after) {
            names.extend(qualified.rsplit('.').next().map(str::to_owned));
        }
    }
    names
}
