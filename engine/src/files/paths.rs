//! From a path in the rule file to files: variables, wildcards, and `{name}`, which makes a column.

use std::path::{Path, PathBuf, is_separator};
use std::time::SystemTime;

use glob::{MatchOptions, Pattern};
use idemlink_rules::{Problem, Rules, Source, Template};
use idemlink_tables::{CatalogFile, Place, Reader, snake_case};

use super::folder_columns;
use crate::error::{Error, InputKind, Result};

const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];
const MATCH_OPTIONS: MatchOptions = MatchOptions {
    case_sensitive: true,
    require_literal_separator: true,
    require_literal_leading_dot: true,
};

/// One of a source's files, with the columns that its path gives.
#[derive(Debug, Clone)]
pub(crate) struct SourceFile {
    pub place: Place,
    /// Each `{name}` of the pattern, with the text that it stood for.
    captures: Vec<(String, String)>,
    /// Each `key=value` among the folders that the pattern matched.
    folder_columns: Vec<(String, String)>,
    /// When it last changed, if a catalog says so.
    catalog_time: Option<SystemTime>,
}

impl SourceFile {
    pub fn plain(place: Place) -> Self {
        Self {
            place,
            captures: Vec::new(),
            folder_columns: Vec::new(),
            catalog_time: None,
        }
    }

    /// When the file last changed. A catalog knows better than a server that makes it on demand.
    pub fn modified(&self) -> Result<SystemTime> {
        match self.catalog_time {
            Some(time) => Ok(time),
            None => Ok(self.place.modified()?),
        }
    }

    /// Returns the columns that the path gives, each with its value. A folder's `key=value` gives
    /// way to a column of that name in the file, or to a `{name}`.
    pub fn columns_beside(&self, reader: &Reader) -> Vec<(String, String)> {
        let folder_columns = self.folder_columns.iter().filter(|(key, _)| {
            matches!(reader.position(key), Ok(None))
                && self
                    .captures
                    .iter()
                    .all(|(name, _)| snake_case(name) != snake_case(key))
        });
        self.captures
            .iter()
            .chain(folder_columns)
            .cloned()
            .collect()
    }
}

/// Why a pattern gives no files.
enum Unmatched {
    Invalid(glob::PatternError),
    Unreadable(glob::GlobError),
    Unlisted(Error),
}

/// Fills in a template's environment variables, with each value passed through `variable`.
fn expand_with(rules: &Rules, template: &Template, variable: fn(&str) -> String) -> Result<String> {
    let lookup = |name: &str| std::env::var(name).ok().map(|value| variable(&value));
    Ok(template
        .expand(lookup, str::to_owned)
        .map_err(|problem| rules.error(&problem))?)
}

/// Fills in a template's environment variables.
pub(crate) fn expand(rules: &Rules, template: &Template) -> Result<String> {
    expand_with(rules, template, str::to_owned)
}

/// Fills in a path's environment variables. A relative path starts at the rule file's folder.
pub(crate) fn expand_path(rules: &Rules, template: &Template) -> Result<Place> {
    Ok(Place::new(&expand(rules, template)?, rules.folder()))
}

/// Returns the files that a source's `path` or `catalog` names, in order of path. If a file has exactly that
/// name, it is not read as a pattern, whatever brackets it has.
pub(crate) fn source_files(
    rules: &Rules,
    source: &Source,
    template: &Template,
) -> Result<Vec<SourceFile>> {
    let plain = expand_path(rules, template)?;
    if let Some(choice) = &source.catalog {
        let file = CatalogFile::find(&plain, &choice.dataset, choice.distribution.as_deref())?;
        return Ok(vec![SourceFile {
            catalog_time: file.modified,
            ..SourceFile::plain(file.place)
        }]);
    }
    // Wildcards count only in the template itself, not in a variable's value.
    let is_pattern = expand_with(rules, template, |_| String::from("set"))?.contains(WILDCARDS);
    let pattern = match &plain {
        Place::Path(path) if !path.exists() => {
            let folder = literally(&rules.folder().to_string_lossy());
            without_dots(&Path::new(&folder).join(expand_with(rules, template, literally)?))
        }
        // The web has no listing, and its `?` starts a query.
        Place::Url(url) if is_pattern && !url.starts_with("http") => {
            expand_with(rules, template, literally)?
        }
        _ => return files_at(&plain),
    };
    let (message, help) = match matching_files(&pattern, &plain) {
        Ok(files) if !files.is_empty() => return Ok(files),
        Ok(_) => (
            format!("there is no file {plain}"),
            "check the path, which is relative to the rule file",
        ),
        Err(Unmatched::Invalid(error)) => (
            format!("this pattern is not valid: {}", error.msg),
            "use *, ?, [a-z] or {name}",
        ),
        Err(Unmatched::Unreadable(error)) => (error.to_string(), "check the folder's permissions"),
        Err(Unmatched::Unlisted(error)) => return Err(error),
    };
    Err(rules
        .error(&Problem::new(&template.span, message).help(help))
        .into())
}

/// Returns the file at a place or, for a folder, all the files below it. There is at least one.
pub(crate) fn files_at(place: &Place) -> Result<Vec<SourceFile>> {
    let folder = match place {
        Place::Path(path) if path.is_dir() => without_dots(path),
        Place::Url(url) if url.ends_with('/') && !url.starts_with("http") => {
            url.trim_end_matches('/').to_owned()
        }
        _ => return Ok(vec![SourceFile::plain(place.clone())]),
    };
    let pattern = Path::new(&literally(&folder)).join("**/*");
    match matching_files(&pattern.to_string_lossy(), &place.join("**/*")) {
        Ok(files) if !files.is_empty() => Ok(files),
        Err(Unmatched::Unlisted(error)) => Err(error),
        Err(Unmatched::Unreadable(error)) => Err(Error::input(
            InputKind::Unreachable,
            format!("{error}. Check the folder's permissions."),
        )),
        _ => Err(Error::input(
            InputKind::NotFound,
            format!("{place}: this is a folder, and has no file in it. Check the path."),
        )),
    }
}

/// Drops each `.` among a path's components.
fn without_dots(path: &Path) -> String {
    path.components()
        .filter(|part| part.as_os_str() != ".")
        .collect::<PathBuf>()
        .to_string_lossy()
        .into_owned()
}

/// Returns the files that match a pattern, in order of path. `plain` is the pattern as it was
/// typed, without escapes.
fn matching_files(pattern: &str, plain: &Place) -> Result<Vec<SourceFile>, Unmatched> {
    let (pieces, names) = split_at_names(pattern);
    let whole = pieces.join("?*");
    let pieces = pieces
        .into_iter()
        .map(Pattern::new)
        .collect::<Result<Vec<_>, _>>()
        .map_err(Unmatched::Invalid)?;
    let mut found = match plain {
        Place::Url(url) => at_url(&whole, url)?,
        Place::Path(_) => on_disk(&whole)?,
    };
    // Office keeps a `~$` file beside each file that is open.
    found.retain(|place| !place.name().starts_with("~$"));
    found.sort();

    // The first components of the pattern have no wildcard, and name the folder that is searched.
    let components: Vec<&str> = whole.split(is_separator).collect();
    let fixed_count = components
        .iter()
        .take_while(|component| !has_wildcard(component))
        .count()
        .min(components.len() - 1);
    let reads_bookkeeping = match components[fixed_count..] {
        // `*.csv` asks for each such file of one folder.
        [name] if name.contains('.') => true,
        ref others => others.iter().any(|component| component.starts_with('_')),
    };

    let mut files = Vec::new();
    for place in found {
        let path = place.unmasked().into_owned();
        let matched = path
            .splitn(fixed_count + 1, is_separator)
            .last()
            .unwrap_or_default();
        if !reads_bookkeeping && folder_columns::is_bookkeeping(matched) {
            continue;
        }
        let texts = capture(&path, &pieces).unwrap_or_default();
        let captures = names.iter().map(|&name| name.to_owned()).zip(texts);
        files.push(SourceFile {
            place,
            captures: captures.collect(),
            folder_columns: folder_columns::columns(matched),
            catalog_time: None,
        });
    }
    Ok(files)
}

/// Whether part of a pattern has a `*` or `?`. Brackets alone do not count, since they also escape
/// what is meant literally.
fn has_wildcard(part: &str) -> bool {
    part.replace("[*]", "")
        .replace("[?]", "")
        .contains(['*', '?'])
}

fn on_disk(pattern: &str) -> Result<Vec<Place>, Unmatched> {
    let paths = glob::glob_with(pattern, MATCH_OPTIONS).map_err(Unmatched::Invalid)?;
    let paths = paths
        .collect::<Result<Vec<_>, _>>()
        .map_err(Unmatched::Unreadable)?;
    Ok(paths
        .into_iter()
        .filter(|path| path.is_file())
        .map(Place::Path)
        .collect())
}

/// Lists a bucket or a server from the last folder before the URL's first wildcard, and keeps what matches.
fn at_url(pattern: &str, url: &str) -> Result<Vec<Place>, Unmatched> {
    let pattern = Pattern::new(pattern).map_err(Unmatched::Invalid)?;
    // A password may hold any of the wildcards, so only the path is searched for them.
    let path = url.splitn(4, '/').nth(3).unwrap_or_default();
    let unfixed = path.find(WILDCARDS).map_or("", |start| &path[start..]);
    let fixed = &url[..url.len() - unfixed.len()];
    let is_deep = unfixed.contains('/') || unfixed.contains("**");
    let listed = Place::Url(fixed.to_owned()).beside("").list(is_deep);
    let places = listed
        .map_err(|error| Unmatched::Unlisted(error.into()))?
        .into_iter()
        .map(|file| file.place);
    Ok(places
        .filter(|place| pattern.matches_with(&place.unmasked(), MATCH_OPTIONS))
        .collect())
}

/// Escapes a text, so that as a pattern it matches only itself.
pub(crate) fn literally(text: &str) -> String {
    Pattern::escape(text).replace('{', "[{]")
}

/// Splits a pattern at each `{name}`. Returns the pieces around the names, and the names.
fn split_at_names(pattern: &str) -> (Vec<&str>, Vec<&str>) {
    let mut pieces = Vec::new();
    let mut names = Vec::new();
    let mut start = 0;
    for (open, _) in pattern.match_indices('{') {
        let name = pattern[open + 1..].split_once('}').map(|(name, _)| name);
        if let Some(name) = name.filter(|name| {
            !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_')
        }) {
            pieces.push(&pattern[start..open]);
            names.push(name);
            start = open + name.len() + 2;
        }
    }
    pieces.push(&pattern[start..]);
    (pieces, names)
}

/// Matches a path against the pieces, and returns the texts between them. Each text is as short as
/// it can be, and lies within one component of the path.
fn capture(path: &str, pieces: &[Pattern]) -> Option<Vec<String>> {
    let options = MatchOptions {
        require_literal_leading_dot: false,
        ..MATCH_OPTIONS
    };
    let (first, others) = pieces.split_first()?;
    if others.is_empty() {
        return first.matches_with(path, options).then(Vec::new);
    }
    for (start, _) in path.char_indices().rev() {
        if !first.matches_with(&path[..start], options) {
            continue;
        }
        let letters = path[start..]
            .char_indices()
            .take_while(|&(_, letter)| !is_separator(letter));
        for (offset, letter) in letters {
            let end = start + offset + letter.len_utf8();
            let Some(mut texts) = capture(&path[end..], others) else {
                continue;
            };
            let text = &path[start..end];
            let is_folder_value =
                path[..start].ends_with('=') && path[end..].starts_with(is_separator);
            let text = if is_folder_value {
                folder_columns::value(text)
            } else {
                text.to_owned()
            };
            texts.insert(0, text);
            return Some(texts);
        }
    }
    None
}
