//! What the driver learns about the whole table, and sends to every task.

use std::collections::BTreeMap;
use std::path::PathBuf;

use idemlink::internal::ColumnEvidence;
use idemlink_fields::WordEdits;
use idemlink_pipeline::guards::IdFindings;
use idemlink_pipeline::run::RunInput;
use idemlink_records::{Circumstances, Erasure, RecordName, Renames};
use serde::{Deserialize, Serialize};

use crate::forgetting::Forgetting;
use crate::header::StateHeader;

/// All that the driver tells the tasks, except for the table statistics and the uses of ids.
#[derive(Serialize, Deserialize)]
pub(crate) struct Broadcast {
    /// The text of the rule file.
    pub rules: String,
    /// The path of the rule file, for messages.
    pub path: PathBuf,
    /// The recodings of each field, as their files are not on every machine.
    pub recodings: Vec<Vec<(String, String)>>,
    /// The `drop_words` and `synonyms` of each field, for the same reason.
    pub words: Vec<WordEdits>,
    /// The header of the prior state, with this run's new models and decisions.
    pub prior: StateHeader,
    /// The renamings that bring the prior state's rows to the current format and names.
    pub renames: Vec<Renames>,
    pub forgetting: Forgetting,
    /// Whether the outcome has the table `review`.
    pub has_review: bool,
    /// By upsert source, why its new rows cannot stand beside any stored one.
    pub misfits: BTreeMap<String, String>,
    /// The sources whose ids the last `Count` wrongly assumed to last.
    pub recounted: Vec<String>,
    pub followed: Followed,
    pub force: bool,
    pub records_per_shard: usize,
    pub shards: usize,
    /// What `Read` found in each source.
    pub sources: BTreeMap<String, SourceInfo>,
    /// The numbers of each entity's new IDs, once they are counted.
    pub numbering: Vec<Numbering>,
}

/// The size and columns of a source's table, or of the portion that one task read.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct SourceInfo {
    pub rows: usize,
    /// For each field and each further column, whether the table has it.
    pub columns: Vec<bool>,
    /// Whether every id ends in `.0`.
    pub has_float_ids: bool,
    pub header: Vec<String>,
    /// How each column writes its dates or numbers, where a field has several.
    pub notations: Vec<ColumnEvidence>,
}

impl SourceInfo {
    /// Adds another portion of the same source.
    pub fn add(&mut self, portion: &Self) {
        self.rows += portion.rows;
        self.has_float_ids &= portion.has_float_ids;
        for (sum, column) in self.notations.iter_mut().zip(&portion.notations) {
            sum.add(column);
        }
    }
}

/// The numbers of an entity's new IDs.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Numbering {
    pub first: u128,
    pub count: usize,
}

/// What shards found when they followed records whose ids changed. Those of separate shards add up.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Followed {
    pub findings: IdFindings,
    /// The new names in the log of decisions: the position of an entry, its side (0 or 1) and the
    /// name.
    pub decided: Vec<(usize, usize, RecordName)>,
    /// The circumstances that are new or have new names, each with the position of its decision.
    pub circumstances: Vec<(usize, Circumstances)>,
    /// The erasures that have learnt more, each with its position.
    pub erasures: Vec<(usize, Erasure)>,
}

impl Followed {
    /// What one shard found, by comparing its input with the prior header.
    pub fn of(prior: &StateHeader, input: &RunInput, findings: IdFindings) -> Self {
        let mut decided = Vec::new();
        let mut circumstances = Vec::new();
        let decisions = prior.decisions.iter().zip(&*input.history.decisions);
        for (position, (old, new)) in decisions.enumerate() {
            if old.a != new.a {
                decided.push((position, 0, new.a.clone()));
            }
            if old.circumstances != new.circumstances {
                circumstances.push((position, new.circumstances.clone()));
            }
            if old.b != new.b {
                decided.push((position, 1, new.b.clone()));
            }
        }
        let mut erasures = Vec::new();
        for (&position, erasure) in &input.followed.renumbering.erasures {
            if prior.erasures[position] != *erasure {
                erasures.push((position, erasure.clone()));
            }
        }
        Self {
            findings,
            decided,
            circumstances,
            erasures,
        }
    }

    pub fn add(&mut self, other: Self) {
        self.findings.add(other.findings);
        self.decided.extend(other.decided);
        self.circumstances.extend(other.circumstances);
        self.erasures.extend(other.erasures);
    }
}
