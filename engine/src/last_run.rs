//! The last run's records, made ready to be linked again. No source is read.

use std::borrow::Cow;
use std::sync::Arc;

use idemlink_pipeline::budgets;
use idemlink_pipeline::continuity::follow::Followed;
use idemlink_pipeline::fingerprint::fingerprint;
use idemlink_pipeline::history::History;
use idemlink_pipeline::intake::stored_sources;
use idemlink_pipeline::models::{Models, StoredModels};
use idemlink_pipeline::prepare::{Preparer, prepare};
use idemlink_pipeline::run::RunInput;
use idemlink_pipeline::statistics::measure;
use idemlink_records::{Decision, State, Table};
use idemlink_rules::Rules;

use crate::error::Result;
use crate::whole_run::prior_preparer;

/// What the last run left, under the names and with the fields of the current rules.
pub(crate) struct LastRun {
    pub state: State,
    /// The whole log, with the decisions that were made since.
    pub decisions: Vec<Decision>,
    /// Prepares records as that run did.
    pub preparer: Preparer,
    /// Set if the rule file has a `renamed_from` that the store has not taken yet.
    pub is_renamed: bool,
}

impl LastRun {
    /// The history must have all its records' values.
    pub fn new(rules: &Rules, mut history: History) -> Result<Self> {
        history.follow_renamings(rules)?;
        let preparer = prior_preparer(rules, &history);
        let mut state = history.state.into_owned();
        state.table = Table::new(rules.field_names(), stored_sources(rules, &state));
        Ok(Self {
            state,
            decisions: history.decisions.into_owned(),
            preparer,
            is_renamed: !history.renames.is_empty(),
        })
    }

    /// The decisions that the run applied.
    pub fn applied_decisions(&self) -> &[Decision] {
        let count = self.state.metadata.decisions_seen;
        self.decisions.get(..count).unwrap_or(&self.decisions)
    }

    /// The input of a run on the same records, under these decisions.
    pub fn input<'a>(
        &'a self,
        rules: &'a Rules,
        decisions: &'a [Decision],
    ) -> Result<RunInput<'a>> {
        let table = &self.state.table;
        let statistics = &self.preparer.statistics;
        let measured = measure(rules, &self.preparer.cleaners, table, statistics)?;
        Ok(RunInput {
            prepared: prepare(rules, Cow::Borrowed(table), measured),
            history: History::new(&self.state, decisions),
            followed: Followed::unchanged(table),
            prior_statistics: Arc::clone(statistics),
            // The last run was committed, so its rules were within their budgets or it was forced.
            budgets: budgets::of(rules, has_rules_of_last_run(rules, &self.state)),
        })
    }
}

/// Whether every entity would be linked by the rules and the model of the last run.
pub(crate) fn has_rules_of_last_run(rules: &Rules, state: &State) -> bool {
    rules.entities.iter().all(|entity| {
        let model = StoredModels(&state.models).existing(rules, entity);
        let stored = state
            .entity(&entity.name)
            .and_then(|stored| stored.fingerprint);
        stored == Some(fingerprint(rules, entity, model.as_deref()))
    })
}
