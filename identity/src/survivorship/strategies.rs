//! Chooses a cluster's surviving values among those of its records, by each strategy.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use idemlink_fields::{DAY, time_of_day};
use idemlink_records::{ClusterIx, FieldIx, Gathered, Lists, RecordIx, ValueIx};
use idemlink_rules::Strategy;

use super::Survivorship;
use super::scale::{Extreme, Scale, ValueOrder};

/// Up to this many candidates, counting each value by a scan is faster than sorting.
const FEW_CANDIDATES: usize = 12;

/// Time zones may put a time before one that was typed up to this many days earlier.
const DAYS_ACROSS_ZONES: i64 = 2;

/// A value of one record, which may survive into the golden record.
///
/// A list of candidates starts with the most trusted record, which wins any tie.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    /// The record's position among the members of all the clusters in the batch.
    pub member: u32,
    pub value: ValueIx,
}

/// Applies the strategies to a batch of consecutive clusters. A `row` is a position in that batch.
pub(super) struct Chooser<'a, 's> {
    survivorship: &'a Survivorship<'s>,
    /// The scale of each field.
    scales: &'a [Scale],
    first_cluster: ClusterIx,
    /// The records of each cluster, most trusted first.
    members: &'a Lists<RecordIx>,
    /// For each field, the cleaned values of those records.
    cleaned: Vec<Gathered<'a>>,
    /// For each field that has crowded values, the cleaned values that are not crowded.
    matchable: Vec<Option<Gathered<'a>>>,
}

impl<'a, 's> Chooser<'a, 's> {
    pub fn new(
        survivorship: &'a Survivorship<'s>,
        scales: &'a [Scale],
        first_cluster: ClusterIx,
        members: &'a Lists<RecordIx>,
    ) -> Self {
        let cleaned = survivorship
            .cleaned
            .iter()
            .map(|column| column.cells.gather(members.items()))
            .collect();
        let matchable = survivorship
            .matchable
            .iter()
            .zip(survivorship.cleaned)
            .map(|(matchable, cleaned)| {
                let has_crowded = !Arc::ptr_eq(matchable, cleaned);
                has_crowded.then(|| matchable.cells.gather(members.items()))
            })
            .collect();
        Self {
            survivorship,
            scales,
            first_cluster,
            members,
            cleaned,
            matchable,
        }
    }

    /// Returns the surviving values of a field, as one list for each cluster.
    pub fn survivors(&self, field: FieldIx) -> Lists<Candidate> {
        let mut survivors = Lists::with_capacity(self.members.len());
        let mut candidates = Vec::new();
        let mut scratch = Vec::new();
        for row in 0..self.members.len() {
            self.choose(field, row, &mut candidates, &mut scratch);
            survivors.push(candidates.iter().copied());
        }
        survivors
    }

    /// Leaves one cluster's surviving values of a field in `candidates`. Both buffers are
    /// overwritten.
    fn choose(
        &self,
        field: FieldIx,
        row: usize,
        candidates: &mut Vec<Candidate>,
        scratch: &mut Vec<Candidate>,
    ) {
        let strategy = self.survivorship.entity.golden[field].strategy;
        let members = self.members.span(row);
        self.collect(field, row, members.clone(), |_| true, candidates);
        if let Strategy::With(leader) = strategy
            && members.len() > 1
            && !candidates.is_empty()
        {
            // Only the records that have the value chosen for the leading field take part. If no
            // value was chosen, they all do.
            self.choose(leader, row, scratch, candidates);
            let chosen = &*scratch;
            let has_chosen_value = |member: usize| {
                chosen.is_empty()
                    || chosen
                        .iter()
                        .any(|chosen| self.cleaned[leader].get(member).contains(&chosen.value))
            };
            self.collect(field, row, members, has_chosen_value, candidates);
        }
        if candidates.len() > 1 {
            self.apply(strategy, field, candidates);
        }
    }

    /// Reduces two or more candidates to those that survive.
    #[inline]
    fn apply(&self, strategy: Strategy, field: FieldIx, candidates: &mut Vec<Candidate>) {
        let all = candidates.iter().copied();
        let with_values = all.clone().map(|candidate| (candidate, candidate.value));
        // `None` leaves it to the first candidate.
        let survivor = match strategy {
            Strategy::All | Strategy::Top(_) => return most_common_first(candidates),
            // Each of them is an origin of the total, which is written in their place.
            Strategy::Total(_) => return,
            Strategy::MostCommon | Strategy::With(_) => {
                most_common_first(candidates);
                None
            }
            Strategy::Longest => {
                let column = &self.survivorship.cleaned[field];
                all.min_by_key(|candidate| Reverse(column.text(candidate.value).chars().count()))
            }
            Strategy::Min => self.most_extreme(Extreme::Lowest, field, with_values),
            Strategy::Max => self.most_extreme(Extreme::Highest, field, with_values),
            Strategy::Newest(by) => {
                let with_dates = all.flat_map(|candidate| {
                    let dates = self.cleaned[by].get(candidate.member as usize);
                    dates.iter().map(move |&date| (candidate, date))
                });
                self.most_extreme(Extreme::Highest, by, with_dates)
            }
            Strategy::First | Strategy::Count(_) => None,
        };
        candidates[0] = survivor.unwrap_or(candidates[0]);
        candidates.truncate(1);
    }

    /// Returns the first candidate whose record has the lowest or highest value of the field `by`.
    /// Each candidate comes with such a value.
    fn most_extreme(
        &self,
        extreme: Extreme,
        by: FieldIx,
        candidates: impl Iterator<Item = (Candidate, ValueIx)> + Clone,
    ) -> Option<Candidate> {
        let Scale {
            order, positions, ..
        } = &self.scales[by];
        let (survivor, best) =
            extreme.first_by(candidates.clone(), |&(_, value)| positions[value])?;
        if *order != ValueOrder::Chronological {
            return Some(survivor);
        }
        // Reading a time of day is slow, so it is done only where that could change the outcome.
        let close = candidates
            .filter(|&(_, date)| (positions[date] - positions[best]).abs() <= DAYS_ACROSS_ZONES);
        if close.clone().nth(1).is_none() {
            return Some(survivor);
        }
        let (survivor, _) = extreme.first_by(close, |&(candidate, date)| {
            let record = self.members.items()[candidate.member as usize];
            let spellings = (self.survivorship.spellings)(record, by, date);
            let time = extreme.first_by(spellings.into_iter().map(time_of_day), |&time| time);
            positions[date] * DAY + time.unwrap_or(0)
        })?;
        Some(survivor)
    }

    /// Fills `candidates` with the values of those `members` of a cluster that are eligible.
    ///
    /// A crowded value, or a date that lacks a part, is a candidate only where there is no other. A
    /// rejected value never is.
    #[inline]
    fn collect(
        &self,
        field: FieldIx,
        row: usize,
        members: Range<usize>,
        is_eligible: impl Fn(usize) -> bool,
        candidates: &mut Vec<Candidate>,
    ) {
        let members = members.filter(|&member| is_eligible(member));
        candidates.clear();
        if let Some(matchable) = &self.matchable[field] {
            self.add_candidates(matchable, field, row, members.clone(), candidates);
        }
        if candidates.is_empty() {
            self.add_candidates(&self.cleaned[field], field, row, members, candidates);
        }
        let is_partial = &self.scales[field].is_partial;
        if !is_partial.is_empty()
            && candidates
                .iter()
                .any(|candidate| !is_partial[candidate.value])
        {
            candidates.retain(|candidate| !is_partial[candidate.value]);
        }
    }

    /// Adds the values that these members have in `cells`, but for those that the cluster rejects.
    #[inline]
    fn add_candidates(
        &self,
        cells: &Gathered,
        field: FieldIx,
        row: usize,
        members: impl Iterator<Item = usize>,
        candidates: &mut Vec<Candidate>,
    ) {
        let Survivorship {
            shown, rejected, ..
        } = self.survivorship;
        for position in members {
            let member = position as u32;
            match cells.get(position) {
                [] => {}
                &[value] => candidates.push(Candidate { member, value }),
                several => {
                    // The values of one record go in the order in which its source typed them.
                    let start = candidates.len();
                    let record = self.members.items()[position];
                    candidates.extend(several.iter().map(|&value| Candidate { member, value }));
                    candidates[start..].sort_by_cached_key(|candidate| {
                        shown(record, field, candidate.value).place
                    });
                }
            }
        }
        if !rejected.is_empty() {
            let cluster = ClusterIx::new(self.first_cluster.index() + row);
            candidates.retain(|candidate| {
                rejected
                    .binary_search(&(cluster, field, candidate.value))
                    .is_err()
            });
        }
    }
}

/// How often a value is among the candidates.
#[derive(Clone, Copy)]
struct Frequency {
    count: usize,
    /// The first candidate with the value, and its position.
    first: Candidate,
    first_position: usize,
}

/// Keeps the first candidate for each value, and puts the most common values first.
fn most_common_first(candidates: &mut Vec<Candidate>) {
    let first = candidates[0];
    if candidates
        .iter()
        .all(|candidate| candidate.value == first.value)
    {
        candidates.truncate(1);
    } else if candidates.len() <= FEW_CANDIDATES {
        let mut frequencies = [Frequency {
            count: 0,
            first,
            first_position: 0,
        }; FEW_CANDIDATES];
        let distinct = count_by_scanning(candidates, &mut frequencies);
        replace_by_frequency(candidates, &mut frequencies[..distinct]);
    } else {
        let mut frequencies = count_by_sorting(candidates);
        replace_by_frequency(candidates, &mut frequencies);
    }
}

/// Fills the start of `frequencies` without allocating, and returns the number of distinct values.
fn count_by_scanning(candidates: &[Candidate], frequencies: &mut [Frequency]) -> usize {
    let mut distinct = 0;
    for (position, &candidate) in candidates.iter().enumerate() {
        let known = frequencies[..distinct]
            .iter_mut()
            .find(|known| known.first.value == candidate.value);
        if let Some(known) = known {
            known.count += 1;
        } else {
            frequencies[distinct] = Frequency {
                count: 1,
                first: candidate,
                first_position: position,
            };
            distinct += 1;
        }
    }
    distinct
}

fn count_by_sorting(candidates: &[Candidate]) -> Vec<Frequency> {
    let mut by_value: Vec<(ValueIx, usize)> = candidates
        .iter()
        .enumerate()
        .map(|(position, candidate)| (candidate.value, position))
        .collect();
    by_value.sort_unstable();
    by_value
        .chunk_by(|a, b| a.0 == b.0)
        .map(|equal| {
            let (_, first_position) = equal[0];
            Frequency {
                count: equal.len(),
                first: candidates[first_position],
                first_position,
            }
        })
        .collect()
}

/// Replaces the candidates by the first of each value, from the most common value down.
fn replace_by_frequency(candidates: &mut Vec<Candidate>, frequencies: &mut [Frequency]) {
    frequencies
        .sort_unstable_by_key(|frequency| (Reverse(frequency.count), frequency.first_position));
    candidates.clear();
    candidates.extend(frequencies.iter().map(|frequency| frequency.first));
}
