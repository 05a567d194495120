//! Pairs a source's old and new rows that are the same record, and counts what that shows about its
//! ids.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use idemlink_blocking::{Predicate, Search, Values};
use idemlink_records::{RecordIx, Registers};
use idemlink_rules::Mode;

use super::evidence::{IdEvidence, IdUse};
use super::identifying_fields::IdentifyingFields;
use super::renumbering::Renumberer;
use super::source_change::{ChangedRow, SourceChange};
use super::sources::fields_read;
use crate::error::Result;
use crate::pairs::{Pair, PairTester};
use crate::versions::find_links;

/// Ids whose numbers differ by no more than this are near.
const NEARBY: u64 = 3;
/// Where a rule links more pairs of old and new rows than this at once, none of those rows has just
/// one partner.
const MOST_PAIRS_AT_ONCE: usize = 10_000;

/// Some old and new rows, by their positions in the [`SourceChange`].
#[derive(Default)]
struct RowGroup {
    old: Vec<usize>,
    new: Vec<usize>,
}

/// An old row's values under another id.
struct Move {
    /// The new row that has them.
    to: usize,
    /// Whether a match rule links the two rows.
    is_linked: bool,
    /// Whether they agree in every field, and not only in those that the rules read.
    is_equal: bool,
}

/// Pairs the rows of a [`SourceChange`].
pub(super) struct Pairing<'a> {
    renumberer: &'a Renumberer<'a>,
    change: &'a SourceChange<'a>,
    /// What the conditions of each entity read. Most runs have no two rows that could be a pair,
    /// and never need this.
    values: OnceCell<Vec<Values>>,
    /// For each new row, the old row that it is.
    pub old_row_of: Vec<Option<usize>>,
    /// For each old row, whether a new row has been paired with it.
    is_paired: Vec<bool>,
}

/// A row counter's ids sort by their length first.
fn counter_order<'a>(row: &ChangedRow<'a>) -> (usize, &'a str) {
    (row.id.len(), row.id)
}

/// The higher of the numbers that two ids end in, if those are near and the ids are alike
/// otherwise.
fn higher_if_nearby(a: &str, b: &str) -> Option<u64> {
    fn split(id: &str) -> Option<(&str, u64)> {
        let stem = id.trim_end_matches(|character: char| character.is_ascii_digit());
        Some((stem, id[stem.len()..].parse().ok()?))
    }
    let (a_stem, a_number) = split(a)?;
    let (b_stem, b_number) = split(b)?;
    let is_near = a_stem == b_stem && a_number.abs_diff(b_number) <= NEARBY;
    is_near.then_some(a_number.max(b_number))
}

/// Whether a row has both the id and the values of one forgotten record.
fn is_surely_forgotten(row: &ChangedRow) -> bool {
    let by_values = row.forgotten.by_values.or(row.forgotten.by_later_values);
    row.forgotten.by_id.is_some() && row.forgotten.by_id == by_values
}

impl<'a> Pairing<'a> {
    pub fn new(renumberer: &'a Renumberer<'a>, change: &'a SourceChange<'a>) -> Self {
        Self {
            renumberer,
            change,
            values: OnceCell::new(),
            old_row_of: vec![None; change.new.len()],
            is_paired: vec![false; change.old.len()],
        }
    }

    fn values(&self) -> Result<&[Values]> {
        if self.values.get().is_none() {
            let _ = self.values.set(self.change.values(self.renumberer)?);
        }
        Ok(self.values.get().expect("they were just set"))
    }

    /// For each of these pairs of versions, whether a match rule links it. A version may be paired
    /// with itself. Equal values that no rule links, such as a surname alone, may well be two
    /// people's.
    pub fn are_linked(&self, pairs: &[Pair]) -> Result<Vec<bool>> {
        if pairs.is_empty() {
            return Ok(Vec::new());
        }
        let entities = &self.renumberer.reader.rules.entities;
        let entities = entities.iter().zip(self.values()?);
        let outermost = entities.filter(|(entity, _)| entity.within.is_none());
        let tests: Vec<PairTester> = outermost
            .map(|(entity, values)| PairTester::new(entity, values))
            .collect();
        Ok(pairs
            .iter()
            .map(|&pair| {
                tests
                    .iter()
                    .any(|tests| tests.rules_met(pair).next().is_some())
            })
            .collect())
    }

    /// Groups the unpaired rows that pass the two filters by a digest. Returns the groups that have
    /// both old and new rows, each with whether a match rule links them. The rows are in the order
    /// of a row counter, with forgotten ones last.
    fn groups(
        &self,
        digest: impl Fn(&ChangedRow) -> u64,
        takes_old: impl Fn(usize) -> bool,
        takes_new: impl Fn(usize) -> bool,
    ) -> Result<Vec<(RowGroup, bool)>> {
        let SourceChange { old, new, .. } = self.change;
        let mut by_digest: HashMap<u64, RowGroup> = HashMap::default();
        for row in (0..old.len()).filter(|&row| !self.is_paired[row] && takes_old(row)) {
            by_digest
                .entry(digest(&old[row]))
                .or_default()
                .old
                .push(row);
        }
        for row in (0..new.len()).filter(|&row| self.old_row_of[row].is_none() && takes_new(row)) {
            if let Some(group) = by_digest.get_mut(&digest(&new[row])) {
                group.new.push(row);
            }
        }
        let mut groups: Vec<RowGroup> = by_digest
            .into_values()
            .filter(|group| !group.new.is_empty())
            .collect();
        for group in &mut groups {
            group.old.sort_by_key(|&row| counter_order(&old[row]));
            group
                .new
                .sort_by_key(|&row| (is_surely_forgotten(&new[row]), counter_order(&new[row])));
        }
        let rules = self.renumberer.reader.rules;
        let metadata = self.renumberer.reader.metadata;
        let read = fields_read(rules);
        let first_pair = |group: &RowGroup| {
            let pair = [old[group.old[0]].version, new[group.new[0]].version];
            // They differ if one run lacked a column. If not, even a model that is not trained yet
            // can judge them.
            let [before, now] =
                pair.map(|version| self.change.versions.digest(metadata, version, &read));
            if before == now { [pair[1]; 2] } else { pair }
        };
        let are_linked = self.are_linked(&Vec::from_iter(groups.iter().map(first_pair)))?;
        Ok(groups.into_iter().zip(are_linked).collect())
    }

    /// Whether an old row's id is gone, or has another value that the rules read.
    fn has_vanished(&self, old: usize) -> bool {
        let row = &self.change.old[old];
        row.same_id
            .is_none_or(|new| self.change.new[new].matched_content != row.matched_content)
    }

    /// Whether a new row's id is new, or had another value that the rules read. The row of a
    /// forgotten record does not count.
    fn has_appeared(&self, new: usize) -> bool {
        let row = &self.change.new[new];
        row.same_id.is_none_or(|old| self.has_vanished(old)) && !is_surely_forgotten(row)
    }

    /// Counts what the changed rows show about the source's ids.
    pub fn evidence(&self) -> Result<IdEvidence> {
        let moves = self.moves()?;
        let mut evidence = self.count_moves(&moves);
        let SourceChange {
            old, new, versions, ..
        } = self.change;
        let identifying = IdentifyingFields::new(self.renumberer.reader);
        for (from, row) in old.iter().enumerate() {
            let Some(to) = row.same_id.filter(|_| self.has_vanished(from)) else {
                continue;
            };
            evidence.edited += 1;
            if !moves.contains_key(&from) {
                let known = identifying.digests(versions, row.version);
                let is_replaced = identifying.is_someone_else(versions, new[to].version, &known);
                evidence.replaced += usize::from(is_replaced);
            }
        }
        Ok(evidence)
    }

    /// By old row, where its values turn up. Rows that are equal in every field come first, and
    /// then those that are equal in the fields that the rules read.
    fn moves(&self) -> Result<BTreeMap<usize, Move>> {
        let SourceChange { old, new, .. } = self.change;
        let mut moves = BTreeMap::new();
        let mut has_equal = BTreeSet::new();
        let equal = self.groups(
            |row| row.content,
            |row| self.has_vanished(row),
            |row| self.has_appeared(row),
        )?;
        for (group, is_linked) in equal {
            if group.old.len() == group.new.len() && (is_linked || group.old.len() == 1) {
                for (&from, &to) in group.old.iter().zip(&group.new) {
                    moves.insert(
                        from,
                        Move {
                            to,
                            is_linked,
                            is_equal: true,
                        },
                    );
                }
            }
            has_equal.insert(old[group.old[0]].content);
        }

        let equal_where_read = self.groups(
            |row| row.matched_content,
            |row| self.has_vanished(row) && !has_equal.contains(&old[row].content),
            |row| self.has_appeared(row) && !has_equal.contains(&new[row].content),
        )?;
        for (group, is_linked) in equal_where_read {
            if is_linked && group.old.len() == group.new.len() {
                for (&from, &to) in group.old.iter().zip(&group.new) {
                    moves.insert(
                        from,
                        Move {
                            to,
                            is_linked,
                            is_equal: false,
                        },
                    );
                }
            }
        }
        Ok(moves)
    }

    /// Counts the moves, and the shifts and chains among them.
    fn count_moves(&self, moves: &BTreeMap<usize, Move>) -> IdEvidence {
        let SourceChange {
            source, old, new, ..
        } = self.change;
        let listed = self.renumberer.reader.rules.source(&source.name);
        let is_upsert = listed.is_some_and(|source| source.mode == Mode::Upsert);
        let mut evidence = IdEvidence::default();
        for (&from, moved) in moves {
            let old_row = &old[from];
            let new_row = &new[moved.to];
            evidence.moved += usize::from(moved.is_linked);
            let takes_an_id = new_row.same_id.is_some() || new_row.forgotten.by_id.is_some();
            // An upsert file has only some of the records, so there an edit and a new record are
            // the likelier story.
            let gives_up_an_id = old_row.same_id.is_some() && !is_upsert;
            if !takes_an_id && !gives_up_an_id {
                continue;
            }
            let next_move = new_row.same_id.and_then(|displaced| moves.get(&displaced));
            let is_swap = next_move.is_some_and(|next| new[next.to].id == old_row.id);
            let is_sure = moved.is_linked && moved.is_equal;
            evidence.shifted += 1;
            evidence.surely_shifted += usize::from(is_sure);
            evidence.chained += usize::from(next_move.is_some() && !is_swap);
            if is_sure && !is_swap {
                let nearby = higher_if_nearby(old_row.id, new_row.id);
                evidence.highest_nearby = evidence.highest_nearby.max(nearby);
            }
        }
        evidence
    }

    /// Pairs the rows with equal values, and then the edited ones if the source's ids do not last.
    /// `is_back` says whether a new row has the id of a record that left earlier.
    pub fn pair(
        &mut self,
        id_use: IdUse,
        has_content_ids: bool,
        is_back: impl Fn(&str) -> bool,
    ) -> Result<()> {
        let new = &self.change.new;
        let is_reused = id_use == IdUse::Reused;
        // Among equal rows, a counter or a number of copies decides the ids, so a forgotten one's
        // may be its twin's now.
        let trusts_no_id = is_reused || has_content_ids;
        let equal = self.groups(
            |row| row.content,
            |row| trusts_no_id || self.has_vanished(row),
            |row| trusts_no_id || (self.has_appeared(row) && !is_back(new[row].id)),
        )?;
        for (group, is_linked) in equal {
            let keeps_order = is_reused && group.old.len() == group.new.len();
            if (is_linked || id_use != IdUse::Lasting)
                && (keeps_order || self.were_together(&group.old))
            {
                self.pair_in_order(&group);
            }
        }
        if id_use != IdUse::Lasting {
            self.pair_edited(is_reused, is_back)?;
        }
        Ok(())
    }

    /// Pairs the records that were renumbered and edited at once. No forgotten row may pass for
    /// one.
    fn pair_edited(&mut self, is_reused: bool, is_back: impl Fn(&str) -> bool) -> Result<()> {
        let SourceChange { old, new, .. } = self.change;
        let takes_old = |row: usize| is_reused || old[row].same_id.is_none();
        let takes_new = |row: usize| {
            let ChangedRow {
                id,
                same_id,
                forgotten,
                ..
            } = new[row];
            let is_free =
                is_reused || (same_id.is_none() && forgotten.by_id.is_none() && !is_back(id));
            is_free && forgotten.by_values.is_none()
        };
        for (to, row) in new.iter().enumerate().filter(|&(row, _)| takes_new(row)) {
            if let Some(from) = row.same_id.filter(|&from| !self.has_vanished(from)) {
                self.pair_if_free(from, to);
            }
        }
        for (group, is_linked) in self.groups(|row| row.matched_content, takes_old, takes_new)? {
            if is_linked && self.were_together(&group.old) {
                self.pair_in_order(&group);
            }
        }
        let unpaired = RowGroup {
            old: (0..old.len())
                .filter(|&row| !self.is_paired[row] && takes_old(row))
                .collect(),
            new: (0..new.len())
                .filter(|&row| self.old_row_of[row].is_none() && takes_new(row))
                .collect(),
        };
        for (from, to) in self.linked_one_to_one(&unpaired)? {
            self.pair_if_free(from, to);
        }
        Ok(())
    }

    /// Whether these old rows had the same IDs, so that it makes no difference which of them a new
    /// row is.
    fn were_together(&self, rows: &[usize]) -> bool {
        let record = |row: usize| self.change.old[row].record;
        let mut entities = self.renumberer.prior.entities.iter();
        entities.all(|entity| {
            rows.iter().all(|&row| {
                entity.assigned_ids[record(row)] == entity.assigned_ids[record(rows[0])]
            })
        })
    }

    fn pair_in_order(&mut self, group: &RowGroup) {
        for (&from, &to) in group.old.iter().zip(&group.new) {
            self.pair_if_free(from, to);
        }
    }

    fn pair_if_free(&mut self, from: usize, to: usize) {
        if !self.is_paired[from] && self.old_row_of[to].is_none() {
            self.is_paired[from] = true;
            self.old_row_of[to] = Some(from);
        }
    }

    /// The pairs of these rows that are one thing to every entity, and of which neither row has
    /// another such partner.
    fn linked_one_to_one(&self, rows: &RowGroup) -> Result<Vec<(usize, usize)>> {
        let entities = &self.renumberer.reader.rules.entities;
        if rows.old.is_empty()
            || rows.new.is_empty()
            || entities.iter().any(|entity| entity.needs_every_record())
        {
            return Ok(Vec::new());
        }
        let old_rows = by_version(&self.change.old, &rows.old);
        let new_rows = by_version(&self.change.new, &rows.new);
        let (mut links, mut ambiguous) = self.links_between(&old_rows, &new_rows)?;
        self.keep_links_of_every_entity(&mut links)?;

        let mut seen = BTreeSet::new();
        for &version in links.iter().flatten() {
            if !seen.insert(version) {
                ambiguous.insert(version);
            }
        }
        let sure = links
            .iter()
            .filter(|pair| pair.iter().all(|version| !ambiguous.contains(version)));
        Ok(sure
            .map(|[from, to]| (old_rows[from], new_rows[to]))
            .collect())
    }

    /// The pairs of an old and a new version that an outermost entity's match rules link. Also
    /// returns the versions that have too many partners to list.
    fn links_between(
        &self,
        old_rows: &RowsByVersion,
        new_rows: &RowsByVersion,
    ) -> Result<(BTreeSet<Pair>, BTreeSet<RecordIx>)> {
        let entities = &self.renumberer.reader.rules.entities;
        let budgets = &self.renumberer.budgets;
        let records: Vec<RecordIx> = old_rows.keys().chain(new_rows.keys()).copied().collect();
        let mut links = BTreeSet::new();
        let mut ambiguous = BTreeSet::new();
        for (entity, values) in entities.iter().zip(self.values()?) {
            if entity.within.is_some() {
                continue;
            }
            let search = Search {
                values,
                records: &records,
                scope: None,
                registers: Registers::NONE,
                max_pairs: budgets.max_pairs,
            };
            find_links(entity, search, budgets, |one, other| {
                let old = versions_among(one, old_rows);
                let new = versions_among(other, new_rows);
                if old.len() * new.len() > MOST_PAIRS_AT_ONCE {
                    ambiguous.extend(old.into_iter().chain(new));
                    return;
                }
                for from in old {
                    links.extend(new.iter().map(|&to| [from, to]));
                }
            })?;
        }
        Ok((links, ambiguous))
    }

    /// Keeps the pairs that are one thing to every entity: its match rules link them or read
    /// nothing that changed, and no `never` holds.
    fn keep_links_of_every_entity(&self, links: &mut BTreeSet<Pair>) -> Result<()> {
        let reader = self.renumberer.reader;
        let versions = &self.change.versions;
        for (entity, values) in reader.rules.entities.iter().zip(self.values()?) {
            let tests = PairTester::new(entity, values);
            let nevers: Vec<Predicate> = entity
                .nevers
                .iter()
                .map(|rule| Predicate::new(&rule.condition, values))
                .collect();
            let fields = entity.fields_matched();
            links.retain(|&pair @ [from, to]| {
                let is_unedited = versions.digest(reader.metadata, from, &fields)
                    == versions.digest(reader.metadata, to, &fields);
                (is_unedited || tests.rules_met(pair).next().is_some())
                    && !nevers.iter().any(|never| never.holds(from, to))
            });
        }
        Ok(())
    }
}

/// The positions of some changed rows, by their versions.
type RowsByVersion = BTreeMap<RecordIx, usize>;

fn by_version(rows: &[ChangedRow], positions: &[usize]) -> RowsByVersion {
    positions
        .iter()
        .map(|&position| (rows[position].version, position))
        .collect()
}

/// The versions that belong to one of these rows.
fn versions_among(versions: &[RecordIx], rows: &RowsByVersion) -> Vec<RecordIx> {
    versions
        .iter()
        .copied()
        .filter(|version| rows.contains_key(version))
        .collect()
}
