//! Which records can be in a cluster, and which of them can share one.

use idemlink_blocking::classes;
use idemlink_records::{Cells, Lists, RecordIx, ReviewPair};
use rayon::prelude::*;

use crate::MatchInput;
use crate::decisions::DecidedSets;

/// The limits that an entity's `where` and `within` put on its clusters.
pub(crate) struct Scope {
    /// The records that are clustered, sorted.
    pub records: Vec<RecordIx>,
    /// With `within`, the parent cluster of each of those records. Other records have empty cells.
    pub parents: Option<Cells>,
    /// For each record, whether it meets the entity's `where`, if there is one.
    eligible: Option<Vec<bool>>,
}

/// Whether a record meets the entity's `where`. All do if there is none.
#[inline]
pub(crate) fn is_eligible(eligible: Option<&[bool]>, record: RecordIx) -> bool {
    eligible.is_none_or(|flags| flags[record])
}

/// For each record, whether it describes a child within its parent: it has a value that the match
/// rules read, or a decision joins it to another record.
fn describes_a_child(input: &MatchInput, decided: &DecidedSets) -> Vec<bool> {
    let fields = input.entity.fields_matched().into_iter();
    let columns: Vec<&Cells> = fields.map(|field| &input.cleaned[field].cells).collect();
    let mut flags: Vec<bool> = (0..input.table.len())
        .into_par_iter()
        .map(|row| {
            // Unlike `any`, this has no branch to mispredict.
            columns.iter().fold(false, |has_value, cells| {
                has_value | !cells.get(row).is_empty()
            })
        })
        .collect();
    for &record in decided.sets.iter().filter(|set| set.len() > 1).flatten() {
        flags[record] = true;
    }
    flags
}

impl Scope {
    pub fn new(input: &MatchInput, decided: &DecidedSets) -> Self {
        let all = RecordIx::all(input.table.len());
        let eligible = input.eligible.map(<[bool]>::to_vec);
        let Some(parents) = input.parents else {
            return Self {
                records: all
                    .filter(|&record| is_eligible(input.eligible, record))
                    .collect(),
                parents: None,
                eligible,
            };
        };
        let is_child = describes_a_child(input, decided);
        let parent_labels = all.clone().map(|record| {
            let parent = parents.of(record)?;
            (is_child[record] && is_eligible(input.eligible, record)).then_some(parent.0)
        });
        let (records, parents) = rayon::join(
            || {
                let labelled = all.zip(parent_labels.clone());
                labelled
                    .filter_map(|(record, parent)| parent.map(|_| record))
                    .collect()
            },
            || parent_labels.clone().collect(),
        );
        Self {
            records,
            parents: Some(parents),
            eligible,
        }
    }

    /// Whether the record is one of [`records`](Self::records).
    #[inline]
    pub fn has(&self, record: RecordIx) -> bool {
        match &self.parents {
            Some(parents) => !parents.of(record).is_empty(),
            None => is_eligible(self.eligible.as_deref(), record),
        }
    }

    /// Splits records into groups that can share a cluster, in the order of their first records.
    /// Records that are out of scope are dropped.
    fn split(&self, records: &[RecordIx]) -> Vec<Vec<RecordIx>> {
        let Some(parents) = &self.parents else {
            let in_scope = records.iter().copied().filter(|&record| self.has(record));
            return vec![in_scope.collect()];
        };
        let mut groups: Vec<_> = classes(records, &[parents])
            .iter()
            .filter(|group| self.has(group[0]))
            .map(<[_]>::to_vec)
            .collect();
        groups.sort_unstable();
        groups
    }

    /// A quick check that a set needs no splitting, which is so for most.
    fn surely_allows(&self, set: &[RecordIx]) -> bool {
        self.eligible.is_none()
            && self.parents.as_ref().is_none_or(|parents| {
                let parent = parents.of(set[0]);
                !parent.is_empty() && set.iter().all(|&record| parents.of(record) == parent)
            })
    }

    /// Cuts sets of records that should each share a cluster down to what the scope allows. Only
    /// groups of two or more records are returned.
    pub fn confine<'a>(&self, sets: impl Iterator<Item = &'a [RecordIx]>) -> Lists<RecordIx> {
        let mut groups = Lists::default();
        for set in sets.filter(|set| set.len() > 1) {
            if self.surely_allows(set) {
                groups.push(set.iter().copied());
                continue;
            }
            for group in self.split(set) {
                if group.len() > 1 {
                    groups.push(group);
                }
            }
        }
        groups
    }

    /// Review pairs for records that were decided the same, but now have different parents or are
    /// rows of one register.
    pub fn parted_decisions(&self, decided: &DecidedSets) -> Vec<ReviewPair> {
        let mut pairs = Vec::new();
        for &[a, b] in &decided.rows_of_one_register {
            pairs.push(ReviewPair {
                a,
                b,
                reason: String::from("decision: the same, but both are rows of the register"),
                score: 1.0,
            });
        }
        for set in &decided.sets {
            let groups = self.split(set);
            for later_group in groups.iter().skip(1) {
                pairs.push(ReviewPair {
                    a: groups[0][0],
                    b: later_group[0],
                    reason: String::from("decision: the same, but their parents have parted"),
                    score: 1.0,
                });
            }
        }
        pairs
    }
}
