//! Finds the decisions that contradict each other, and names them so that the slip can be found.

use std::collections::{BTreeMap, VecDeque};

use idemlink_matcher::StandingDecisions;
use idemlink_records::{Decision, RecordName, Verdict};
use idemlink_store::LogEntries;

use crate::error::{Error, InputKind, Result};
use crate::proposal::Proposal;

/// Two records, the lower name first.
type NamedPair<'a> = (&'a RecordName, &'a RecordName);

/// Decisions that are not stored yet, each with the proposal that it came from.
struct Batch<'a> {
    decisions: &'a [Decision],
    proposals: &'a [Proposal],
}

impl Batch<'_> {
    /// The position of the last of the first `count` decisions that is on this pair.
    fn position(&self, count: usize, entity: &str, pair: NamedPair) -> Option<usize> {
        let mut decisions = self.decisions[..count].iter();
        decisions.rposition(|decision| decision.entity == entity && decision.pair() == pair)
    }

    /// The refusal of a decision whose opposite stands.
    fn opposite(&self, position: usize) -> Error {
        let decision = &self.decisions[position];
        let Decision { a, b, entity, .. } = decision;
        let earlier = self.position(position, entity, decision.pair());
        let cause = match earlier.and_then(|earlier| self.proposals[earlier].place.as_ref()) {
            Some(place) => format!("{place} says the opposite of {a} and {b}. Keep one."),
            None => format!(
                "the opposite is decided for {a} and {b}. \
                 First run: idemlink decide undo {entity} {a} {b}"
            ),
        };
        self.proposals[position].refuse(cause)
    }

    /// The refusal of an "apart" between two records that a chain of "same" joins. It lists them all,
    /// since any one may be the slip.
    fn circle(&self, entity: &str, standing: &StandingDecisions, apart: NamedPair) -> Error {
        let chain = shortest_chain(standing, apart).into_iter();
        let circle = chain
            .map(|pair| (Verdict::Same, pair))
            .chain([(Verdict::Apart, apart)]);
        let mut lines = String::new();
        let mut last_new = None;
        for (verdict, pair @ (a, b)) in circle {
            let position = self.position(self.decisions.len(), entity, pair);
            last_new = last_new.max(position);
            let place = match position {
                Some(position) => self.proposals[position]
                    .place
                    .as_deref()
                    .unwrap_or("given now"),
                None => "stored earlier",
            };
            lines += &format!("\n    {place}: {} {a} {b}", verdict.name());
        }
        let (a, b) = apart;
        let cause = format!(
            "{a} and {b} would be decided both apart and, through \"same\" decisions, one {entity}. \
             One of these is wrong:{lines}\nCorrect it or leave it out. Take a stored one back with: \
             idemlink decide undo {entity} A B"
        );
        match last_new {
            Some(position) => self.proposals[position].refuse(cause),
            None => Error::input(InputKind::Decision, cause),
        }
    }
}

/// The fewest "same" decisions that lead from one record to the other, by breadth-first search.
fn shortest_chain<'a>(
    standing: &StandingDecisions<'a>,
    (from, to): NamedPair<'a>,
) -> Vec<NamedPair<'a>> {
    let mut partners: BTreeMap<&RecordName, Vec<&RecordName>> = BTreeMap::new();
    for (a, b) in standing.pairs(Verdict::Same) {
        partners.entry(a).or_default().push(b);
        partners.entry(b).or_default().push(a);
    }
    let mut next_step = BTreeMap::from([(to, to)]);
    let mut queue = VecDeque::from([to]);
    while let Some(record) = queue.pop_front() {
        for &partner in &partners[record] {
            next_step.entry(partner).or_insert_with(|| {
                queue.push_back(partner);
                record
            });
        }
    }
    let mut chain = Vec::new();
    let mut record = from;
    while record != to {
        let next = next_step[record];
        chain.push((record.min(next), record.max(next)));
        record = next;
    }
    chain
}

/// Refuses the first of the new decisions that contradicts those before it. `log` must have
/// all the stored entries that bear on their records.
pub(super) fn check_against(
    log: &LogEntries,
    new: &[Decision],
    proposals: &[Proposal],
) -> Result<()> {
    let batch = Batch {
        decisions: new,
        proposals,
    };
    let mut by_entity: BTreeMap<&str, StandingDecisions> = BTreeMap::new();
    for (position, decision) in new.iter().enumerate() {
        let Decision { a, b, entity, .. } = decision;
        let standing = by_entity
            .entry(entity)
            .or_insert_with(|| StandingDecisions::of(entity, log.values()));
        match (standing.verdict(decision), decision.verdict) {
            (None, Verdict::Undo) => {
                return Err(proposals[position].refuse(format!(
                    "no decision on the {entity} of {a} and {b} stands, so there is none to undo."
                )));
            }
            (Some(Verdict::Same), Verdict::Apart) | (Some(Verdict::Apart), Verdict::Same) => {
                return Err(batch.opposite(position));
            }
            _ => standing.add(decision),
        }
    }
    for (entity, standing) in by_entity {
        if let Some(apart) = standing.contradiction() {
            return Err(batch.circle(entity, &standing, apart));
        }
    }
    Ok(())
}
