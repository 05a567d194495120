//! A source's `catalog`, `dataset` and `distribution`, which stand in place of its `path`.

use crate::Problem;
use crate::toml_walk::{Keys, Node};

/// Which file of a `data.json` catalog a source reads.
#[derive(Debug, Clone)]
pub struct CatalogChoice {
    /// The dataset's title or identifier.
    pub dataset: String,
    /// The title, format or URL of one of its files.
    pub distribution: Option<String>,
}

/// Reads the choice among a source's keys, if it has a `catalog`.
pub(crate) fn parse(keys: &Keys) -> Result<Option<CatalogChoice>, Problem> {
    let Some(catalog) = keys.get("catalog") else {
        return match keys.get("dataset").or(keys.get("distribution")) {
            None => Ok(None),
            Some(stray) => Err(stray
                .key_problem(format!("`{}` needs a `catalog`", stray.key))
                .help("as in: catalog = \"https://data.example.org/data.json\"")),
        };
    };
    if keys.get("path").or(keys.get("url")).is_some() {
        return Err(catalog.key_problem("`catalog` stands in place of a `path` or a `url`"));
    }
    Ok(Some(CatalogChoice {
        dataset: keys
            .require("dataset", "dataset = \"Food Inspections\"")?
            .name()?
            .name,
        distribution: keys
            .read("distribution", Node::name)?
            .map(|named| named.name),
    }))
}
