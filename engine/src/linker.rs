//! Linking records that are held in memory.

use std::path::Path;

use idemlink_blocking::Plan;
use idemlink_pipeline::history::History;
use idemlink_pipeline::{check_literals, examples};
use idemlink_records::Decision;
use idemlink_rules::Rules;
use idemlink_tables::hide_secrets_in_rules;
use serde::Serialize;

use crate::clock::{now, this_year};
use crate::conversion::converted;
use crate::error::Result;
use crate::files::{load_recodings, load_words};
use crate::input::{Records, read_sources};
use crate::outcome::Outcome;
use crate::prior::Prior;
use crate::proposal::Proposal;
use crate::stop::Stop;
use crate::whole_run::WholeRun;

/// A checked rule file, which links records in memory.
///
/// A linker keeps nothing between calls, so one can serve any number of them. See the [crate's
/// documentation](crate) for an example.
#[derive(Debug, Clone)]
pub struct Linker {
    pub(crate) rules: Rules,
    /// The rule file's text without paths and URLs, so that it can be sent to other machines.
    pub(crate) portable: String,
}

/// The options of [`Linker::link_with`].
#[derive(Debug, Clone, Copy, Default)]
pub struct LinkOptions<'a> {
    /// Lifts the budgets on a rule's work, so that nothing is refused.
    pub force: bool,
    /// Lets another thread call the link off.
    pub stop: Option<&'a Stop>,
}

/// How blocking finds the candidate pairs of one rule. See [`Linker::plans`].
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct RulePlan {
    /// The name of the entity that the rule belongs to.
    pub entity: String,
    /// The rule's name as in the rule file, such as `match.by_phone`.
    pub rule: String,
    /// A description of each pass over the records, in one line.
    pub passes: Vec<String>,
}

impl Linker {
    /// Parses and checks the text of a rule file, and tests its examples. It needs no `[sources]`.
    pub fn new(rules: &str) -> Result<Self> {
        Self::parse(rules, Path::new("rules.toml"))
    }

    /// Reads a rule file, and checks it as [`new`](Self::new) does. Paths in it are relative to the
    /// file.
    #[cfg(feature = "job")]
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if !path.exists() {
            return Err(crate::Error::input(
                crate::InputKind::NotFound,
                format!(
                    "{}: there is no such rule file. Name yours with the option `rules`.",
                    path.display()
                ),
            ));
        }
        Self::parse(&idemlink_tables::read_text(&path.into())?, path)
    }

    fn parse(text: &str, path: &Path) -> Result<Self> {
        let mut rules = Rules::parse(text, &hide_secrets_in_rules(text), path)?;
        load_recodings(&mut rules)?;
        load_words(&mut rules)?;
        check_literals(&rules, this_year())?;
        examples::check(&rules, this_year())?;
        Ok(Self {
            portable: rules.without_places(text),
            rules,
        })
    }

    /// Returns how many examples the rule file has.
    pub fn examples(&self) -> usize {
        self.rules.examples.len()
    }

    /// Returns whether the rule file has a source of this name, attached or not.
    pub fn has_source(&self, name: &str) -> bool {
        self.rules.source(name).is_some()
    }

    /// Returns the blocking plan of every `match`, `never` and `review` rule.
    pub fn plans(&self) -> Vec<RulePlan> {
        let mut plans = Vec::new();
        for entity in &self.rules.entities {
            let block = entity.block.as_ref();
            let scope = entity
                .within
                .map(|parent| format!("within each {}: ", self.rules.entities[parent].name))
                .unwrap_or_default();
            let kinds = [
                ("match", &entity.matches, block, &*scope),
                ("never", &entity.nevers, None, "within each cluster: "),
                ("review", &entity.reviews, block, &scope),
            ];
            for (kind, rules, block, scope) in kinds {
                for rule in rules {
                    let passes = Plan::new(&rule.condition, block).describe(&self.rules.fields);
                    plans.push(RulePlan {
                        entity: entity.name.clone(),
                        rule: format!("{kind}.{}", rule.name),
                        passes: passes.iter().map(|pass| format!("{scope}{pass}")).collect(),
                    });
                }
            }
        }
        plans
    }

    /// Links the records, and gives each cluster its ID and its golden record. Nothing is read or
    /// written. If the rules have no entity, the outcome has just their exports.
    ///
    /// Only a rule over its budget is refused. What the other guards object to is in
    /// [`Summary::objections`](crate::Summary::objections).
    pub fn link(&self, records: Records, prior: &Prior) -> Result<Outcome> {
        self.link_with(records, prior, LinkOptions::default())
    }

    /// Like [`link`](Self::link), but it can be forced or called off.
    pub fn link_with(
        &self,
        records: Records,
        prior: &Prior,
        options: LinkOptions,
    ) -> Result<Outcome> {
        if self.rules.is_conversion() {
            return converted(&self.rules, read_sources(&self.rules, records, None, &[])?);
        }
        let mut history = History::new(&prior.state, &prior.decisions);
        history.follow_renamings(&self.rules)?;
        history.note_circumstances(&self.rules);
        let run = WholeRun {
            import: prior.import.as_ref(),
            is_forced: options.force,
            begin_stage: &|_| options.stop.map_or(Ok(()), Stop::check),
            ..WholeRun::new(&self.rules, &history)
        };
        let sources = read_sources(&self.rules, records, None, &[])?;
        let mut outcome = run.resolve(&history, sources.tables)?;
        outcome.list_losses();
        Ok(outcome)
    }

    /// Returns the id that [`link`](Self::link) gives the record of each row of a source's table, whose
    /// batches have one schema. Without an `id` column, it is made from the row's values. A blank row
    /// has none.
    #[cfg(feature = "arrow")]
    pub fn record_ids(
        &self,
        source: &str,
        batches: &[arrow_array::RecordBatch],
    ) -> Result<Vec<Option<String>>> {
        crate::input::read_record_ids(&self.rules, source, batches)
    }

    /// Checks a proposal against the rules, and returns the decision to pass to [`Prior::decide`].
    /// Its records need not exist yet: the decision takes effect once they do.
    pub fn decision(&self, proposal: &Proposal, author: &str) -> Result<Decision> {
        proposal.decision(&self.rules, author, &now())
    }
}

impl Prior {
    /// Like [`from_table`](Self::from_table), but reads Arrow batches, which also have the columns
    /// `source` and `record_id`.
    ///
    /// `old_ids` is the same run's table of that name. If it is empty, merged IDs no longer
    /// forward, but still no ID is given out again.
    #[cfg(feature = "arrow")]
    pub fn from_batches(
        linker: &Linker,
        table: &[arrow_array::RecordBatch],
        old_ids: &[arrow_array::RecordBatch],
    ) -> Result<Self> {
        Ok(Self {
            import: crate::input::prior_batches::prior_of_batches(&linker.rules, table, old_ids)?,
            ..Self::default()
        })
    }
}
