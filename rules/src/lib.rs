//! Turns a rule file into checked settings. Whatever is wrong with it is an error that points at
//! its line.
//!
//! [`Rules::parse`] takes the TOML text and gives [`Rules`], which every later stage reads. It has
//! the [`Job`]'s settings, each [`Source`] of records, and each [`Field`] that the sources' columns
//! are mapped to. An [`Entity`] then says what makes two records one thing, and how the golden
//! record is chosen. An [`Export`] is a table made from the golden records or the records, and an
//! [`Example`] tests an entity's rules. Names are resolved while parsing, so these refer to each other by position.
//!
//! The file has two small languages inside its strings. A [`Condition`] is about a pair of records,
//! as in `same(soundex(last_name)) and not differ(zip)`. A [`Filter`] is about one record or one
//! cluster, as in `state = 'NY'`. Both join their tests with `and`, `or`, `not` and `at_least`, and
//! both read a [`Value`], which is a field or a key of one. This crate only builds their trees:
//! others evaluate them.
//!
//! A mistake is a [`Problem`]: a message, a [`Span`] of the file, and perhaps some help. It becomes
//! a [`RuleError`], which quotes the line. This crate reads no files, so some mistakes show only
//! later, such as a column that a source lacks. For those, a [`Named`] or a [`Template`] keeps its
//! span, and [`Rules::error`] gives the same kind of report.

mod catalog;
mod condition;
mod condition_parser;
mod conversion;
mod crowding;
mod entities;
mod entity_parser;
mod error;
mod examples;
mod exports;
mod fields;
mod filter;
mod filter_parser;
mod golden;
mod grammar;
mod job;
mod layout;
mod level;
mod model;
mod output_names;
mod ranking;
mod registers;
mod renames;
mod roles;
mod scanner;
mod shapes;
mod source_parser;
mod sources;
mod targets;
mod toml_walk;
mod totals;
mod value_parser;
mod value_source;
mod value_source_parser;
mod word_edits;

use std::path::{Path, PathBuf};

use idemlink_records::FieldIx;

pub use catalog::CatalogChoice;
pub use condition::{Base, Condition, EditKind, Measure, Test, Threshold, Value};
pub use crowding::Crowding;
pub use entities::{Entity, OnePer, PriorLinks, Rule};
pub use error::{Problem, RuleError, Span, nearest, suggestion};
pub use examples::Example;
pub use exports::Export;
pub use fields::Field;
pub use filter::{Comparison, Count, Filter, Operand, Where, WherePart};
pub use golden::{GoldenColumn, Strategy};
pub use job::{Guards, Job, Template, job_settings_of, webhook_of};
pub use layout::{Layout, LayoutColumn, Positions};
pub use level::Level;
pub use model::{ModelSettings, Pin};
pub use output_names::MOST_COLUMNS;
pub use ranking::{RankBy, Ranked};
pub use roles::{FieldRole, Kind};
pub use shapes::{COUNT_COLUMN, CountBy, Pivot, PivotValues, Shape};
pub use sources::{FileQuery, Header, Mode, Named, Origin, Source};
pub use targets::{CkanTarget, Target, Targets, UrlTarget};
use toml_walk::Node;
pub use totals::Total;
pub use value_source::{Cutter, ValueSource};

/// The JSON Schema of a rule file, for editors.
pub const SCHEMA: &str = include_str!("../schema.json");

/// A rule file that has been checked.
#[derive(Debug, Clone)]
pub struct Rules {
    /// The settings under `[job]`.
    pub job: Job,
    /// The sources of records, most trusted first.
    pub sources: Vec<Source>,
    /// The sources whose rows carry IDs, and are no records.
    pub attached: Vec<Source>,
    /// The fields in the file's order, by [`FieldIx`].
    pub fields: Vec<Field>,
    /// The entities in the file's order, except that every parent is before its children. A
    /// [conversion](Self::is_conversion) has none.
    pub entities: Vec<Entity>,
    /// The exports, in the file's order.
    pub exports: Vec<Export>,
    /// The pairs that the rules must link, or must not.
    pub examples: Vec<Example>,
    path: PathBuf,
    /// The text that errors quote, in which secrets are hidden.
    shown: String,
}

impl Rules {
    /// Checks the text of the rule file at `path`. No file is read.
    ///
    /// Errors quote `shown`, which is the text with any secrets hidden. It must have the same
    /// length, byte for byte, so that the spans fit.
    pub fn parse(text: &str, shown: &str, path: &Path) -> Result<Self, RuleError> {
        Self::from_text(text, shown, path).map_err(|problem| RuleError::new(&problem, shown, path))
    }

    fn from_text(text: &str, shown: &str, path: &Path) -> Result<Self, Problem> {
        let document = toml_walk::parse(text)?;
        let top = Node::root(&document, text).table(&[
            "job", "sources", "fields", "entities", "exports", "examples",
        ])?;
        let fields = fields::parse(top.require("fields", "[fields]\nlast_name = \"surname\"")?)?;

        let all_sources = top.read("sources", |node| source_parser::parse(node, &fields))?;
        let (attached, sources): (Vec<Source>, Vec<Source>) = all_sources
            .unwrap_or_default()
            .into_iter()
            .partition(|source| !source.attach.is_empty());
        let all_sources = sources.iter().chain(&attached);
        let source_names: Vec<&str> = all_sources
            .clone()
            .map(|source| source.name.as_str())
            .collect();

        let mut entities = match top.get("entities") {
            Some(node) => entity_parser::parse(node, &fields, &source_names, &attached)?,
            None => Vec::new(),
        };
        if entities.is_empty() {
            output_names::check([].into_iter(), &entities, &fields)?;
            if let Some(stray) = top.get("examples") {
                return Err(conversion::needs_entity(stray));
            }
        }
        registers::assign(&sources, &mut entities)?;
        check_attached_entities(&attached, &entities)?;
        renames::check(all_sources, &fields, &entities)?;

        let context = exports::ExportContext {
            fields: &fields,
            entities: &entities,
            attached: &attached,
            sources: &source_names,
        };
        let exports = top.read("exports", |node| exports::parse(node, &context))?;
        let mut exports = exports.unwrap_or_default();
        if entities.is_empty() && exports.is_empty() {
            exports.push(Export::of_all_records(&fields));
        }
        let examples = top.read("examples", |node| examples::parse(node, &fields, &entities))?;
        let rules = Self {
            job: job::parse(top.get("job"))?,
            sources,
            attached,
            fields,
            entities,
            exports,
            examples: examples.unwrap_or_default(),
            path: path.to_owned(),
            shown: shown.to_owned(),
        };
        for named in [top.get("entities"), top.get("exports")]
            .into_iter()
            .flatten()
        {
            output_names::check_optional_tables(named, &rules)?;
        }
        if rules.is_conversion() {
            conversion::check(&top, &rules)?;
        }
        Ok(rules)
    }

    /// Returns whether the file has no entity. Its job then links nothing and stores nothing, and
    /// only writes its exports.
    pub fn is_conversion(&self) -> bool {
        self.entities.is_empty()
    }

    /// Returns the file's text with a stand-in for each path and URL, as those may hold secrets.
    /// Every position stays as it was.
    pub fn without_places(&self, text: &str) -> String {
        let of_sources = self
            .all_sources()
            .filter_map(|source| match &source.origin {
                Origin::Files(place)
                | Origin::Query {
                    url: Some(place), ..
                } => Some(place),
                Origin::Program | Origin::Query { url: None, .. } => None,
            });
        let of_layouts = self
            .all_sources()
            .filter_map(|source| match &source.layout {
                Some(Layout::File(place)) => Some(place),
                Some(Layout::Columns(_)) | None => None,
            });
        let of_sources = of_sources.chain(of_layouts);
        let of_fields = self.fields.iter().flat_map(Field::files);
        let of_job = [&self.job.store, &self.job.output, &self.job.notify]
            .into_iter()
            .flatten();
        let targets = self.exports.iter().flat_map(|export| export.targets.iter());
        let of_job = of_job.chain(targets.flat_map(Target::secrets));
        let mut text = text.to_owned();
        for Template { span, .. } in of_sources.chain(of_fields).chain(of_job) {
            text.replace_range(span.clone(), &format!("'{}'", "*".repeat(span.len() - 2)));
        }
        text
    }

    /// Returns the path of the rule file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Returns the folder that the file's paths are relative to.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// Makes an error that quotes the rule file, for a problem that shows only once there is data.
    pub fn error(&self, problem: &Problem) -> RuleError {
        RuleError::new(problem, &self.shown, &self.path)
    }

    /// Returns the names of the fields, in their order.
    pub fn field_names(&self) -> Vec<String> {
        self.fields.iter().map(|field| field.name.clone()).collect()
    }

    /// Returns the position of the field with this name.
    pub fn field(&self, name: &str) -> Option<FieldIx> {
        self.fields
            .iter()
            .position(|field| field.name == name)
            .map(FieldIx::new)
    }

    /// Returns the source with this name, attached or not.
    pub fn source(&self, name: &str) -> Option<&Source> {
        self.all_sources().find(|source| source.name == name)
    }

    /// Iterates over the sources of records, and then the attached ones.
    pub fn all_sources(&self) -> impl Iterator<Item = &Source> {
        self.sources.iter().chain(&self.attached)
    }

    /// Returns whether any source takes updates between runs.
    pub fn takes_updates(&self) -> bool {
        self.all_sources().any(|source| source.mode == Mode::Upsert)
    }

    /// Iterates over the sources that are registers, most trusted first. Which entities each is a
    /// register of is in [`Entity::registers`].
    pub fn registers(&self) -> impl Iterator<Item = &Source> {
        self.sources.iter().filter(|source| source.is_reference)
    }

    /// Iterates over the output tables that only some jobs have, as far as this one has them.
    pub fn optional_tables(&self) -> impl Iterator<Item = &'static str> {
        let links = self.job.links.then_some("links");
        let matches = self.registers().next().map(|_| "matches");
        let sets_aside = self.sources.iter().any(|source| source.sets_bad_rows_aside);
        let bad_rows = sets_aside.then_some("bad_rows");
        links.into_iter().chain(matches).chain(bad_rows)
    }

    /// Iterates over every `where`: those of the sources, the entities and the exports.
    pub fn filters(&self) -> impl Iterator<Item = &Where> {
        let of_sources = self.all_sources().map(|source| &source.filter);
        let others = self
            .entities
            .iter()
            .map(|entity| &entity.filter)
            .chain(self.exports.iter().map(|export| &export.filter));
        of_sources.chain(others).flatten()
    }

    /// Returns the entity with this name.
    pub fn entity(&self, name: &str) -> Option<&Entity> {
        self.entities.iter().find(|entity| entity.name == name)
    }

    /// Returns a source's rank in the order of trust, where 0 is the most trusted. A source that
    /// the file does not list comes last.
    pub fn distrust(&self, source: &str) -> usize {
        self.sources
            .iter()
            .position(|listed| listed.name == source)
            .unwrap_or(self.sources.len())
    }
}

/// Fails if an attached source carries the IDs of an entity that the file does not have.
fn check_attached_entities(attached: &[Source], entities: &[Entity]) -> Result<(), Problem> {
    let names = entities.iter().map(|entity| entity.name.as_str());
    for (entity, _) in attached.iter().flat_map(|source| &source.attach) {
        if names.clone().all(|name| name != entity.name) {
            return Err(Problem::unknown(
                &entity.span,
                "entity",
                &entity.name,
                names,
            ));
        }
    }
    Ok(())
}
