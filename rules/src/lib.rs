//! Turns a rule file into checked settings. Whatever is wrong with it is an error that points at its line.

mod condition;
mod condition_parser;
mod entities;
mod error;
mod examples;
mod fields;
mod golden;
mod job;
mod level;
mod model;
mod sources;
mod toml_walk;

use std::path::{Path, PathBuf};

use idemlink_records::FieldIx;

pub use condition::{Bar, Condition, EditKind, Measure, Test, Value};
pub use entities::{Entity, OnePer, PriorLinks, Rule};
pub use error::{Problem, RuleError, Span, nearest, suggestion};
pub use examples::Example;
pub use fields::{Crowding, Field};
pub use golden::{GoldenColumn, Strategy};
pub use job::{Guards, Job, Template};
pub use level::Level;
pub use model::{ModelSettings, Pin};
pub use sources::{Mode, Named, Origin, Part, Source};
use toml_walk::Node;

/// A rule file that has been checked.
#[derive(Debug, Clone)]
pub struct Rules {
    pub job: Job,
    /// Most trusted first.
    pub sources: Vec<Source>,
    pub fields: Vec<Field>,
    /// In the file's order, but with every parent before its children.
    pub entities: Vec<Entity>,
    pub examples: Vec<Example>,
    path: PathBuf,
    shown: String,
}

impl Rules {
    /// Checks the text of the rule file at `path`. No file is read.
    /// Errors quote `shown`, which is the text with any secrets hidden, byte for byte.
    pub fn parse(text: &str, shown: &str, path: &Path) -> Result<Self, RuleError> {
        Self::from_text(text, shown, path).map_err(|problem| RuleError::new(&problem, shown, path))
    }

    fn from_text(text: &str, shown: &str, path: &Path) -> Result<Self, Problem> {
        let document = toml_walk::parse(text)?;
        let top = Node::root(&document, text).table(&["job", "sources", "fields", "entities", "examples"])?;
        let fields = fields::parse(top.require("fields", "[fields]\nlast_name = \"surname\"")?)?;
        let sources = top.get("sources").map(|node| sources::parse(node, &fields)).transpose()?.unwrap_or_default();
        let example = "[entities.person.match]\nsame_name = \"same(last_name)\"";
        let entities = entities::parse(top.require("entities", example)?, &fields)?;
        let examples = top.get("examples").map(|node| examples::parse(node, &fields, &entities)).transpose()?;
        Ok(Self {
            job: job::parse(top.get("job"))?,
            sources,
            fields,
            entities,
            examples: examples.unwrap_or_default(),
            path: path.to_owned(),
            shown: shown.to_owned(),
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The folder that the file's paths are relative to.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// An error at a place in the rule file, for what only shows once there is data.
    pub fn error(&self, problem: &Problem) -> RuleError {
        RuleError::new(problem, &self.shown, &self.path)
    }

    pub fn field_names(&self) -> Vec<String> {
        self.fields.iter().map(|field| field.name.clone()).collect()
    }

    pub fn field(&self, name: &str) -> Option<FieldIx> {
        self.fields.iter().position(|field| field.name == name).map(FieldIx::new)
    }

    pub fn source(&self, name: &str) -> Option<&Source> {
        self.sources.iter().find(|source| source.name == name)
    }

    pub fn entity(&self, name: &str) -> Option<&Entity> {
        self.entities.iter().find(|entity| entity.name == name)
    }

    /// The lower, the more trusted. A source that the file does not list comes last.
    pub fn distrust(&self, source: &str) -> usize {
        self.sources.iter().position(|listed| listed.name == source).unwrap_or(self.sources.len())
    }
}
