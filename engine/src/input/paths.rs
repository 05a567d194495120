//! From a path in the rule file to files: variables, wildcards, and `{name}`, which makes a column.

use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};
use idemlink_rules::{Problem, Rules, Template};

use crate::Result;

const OPTIONS: MatchOptions =
    MatchOptions { case_sensitive: true, require_literal_separator: true, require_literal_leading_dot: true };

#[derive(Debug, Clone)]
pub(crate) struct SourceFile {
    pub path: PathBuf,
    /// Each `{name}` of the pattern, with the text that it stood for.
    pub captures: Vec<(String, String)>,
}

fn expand(rules: &Rules, template: &Template, variable: fn(&str) -> String) -> Result<String> {
    let lookup = |name: &str| std::env::var(name).ok().map(|value| variable(&value));
    Ok(template.expand(lookup, str::to_owned).map_err(|problem| rules.error(&problem))?)
}

pub(crate) fn expand_path(rules: &Rules, template: &Template) -> Result<PathBuf> {
    Ok(rules.folder().join(expand(rules, template, str::to_owned)?))
}

/// In order of path. A file that is named just as the template is needs no pattern, whatever its brackets.
pub(crate) fn source_files(rules: &Rules, template: &Template) -> Result<Vec<SourceFile>> {
    let plain = expand_path(rules, template)?;
    if plain.exists() {
        return Ok(vec![SourceFile { path: plain, captures: Vec::new() }]);
    }
    let fail = |message: String, help: &str| rules.error(&Problem::new(&template.span, message).help(help));
    let pattern = Path::new(&literally(&rules.folder().to_string_lossy())).join(expand(rules, template, literally)?);
    let pattern: PathBuf = pattern.components().filter(|part| part.as_os_str() != ".").collect();
    let pattern = pattern.to_string_lossy();
    let (pieces, names) = split_at_names(&pattern);
    let invalid = |error: glob::PatternError| {
        fail(format!("this pattern is not valid: {}", error.msg), "use *, ?, [a-z] or {name}")
    };
    let found = glob::glob_with(&pieces.join("?*"), OPTIONS).map_err(invalid)?;
    let pieces = pieces.into_iter().map(Pattern::new).collect::<Result<Vec<_>, _>>().map_err(invalid)?;
    let mut files = Vec::new();
    for path in found {
        let path = path.map_err(|error| fail(error.to_string(), "check the folder's permissions"))?;
        // Office keeps a `~$` file beside each file that is open.
        if path.is_file() && !path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("~$")) {
            let texts = capture(&path.to_string_lossy(), &pieces).unwrap_or_default();
            files.push(SourceFile { captures: names.iter().map(|&name| name.to_owned()).zip(texts).collect(), path });
        }
    }
    if files.is_empty() {
        let help = "check the path, which is relative to the rule file";
        return Err(fail(format!("there is no file {}", plain.display()), help).into());
    }
    files.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(files)
}

fn literally(text: &str) -> String {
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
