//! What analysts say about two records.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::RecordName;

/// What an analyst decided about a pair of records.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// The records describe one thing, and must share a cluster.
    Same,
    /// The records describe different things, and must not share a cluster.
    Apart,
    /// Takes back the standing decision on the pair.
    Undo,
}

impl Verdict {
    /// Returns the word that users type and the store saves.
    pub fn name(self) -> &'static str {
        match self {
            Self::Same => "same",
            Self::Apart => "apart",
            Self::Undo => "undo",
        }
    }

    /// Returns whether one verdict is "same" and the other "apart".
    pub fn opposes(self, other: Self) -> bool {
        self != other && self != Self::Undo && other != Self::Undo
    }

    /// Parses a [`name`](Self::name), ignoring case.
    pub fn from_name(name: &str) -> Option<Self> {
        [Self::Same, Self::Apart, Self::Undo]
            .into_iter()
            .find(|verdict| verdict.name().eq_ignore_ascii_case(name))
    }
}

/// One entry of the append-only log of decisions.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Decision {
    /// What was decided.
    pub verdict: Verdict,
    /// The name of the entity whose clusters the decision is about.
    pub entity: String,
    /// One record of the pair.
    pub a: RecordName,
    /// The other record of the pair.
    pub b: RecordName,
    /// Who made the decision.
    pub author: String,
    /// When it was made, as RFC 3339 in UTC.
    pub time: String,
    /// The author's comment, if any.
    pub note: Option<String>,
    /// The values of `a` and of `b` when the decision was made, by field name and as typed. If a
    /// listed field is edited later, the decision needs another look.
    #[serde(skip)]
    pub seen: [BTreeMap<String, Vec<String>>; 2],
    /// What else was so when it was made.
    #[serde(default, skip_serializing_if = "is_default")]
    pub circumstances: Circumstances,
}

/// What a job notes with a decision, so that runs do what the analyst meant.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Circumstances {
    /// The IDs of the two clusters, if the verdict was on those and not just on the records.
    #[serde(skip_serializing_if = "is_default")]
    pub clusters: Option<[String; 2]>,
    /// Set for an "apart" on records of two clusters. It has no say in any link, unless the records
    /// would otherwise come together.
    #[serde(skip_serializing_if = "is_default")]
    pub were_apart: bool,
    /// Set for an "apart" that takes the record `a` out of its cluster.
    #[serde(skip_serializing_if = "is_default")]
    pub takes_out: bool,
    /// For a "same", the other members of the two clusters, where the entity has a `never` or `one_per`.
    /// Each comes along against those, for as long as its own links hold.
    #[serde(skip_serializing_if = "is_default")]
    pub companions: Vec<RecordName>,
    /// Set if the entry before this one is of the same *batch*: one action of an analyst, which is shown
    /// and undone as one.
    #[serde(skip_serializing_if = "is_default")]
    pub continues_batch: bool,
    /// The number of the first entry of the batch that this one helps to undo, counted from 1.
    #[serde(skip_serializing_if = "is_default")]
    pub undoes: Option<usize>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Decision {
    /// Returns the two records in sorted order, since a decision has no direction.
    pub fn pair(&self) -> (&RecordName, &RecordName) {
        if self.a <= self.b {
            (&self.a, &self.b)
        } else {
            (&self.b, &self.a)
        }
    }
}
