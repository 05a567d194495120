//! Finds a dataset's file in a `data.json` catalog, which open-data portals publish in the DCAT-US
//! standard.

use std::time::{Duration, SystemTime};

use serde_json::Value;

use super::system_time;
use crate::Place;
use crate::error::{Cause, ReadError};

/// What a media type or a format may end in, with the format that is best to read first.
const FORMATS: [&str; 12] = [
    "csv",
    "parquet",
    "tab-separated-values",
    "tsv",
    "spreadsheetml.sheet",
    "xlsx",
    "excel",
    "xls",
    "spreadsheet",
    "zip",
    "json",
    "plain",
];
/// A catalog is a stranger's file, so it may name no path on this machine, and no place that the
/// job's credentials would be used for.
const PUBLIC_SCHEMES: [&str; 4] = ["https://", "http://", "ftps://", "ftp://"];
/// The most titles that an error lists.
const MOST_LISTED: usize = 10;

/// The file of a dataset in a catalog.
#[derive(Debug, Clone)]
pub struct CatalogFile {
    /// Where the file is.
    pub place: Place,
    /// When the dataset last changed, if the catalog says.
    pub modified: Option<SystemTime>,
}

impl CatalogFile {
    /// Finds the dataset with this title or identifier. `distribution` chooses among its files by
    /// title, format or URL. Without it, the one in the best format is taken.
    pub fn find(
        catalog: &Place,
        dataset: &str,
        distribution: Option<&str>,
    ) -> Result<Self, ReadError> {
        let found = read_json(catalog).and_then(|json| {
            let dataset = find_dataset(&json, dataset)?;
            Ok(Self {
                place: Place::Url(find_download(dataset, distribution)?.to_owned()),
                modified: parse_time(text(dataset, "modified")),
            })
        });
        found.map_err(|cause| cause.at_place(catalog))
    }
}

fn read_json(catalog: &Place) -> Result<Value, Cause> {
    let bytes = catalog.open()?.into_bytes()?;
    let text = String::from_utf8_lossy(&bytes);
    serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| not_a_catalog(&error.to_string()))
}

fn not_a_catalog(why: &str) -> Cause {
    Cause::NotInCatalog(format!(
        "this is not a catalog ({why}). Give the URL of the portal's data.json"
    ))
}

fn find_dataset<'a>(catalog: &'a Value, name: &str) -> Result<&'a Value, Cause> {
    // In version 1.0 of the standard, the whole catalog is the list.
    let datasets = catalog.get("dataset").unwrap_or(catalog).as_array();
    let datasets = datasets.ok_or_else(|| not_a_catalog("it lists no datasets"))?;
    let named = datasets
        .iter()
        .filter(|dataset| has_name(dataset, &["title", "identifier"], name));
    match named.collect::<Vec<_>>()[..] {
        [dataset] => Ok(dataset),
        [] => {
            let mut titles: Vec<&str> = datasets.iter().map(|found| text(found, "title")).collect();
            let words = words(name);
            titles.sort_by_cached_key(|title| {
                let title = title.to_lowercase();
                words.iter().filter(|word| !title.contains(*word)).count()
            });
            Err(Cause::NotInCatalog(format!(
                "no dataset has the title {name:?}. The nearest are: {}",
                listed(titles)
            )))
        }
        ref several => Err(Cause::NotInCatalog(format!(
            "several datasets have the title {name:?}. Set `dataset` to the identifier of one: {}",
            listed(several.iter().map(|dataset| text(dataset, "identifier")))
        ))),
    }
}

fn find_download<'a>(dataset: &'a Value, choice: Option<&str>) -> Result<&'a str, Cause> {
    let url_of = |file| text(file, "downloadURL");
    let all = dataset["distribution"].as_array().into_iter().flatten();
    let mut files: Vec<&Value> = all.filter(|file| is_public(url_of(file))).collect();
    if files.is_empty() {
        return Err(Cause::NotInCatalog(String::from(
            "the dataset has no `downloadURL` on the web. Find its file, and give that as `path`",
        )));
    }
    let choices = listed(files.iter().map(|file| match text(file, "title") {
        "" => url_of(file),
        title => title,
    }));
    if let Some(choice) = choice {
        let keys = ["title", "format", "mediaType", "downloadURL"];
        files.retain(|file| has_name(file, &keys, choice));
    }
    let best_format = files.iter().map(|file| format_rank(file)).min();
    files.retain(|file| Some(format_rank(file)) == best_format);
    files.dedup_by_key(|file| url_of(file));
    let problem = match files[..] {
        [file] => return Ok(url_of(file)),
        [] => "no such file",
        _ => "several files that fit equally well",
    };
    Err(Cause::NotInCatalog(format!(
        "the dataset has {problem}. Set `distribution` to one of: {choices}"
    )))
}

fn is_public(url: &str) -> bool {
    PUBLIC_SCHEMES.iter().any(|scheme| url.starts_with(scheme))
}

/// The place of a file's format in [`FORMATS`]. An unknown one comes last.
fn format_rank(file: &Value) -> usize {
    let labels = ["mediaType", "format", "downloadURL"].map(|key| text(file, key).to_lowercase());
    let rank = labels.iter().find_map(|label| {
        let label = label.split([';', '?']).next().unwrap_or_default();
        FORMATS.iter().position(|format| label.ends_with(format))
    });
    rank.unwrap_or(FORMATS.len())
}

/// Reads a timestamp, or a date, which counts to its end. A catalog may instead say how often the
/// dataset changes, as in `R/P1D`.
fn parse_time(text: &str) -> Option<SystemTime> {
    let time = text.parse::<jiff::Timestamp>();
    let time = time.or_else(|_| jiff::tz::Offset::UTC.to_timestamp(text.parse()?));
    let rest_of_day = if text.contains(':') { 0 } else { 24 * 3600 };
    Some(system_time(time.ok()?)? + Duration::from_secs(rest_of_day))
}

/// Whether one of these keys holds the name, whatever its case and spacing.
fn has_name(object: &Value, keys: &[&str], name: &str) -> bool {
    keys.iter()
        .any(|key| words(text(object, key)) == words(name))
}

fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(str::to_lowercase).collect()
}

fn text<'a>(object: &'a Value, key: &str) -> &'a str {
    object[key].as_str().unwrap_or_default().trim()
}

fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let names = names.into_iter().take(MOST_LISTED);
    Vec::from_iter(names.map(|name| format!("{name:?}"))).join(", ")
}
