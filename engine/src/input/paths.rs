//! From a path in the rule file to files: variables, wildcards, and `{name}`, which makes a column.

use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};
use idemlink_rules::{Problem, Rules, Template};
use idemlink_tables::Place;

use crate::Result;

const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];
const OPTIONS: MatchOptions =
    MatchOptions { case_sensitive: true, require_literal_separator: true, require_literal_leading_dot: true };

#[derive(Debug, Clone)]
pub(crate) struct SourceFile {
    pub place: Place,
    /// Each `{name}` of the pattern, with the text that it stood for.
    pub captures: Vec<(String, String)>,
}

fn expand_with(rules: &Rules, template: &Template, variable: fn(&str) -> String) -> Result<String> {
    let lookup = |name: &str| std::env::var(name).ok().map(|value| variable(&value));
    Ok(template.expand(lookup, str::to_owned).map_err(|problem| rules.error(&problem))?)
}

pub(crate) fn expand(rules: &Rules, template: &Template) -> Result<String> {
    expand_with(rules, template, str::to_owned)
}

pub(crate) fn expand_path(rules: &Rules, template: &Template) -> Result<Place> {
    Ok(Place::new(&expand(rules, template)?, rules.folder()))
}

/// In order of path. A file that is named just as the template is needs no pattern, whatever its brackets.
pub(crate) fn source_files(rules: &Rules, template: &Template) -> Result<Vec<SourceFile>> {
    let plain = expand_path(rules, template)?;
    let has_wildcard = expand_with(rules, template, |_| String::from("set"))?.contains(WILDCARDS);
    let pattern = match &plain {
        Place::Path(path) if !path.exists() => {
            let pattern =
                Path::new(&literally(&rules.folder().to_string_lossy())).join(expand_with(rules, template, literally)?);
            pattern
                .components()
                .filter(|part| part.as_os_str() != ".")
                .collect::<PathBuf>()
                .to_string_lossy()
                .into_owned()
        }
        // The web has no listing, and its `?` starts a query.
        Place::Url(url) if has_wildcard && !url.starts_with("http") => expand_with(rules, template, literally)?,
        _ => return Ok(vec![SourceFile { place: plain, captures: Vec::new() }]),
    };
    let fail = |message: String, help: &str| rules.error(&Problem::new(&template.span, message).help(help));
    let invalid = |error: glob::PatternError| {
        fail(format!("this pattern is not valid: {}", error.msg), "use *, ?, [a-z] or {name}")
    };
    let (pieces, names) = split_at_names(&pattern);
    let whole = pieces.join("?*");
    let pieces = pieces.into_iter().map(Pattern::new).collect::<Result<Vec<_>, _>>().map_err(invalid)?;
    let mut found = Vec::new();
    if let Place::Url(url) = &plain {
        let (fixed, whole) = (url.split(WILDCARDS).next().unwrap_or_default(), Pattern::new(&whole).map_err(invalid)?);
        let is_deep = url[fixed.len()..].contains('/') || url.contains("**");
        found.extend(Place::Url(fixed.to_owned()).beside("").list(is_deep)?.into_iter().map(|file| file.place));
        found.retain(|place| whole.matches_with(&place.unmasked(), OPTIONS));
    } else {
        for path in glob::glob_with(&whole, OPTIONS).map_err(invalid)? {
            let path = path.map_err(|error| fail(error.to_string(), "check the folder's permissions"))?;
            found.extend(path.is_file().then_some(Place::Path(path)));
        }
    }
    // Office keeps a `~$` file beside each file that is open.
    found.retain(|place| !place.name().starts_with("~$"));
    if found.is_empty() {
        return Err(
            fail(format!("there is no file {plain}"), "check the path, which is relative to the rule file").into()
        );
    }
    found.sort();
    let file = |place: Place| {
        let texts = capture(&place.unmasked(), &pieces).unwrap_or_default();
        SourceFile { captures: names.iter().map(|&name| name.to_owned()).zip(texts).collect(), place }
    };
    Ok(found.into_iter().map(file).collect())
}

pub(crate) fn literally(text: &str) -> String {
    Pattern::escape(text).replace('{', "[{]")
}

/// The patterns around each `{name}`, and the names.
fn split_at_names(pattern: &str) -> (Vec<&str>, Vec<&str>) {
    let (mut pieces, mut names, mut start) = (Vec::new(), Vec::new(), 0);
    for (open, _) in pattern.match_indices('{') {
        let name = pattern[open + 1..].split_once('}').map(|(name, _)| name);
        if let Some(name) =
            name.filter(|name| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_'))
        {
            pieces.push(&pattern[start..open]);
            names.push(name);
            start = open + name.len() + 2;
        }
    }
    pieces.push(&pattern[start..]);
    (pieces, names)
}

/// The texts between the pieces, each as short as it can be.
fn capture(path: &str, pieces: &[Pattern]) -> Option<Vec<String>> {
    let options = MatchOptions { require_literal_leading_dot: false, ..OPTIONS };
    let (first, others) = pieces.split_first()?;
    if others.is_empty() {
        return first.matches_with(path, options).then(Vec::new);
    }
    let mut starts = path.char_indices().rev().map(|(at, _)| at).filter(|&at| first.matches_with(&path[..at], options));
    starts.find_map(|start| {
        let letters = path[start..].char_indices().take_while(|&(_, c)| !std::path::is_separator(c));
        letters.map(|(at, c)| start + at + c.len_utf8()).find_map(|end| {
            let mut texts = capture(&path[end..], others)?;
            texts.insert(0, path[start..end].to_owned());
            Some(texts)
        })
    })
}
