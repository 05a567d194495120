//! For each [`Stage`]: which sources it concerns, which method runs it, and what the driver learns.

use idemlink::Result;
use idemlink_records::FieldIx;
use serde::de::DeserializeOwned;

use crate::broadcast::SourceInfo;
use crate::json::from_json;
use crate::shuffle_row::ShuffleRow;
use crate::stages::{Stage, Stages};
use crate::state_rows;

impl Stages {
    /// The sources whose records a stage has work on. They are known once `Read` is learnt.
    pub(crate) fn concerns(&self, stage: Stage) -> Vec<String> {
        self.broadcast
            .sources
            .iter()
            .filter(|(name, info)| self.concerns_source(stage, name, info))
            .map(|(name, _)| name.clone())
            .collect()
    }

    fn concerns_source(&self, stage: Stage, name: &String, info: &SourceInfo) -> bool {
        let listed = self.rules.source(name);
        let has_column = self.columns(name);
        let mut fields = (0..self.rules.fields.len()).filter(|&field| has_column[field]);
        match stage {
            Stage::Read => info.has_float_ids && info.rows > 0,
            Stage::Copies => listed.is_some_and(|source| source.id.is_empty()),
            Stage::Fit => {
                let finder = self.notation_finder(&self.fitted.prior.statistics);
                self.concerns_source(Stage::Upsert, name, info)
                    && fields.any(|field| finder.could_misfit(name, FieldIx::new(field)))
            }
            Stage::Upsert => self.keeps_records(name) && !self.is_attached(name),
            Stage::Supersede => self.may_supersede(name),
            Stage::Retained => self.keeps_records(name) && self.is_attached(name),
            Stage::Admit => listed.is_some_and(|source| source.filter.is_some()),
            Stage::ToNotations | Stage::Notations => {
                fields.any(|field| self.fitted.preparer.cleaners[field].has_notation())
            }
            Stage::ToCrowds | Stage::Crowds => {
                !self.is_attached(name)
                    && fields.any(|field| self.rules.fields[field].crowding.is_some())
            }
            Stage::Versions | Stage::ToLinks | Stage::Links => !self.is_attached(name),
            Stage::Count => self.broadcast.recounted.contains(name),
            Stage::Forget => self.broadcast.forgetting.is_pending(),
            Stage::Recall | Stage::Resolve => true,
        }
    }

    /// Runs a stage in a task. A stage that runs by node or shard needs all the rows of one node.
    pub fn run(&self, stage: Stage, rows: Vec<ShuffleRow>) -> Result<Vec<ShuffleRow>> {
        let Some(node) = rows.first().map(|row| row.node) else {
            return Ok(rows);
        };
        match stage {
            Stage::Read | Stage::Fit => Ok(rows),
            Stage::Forget => self.find_forgotten(rows),
            Stage::Recall => rows
                .into_iter()
                .map(|row| state_rows::renamed(row, &self.broadcast.renames))
                .map(|row| self.broadcast.forgetting.apply(row?))
                .map(|row| state_rows::anchored(row?))
                .collect(),
            Stage::Copies => Ok(self.number_copies(rows)),
            Stage::Upsert => self.upsert(&rows),
            Stage::Supersede => Ok(self.supersede(rows)),
            Stage::Versions => self.versions(&rows),
            Stage::Retained => self.retained_rows(&rows),
            Stage::ToNotations => Ok(self.to_notations(&rows)),
            Stage::Notations => Ok(self.notations(&rows)),
            Stage::Admit => self.admit(&rows),
            Stage::ToCrowds => self.to_crowds(&rows),
            Stage::Crowds => self.crowds(node, &rows),
            Stage::ToLinks => self.to_links(&rows),
            Stage::Links => self.links(node, &rows),
            Stage::Count => self.count(node, rows),
            Stage::Resolve => self.resolve(rows),
        }
    }

    /// Takes in the text of every note of a stage. Those of `Resolve` go to
    /// [`finish`](Self::finish).
    pub(crate) fn learn(&mut self, stage: Stage, notes: &[String]) -> Result<()> {
        match stage {
            Stage::Read => self.learn_sources(parse(notes)?),
            Stage::Forget => self.learn_forgotten(parse(notes)?),
            Stage::Admit | Stage::Notations => {
                self.learn_notations(&self.concerns(stage), parse(notes)?)
            }
            Stage::Fit => parse(notes).map(|evidence| self.learn_misfits(evidence)),
            Stage::Crowds => parse(notes).map(|crowds| self.learn_crowds(crowds)),
            Stage::Count => self.learn_counts(parse(notes)?),
            Stage::Recall
            | Stage::Copies
            | Stage::Upsert
            | Stage::Supersede
            | Stage::Retained
            | Stage::ToNotations
            | Stage::ToCrowds
            | Stage::Versions
            | Stage::ToLinks
            | Stage::Links
            | Stage::Resolve => Ok(()),
        }
    }
}

fn parse<T: DeserializeOwned>(notes: &[String]) -> Result<Vec<T>> {
    notes.iter().map(|note| from_json(note)).collect()
}
