//! `[job]`: where results go, and what makes a run look like an accident.

use toml::de::{DeTable, DeValue};

use crate::toml_walk::{Keys, Node};
use crate::{Problem, Span};

/// The settings under `[job]`. Where one is `None`, the caller supplies the default.
#[derive(Debug, Clone, Default)]
pub struct Job {
    /// The path or URL of the store.
    pub store: Option<Template>,
    /// The folder of the output files.
    pub output: Option<Template>,
    /// Set by `output = false`: a run writes only the store.
    pub skips_output: bool,
    /// The extension of the output files.
    pub format: Option<&'static str>,
    /// Whether a run also gives the table `links`.
    pub links: bool,
    /// Whether new files get the system's usual permissions. If not, only their owner can read
    /// them.
    pub shared_files: bool,
    /// The URL that is told of a run that fails.
    pub notify: Option<Template>,
    /// When a run is refused.
    pub guards: Guards,
}

/// The figures past which a run is refused.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Guards {
    /// A source with fewer records may change freely.
    pub min_source_records: usize,
    /// The share of a source's records that may leave or be edited.
    pub max_source_change: f64,
    /// The share of its values in a source that a field may lose.
    pub max_field_loss: f64,
    /// A field may always lose fewer values than this.
    pub min_field_loss: usize,
    /// The share of records whose ID may change.
    pub max_id_change: f64,
    /// This many records may always change ID.
    pub free_id_changes: usize,
    /// The most records that a cluster may have if they mostly disagree.
    pub max_mixed_cluster: usize,
    /// The most pairs that one rule may compare.
    pub max_pairs: u64,
    /// The most links that one rule may hold in memory, to weigh them against each other.
    pub max_weighed_links: u64,
}

impl Default for Guards {
    fn default() -> Self {
        Self {
            min_source_records: 20,
            max_source_change: 0.3,
            max_field_loss: 0.5,
            min_field_loss: 10,
            max_id_change: 0.05,
            free_id_changes: 100,
            max_mixed_cluster: 50,
            max_pairs: 1_000_000_000,
            max_weighed_links: 20_000_000,
        }
    }
}

/// A path or URL in which `${NAME}` stands for an environment variable.
#[derive(Clone)]
pub struct Template {
    text: String,
    /// Where it stands in the rule file, with its quotes.
    pub span: Span,
}

/// Leaves out the text, which may hold a password.
impl std::fmt::Debug for Template {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Template")
            .field("span", &self.span)
            .finish_non_exhaustive()
    }
}

impl Template {
    pub(crate) fn parse(node: &Node) -> Result<Self, Problem> {
        let template = Self {
            text: node.name()?.name,
            span: node.span.clone(),
        };
        // The environment is not read yet. This only finds a `${` that is never closed.
        template.expand(|_| Some(String::from("set")), str::to_owned)?;
        Ok(template)
    }

    /// Fills in each variable from `lookup`, and passes the text around them through `literal`.
    pub fn expand(
        &self,
        lookup: impl Fn(&str) -> Option<String>,
        mut literal: impl FnMut(&str) -> String,
    ) -> Result<String, Problem> {
        let mut pieces = self.text.split("${");
        let mut expanded = literal(pieces.next().unwrap_or_default());
        for piece in pieces {
            let Some((name, rest)) = piece.split_once('}') else {
                return Err(Problem::new(&self.span, "`${` has no closing `}`"));
            };
            // An empty variable would quietly turn `${DATA}/a.csv` into `/a.csv`.
            let value = lookup(name)
                .filter(|value| !value.is_empty())
                .ok_or_else(|| {
                    Problem::new(
                        &self.span,
                        format!("the environment variable `{name}` is not set"),
                    )
                    .help(format!("set it first, as in: export {name}=…"))
                })?;
            expanded.push_str(&value);
            expanded.push_str(&literal(rest));
        }
        Ok(expanded)
    }
}

pub(crate) fn parse(node: Option<&Node>) -> Result<Job, Problem> {
    let Some(node) = node else {
        return Ok(Job::default());
    };
    let keys = node.table(&[
        "store",
        "output",
        "format",
        "links",
        "shared_files",
        "notify",
        "guards",
    ])?;
    let output = keys.read("output", output_folder)?;
    Ok(Job {
        store: keys.read("store", Template::parse)?,
        skips_output: matches!(output, Some(None)),
        output: output.flatten(),
        format: keys.read("format", format)?,
        notify: keys.read("notify", Template::parse)?,
        links: keys.read("links", Node::flag)?.unwrap_or(false),
        shared_files: keys.read("shared_files", Node::flag)?.unwrap_or(false),
        guards: keys.read("guards", guards)?.unwrap_or_default(),
    })
}

/// Reads the path of the output folder, or `false` for none.
fn output_folder(node: &Node) -> Result<Option<Template>, Problem> {
    if !node.is_bool() {
        return Template::parse(node).map(Some);
    }
    if node.flag()? {
        let problem = node.problem("`output` is a folder, or `false` for none");
        return Err(problem.help("remove it, and a run writes the folder `out`"));
    }
    Ok(None)
}

/// Reads the name of an output format, which is also the extension of its files.
pub(crate) fn format(node: &Node) -> Result<&'static str, Problem> {
    node.choice(
        "format",
        &["csv", "parquet", "xlsx", "jsonl"].map(|name| (name, name)),
    )
}

/// Returns a rule file's `notify`, whatever else is wrong with the file, so that the failure can be
/// reported there. Lines that are not valid TOML are passed over.
pub fn webhook_of(text: &str) -> Option<Template> {
    let (table, _errors) = DeTable::parse_recoverable(text);
    let document = toml::Spanned::new(0..0, DeValue::Table(table.into_inner()));
    let job = Node::root(&document, text).entry("job")?;
    Template::parse(&job.entry("notify")?).ok()
}

/// Returns a rule file's `[job]`, whatever is wrong with its other tables. There is none if an error
/// may hide where its store or its output folder is.
pub fn job_settings_of(text: &str) -> Option<Job> {
    let (table, errors) = DeTable::parse_recoverable(text);
    let document = toml::Spanned::new(0..0, DeValue::Table(table.into_inner()));
    let job = Node::root(&document, text).entry("job");
    let may_be_lost = |key: &str| {
        let is_read = job.as_ref().is_some_and(|job| job.entry(key).is_some());
        !errors.is_empty() && !is_read && text.contains(key)
    };
    if may_be_lost("store") || may_be_lost("output") {
        return None;
    }
    parse(job.as_ref()).ok()
}

fn guards(node: &Node) -> Result<Guards, Problem> {
    let keys = node.table(&[
        "min_source_records",
        "max_source_change",
        "max_field_loss",
        "min_field_loss",
        "max_id_change",
        "free_id_changes",
        "max_mixed_cluster",
        "max_pairs",
        "max_weighed_links",
    ])?;

    let default = Guards::default();
    Ok(Guards {
        min_source_records: size_or(&keys, "min_source_records", default.min_source_records)?,
        max_source_change: share_or(&keys, "max_source_change", default.max_source_change)?,
        max_field_loss: share_or(&keys, "max_field_loss", default.max_field_loss)?,
        min_field_loss: size_or(&keys, "min_field_loss", default.min_field_loss)?,
        max_id_change: share_or(&keys, "max_id_change", default.max_id_change)?,
        free_id_changes: size_or(&keys, "free_id_changes", default.free_id_changes)?,
        max_mixed_cluster: size_or(&keys, "max_mixed_cluster", default.max_mixed_cluster)?,
        max_pairs: count_or(&keys, "max_pairs", default.max_pairs)?,
        max_weighed_links: count_or(&keys, "max_weighed_links", default.max_weighed_links)?,
    })
}

fn count_or(keys: &Keys, key: &str, default: u64) -> Result<u64, Problem> {
    keys.get(key).map_or(Ok(default), |node| node.count(0))
}

fn size_or(keys: &Keys, key: &str, default: usize) -> Result<usize, Problem> {
    Ok(count_or(keys, key, default as u64)? as usize)
}

fn share_or(keys: &Keys, key: &str, default: f64) -> Result<f64, Problem> {
    keys.get(key).map_or(Ok(default), Node::share)
}
