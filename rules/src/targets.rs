//! An export's `to` and `test_to`: where it is delivered.

use crate::toml_walk::{Keys, Node};
use crate::{Problem, Template};

/// Where an export is delivered, by a run for production and by any other.
#[derive(Debug, Clone, Default)]
pub struct Targets {
    /// The target of `to`.
    pub production: Option<Target>,
    /// The target of `test_to`.
    pub trial: Option<Target>,
}

/// One place to deliver to.
#[derive(Debug, Clone)]
pub enum Target {
    /// A database, a bucket or an SFTP folder. Only the expanded URL tells which.
    Url(UrlTarget),
    /// A resource on a CKAN portal.
    Ckan(CkanTarget),
}

/// A URL, with the settings that only a database can have.
#[derive(Debug, Clone)]
pub struct UrlTarget {
    /// The database, the folder or the file.
    pub url: Template,
    /// The table's name, if that is not the export's.
    pub table: Option<String>,
    /// The headings by which the table's rows are updated. If there is none, they are replaced.
    pub key: Vec<String>,
    /// Whether an update also deletes the rows that the export lacks.
    pub deletes_missing: bool,
}

/// A resource on a CKAN portal.
#[derive(Debug, Clone)]
pub struct CkanTarget {
    /// The portal's address.
    pub portal: Template,
    /// The API token.
    pub token: Template,
    /// The dataset's name or ID.
    pub dataset: String,
    /// The owner of the dataset, if that must be made.
    pub organization: Option<String>,
    /// The resource's name or ID, if that is not the export's name.
    pub resource: Option<String>,
    /// Whether it takes rows in the datastore, and not a file.
    pub is_datastore: bool,
}

impl Targets {
    /// Reads the targets among an export's keys. `headings` are those of its columns.
    pub(crate) fn parse(keys: &Keys, headings: &[&str]) -> Result<Self, Problem> {
        if let Some(target) = keys.get("to").or(keys.get("test_to"))
            && keys.get("columns").is_none()
        {
            return Err(target
                .key_problem("an export that is delivered must list its `columns`")
                .help("list them, so that a field which is added later is not sent unnoticed"));
        }
        Ok(Self {
            production: keys.read("to", |node| target(node, headings))?,
            trial: keys.read("test_to", |node| target(node, headings))?,
        })
    }

    /// Iterates over the targets that there are.
    pub fn iter(&self) -> impl Iterator<Item = &Target> {
        self.production.iter().chain(&self.trial)
    }
}

impl Target {
    /// The target's URL.
    pub fn url(&self) -> &Template {
        match self {
            Self::Url(target) => &target.url,
            Self::Ckan(target) => &target.portal,
        }
    }

    /// Iterates over the settings that may hold a secret.
    pub(crate) fn secrets(&self) -> impl Iterator<Item = &Template> {
        let token = match self {
            Self::Url(_) => None,
            Self::Ckan(target) => Some(&target.token),
        };
        [self.url()].into_iter().chain(token)
    }
}

fn target(node: &Node, headings: &[&str]) -> Result<Target, Problem> {
    if node.entry("ckan").is_some() {
        return ckan_target(node).map(Target::Ckan);
    }
    if node.is_table() {
        return url_target(node, headings).map(Target::Url);
    }
    Ok(Target::Url(UrlTarget {
        url: Template::parse(node)?,
        table: None,
        key: Vec::new(),
        deletes_missing: false,
    }))
}

fn url_target(node: &Node, headings: &[&str]) -> Result<UrlTarget, Problem> {
    // `ckan` cannot be there, and is listed for a user who meant a portal.
    let keys = node.table(&["url", "table", "key", "delete_missing", "ckan"])?;
    let key = keys.list("key", |item| match text(item)? {
        name if headings.contains(&name.as_str()) => Ok(name),
        name => Err(Problem::unknown(
            &item.span,
            "heading",
            &name,
            headings.iter().copied(),
        )),
    })?;
    if let Some(stray) = keys.get("delete_missing")
        && key.is_empty()
    {
        return Err(stray
            .key_problem("`delete_missing` needs a `key`")
            .help("without one, all of the table's rows are replaced"));
    }
    Ok(UrlTarget {
        url: Template::parse(keys.require("url", "url = \"postgres://etl@db.example.org/crm\"")?)?,
        table: keys.read("table", text)?,
        key,
        deletes_missing: keys.read("delete_missing", Node::flag)?.unwrap_or(false),
    })
}

fn ckan_target(node: &Node) -> Result<CkanTarget, Problem> {
    let keys = node.table(&[
        "ckan",
        "token",
        "dataset",
        "organization",
        "resource",
        "datastore",
    ])?;
    Ok(CkanTarget {
        portal: Template::parse(keys.require("ckan", "ckan = \"https://data.example.org\"")?)?,
        token: Template::parse(keys.require("token", "token = \"${CKAN_TOKEN}\"")?)?,
        dataset: text(keys.require("dataset", "dataset = \"households\"")?)?,
        organization: keys.read("organization", text)?,
        resource: keys.read("resource", text)?,
        is_datastore: keys.read("datastore", Node::flag)?.unwrap_or(false),
    })
}

fn text(node: &Node) -> Result<String, Problem> {
    Ok(node.name()?.name)
}
