//! Finds the cause of each change to an ID: the rule, decision or constraint behind it, and what is
//! different from the prior run.

use std::sync::Arc;

use idemlink_records::{
    Change, ChangeKind, Clusters, EntityResult, EntityState, IdIx, Reason, RecordIx, Status,
    Verdict,
};
use idemlink_rules::Entity;
use rayon::prelude::*;

use super::cause::{Cause, Trigger};
use super::turnover::Turnover;
use crate::pairs::{Pair, PairTester, are_together};
use crate::run::Run;
use crate::separation::Constraint;
use crate::summary::ChangeExample;

const EXAMPLES_PER_KIND: usize = 5;
/// The kinds of change that move records between IDs, in the order in which examples are listed.
const KINDS_SHOWN: [ChangeKind; 4] = [
    ChangeKind::Merged,
    ChangeKind::Split,
    ChangeKind::Restored,
    ChangeKind::Moved,
];
/// Bounds the search for a link in a huge cluster, which may take part in thousands of changes.
const MOST_PAIRS_TRIED: usize = 2_000;

/// What the causes of one entity's changes are found from.
pub(super) struct Causes<'a> {
    pub run: &'a Run<'a>,
    pub entity: &'a Entity,
    pub tests: &'a PairTester<'a>,
    pub prior: &'a EntityState,
    pub state: &'a EntityState,
    pub result: &'a EntityResult,
    /// The clusters of the entity that this one is within.
    pub parents: Option<&'a Clusters>,
    /// For each record, whether a field that the entity reads was edited.
    pub edited: &'a [bool],
}

/// An entity's changes, explained.
#[derive(Default)]
pub(super) struct Explained {
    /// The cause of each of the [changes to earlier IDs](EntityResult::changes_but_creations).
    pub causes: Vec<Arc<str>>,
    /// The first few changes of each kind.
    pub examples: Vec<ChangeExample>,
}

/// What a change asks. All records that went from one ID to another ask the same as the merge or
/// the split that took them, so the answer is found once.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Question {
    /// The change was made before linking, by a prior table or an earlier run's IDs.
    Adopted,
    /// Why are records of the first ID now under the second?
    Transfer(IdIx, IdIx),
    Restoration(IdIx),
    Retirement(IdIx),
    /// Why has this record no ID any more?
    Unplaced(RecordIx),
}

impl Causes<'_> {
    pub fn explain(&self) -> Explained {
        let changes: Vec<Change> = self.result.changes_but_creations().copied().collect();
        if changes.is_empty() {
            return Explained::default();
        }
        let turnover = Turnover::new(self.run, self.prior, self.state, self.result, &changes);
        let questions: Vec<Question> = changes.iter().map(|change| self.question(change)).collect();
        let mut distinct = questions.clone();
        distinct.sort_unstable();
        distinct.dedup();
        let answers: Vec<Arc<str>> = distinct
            .par_iter()
            .map(|&question| self.answer(&turnover, question).without_names().into())
            .collect();
        let causes = questions.iter().map(|question| {
            let position = distinct.partition_point(|other| other < question);
            Arc::clone(&answers[position])
        });

        let mut examples = Vec::new();
        for kind in KINDS_SHOWN {
            let of_kind = changes.iter().filter(|change| change.kind == kind);
            for change in of_kind.take(EXAMPLES_PER_KIND) {
                examples.push(self.example(&turnover, change));
            }
        }
        Explained {
            causes: causes.collect(),
            examples,
        }
    }

    fn example(&self, turnover: &Turnover, change: &Change) -> ChangeExample {
        let cause = self.answer(turnover, self.question(change));
        let table = self.run.table;
        let ledger = &self.state.ledger;
        let records = match &change.record {
            Some(moved) => std::slice::from_ref(moved),
            None => &cause.records,
        };
        let names = records.iter().map(|&record| table.name(record).to_string());
        ChangeExample {
            change: change.kind,
            id: ledger.text(change.id).to_owned(),
            to_id: change.to.map(|id| ledger.text(id).to_owned()),
            records: names.collect(),
            cause: cause.with_names(table),
        }
    }

    fn question(&self, change: &Change) -> Question {
        if self.was_adopted(change) {
            return Question::Adopted;
        }
        match (change.to, change.record) {
            (Some(to), _) => Question::Transfer(change.id, to),
            (None, Some(record)) => Question::Unplaced(record),
            (None, None) if change.kind == ChangeKind::Retired => Question::Retirement(change.id),
            (None, None) => Question::Restoration(change.id),
        }
    }

    /// Whether the state that the run started from had this change already.
    fn was_adopted(&self, change: &Change) -> bool {
        match change.record {
            Some(record) => self.prior_id(record) != Some(change.id),
            None if change.kind == ChangeKind::Split => false,
            None => self.prior_status(change.id) == Some(self.state.ledger.statuses[change.id]),
        }
    }

    fn answer(&self, turnover: &Turnover, question: Question) -> Cause {
        match question {
            Question::Adopted => Cause::new([], "the adopted IDs have it so"),
            Question::Transfer(from, to) => self.why_transferred(turnover, from, to),
            Question::Restoration(id) => self.why_restored(turnover, id),
            Question::Retirement(id) => match turnover.former_members(id) {
                [] => Cause::new([], "all its records have left"),
                records => Cause::new([], "its records can no longer be placed")
                    .with_trigger(self.rules_change().or_else(|| self.first_edit(records))),
            },
            Question::Unplaced(record) => Cause::new([record], "it can no longer be placed")
                .with_trigger(self.rules_change().or_else(|| self.first_edit(&[record]))),
        }
    }

    /// The records that have this ID now.
    fn members(&self, turnover: &Turnover, id: IdIx) -> &[RecordIx] {
        match turnover.cluster(id) {
            Some(cluster) => self.result.clusters.members(cluster),
            None => &[],
        }
    }

    fn prior_id(&self, record: RecordIx) -> Option<IdIx> {
        self.run.prior_id(self.prior, record)
    }

    fn prior_status(&self, id: IdIx) -> Option<Status> {
        self.prior.ledger.statuses.get(id.index()).copied()
    }

    fn why_restored(&self, turnover: &Turnover, id: IdIx) -> Cause {
        let members = self.members(turnover, id);
        match members.iter().find_map(|&record| self.prior_id(record)) {
            Some(from) => self.why_transferred(turnover, from, id),
            None => Cause::new(members.first().copied(), "it has returned"),
        }
    }

    /// Records either joined a cluster that was there, or parted from the others of their ID.
    fn why_transferred(&self, turnover: &Turnover, from: IdIx, to: IdIx) -> Cause {
        let former_members = turnover.former_members(from).iter();
        let (movers, left_behind): (Vec<RecordIx>, Vec<RecordIx>) =
            former_members.partition(|&&record| self.state.assigned_ids[record] == Some(to));
        if movers.is_empty() {
            let finding = "a record that has returned, or follows one that left, is there";
            return Cause::new([], finding);
        }
        let was_there = self.prior_status(to) == Some(Status::Live);
        let members = self.members(turnover, to).iter().copied();
        let others: Vec<RecordIx> = members
            .filter(|&record| self.prior_id(record) != Some(from))
            .take(MOST_PAIRS_TRIED)
            .collect();
        if !others.is_empty() && (was_there || left_behind.is_empty()) {
            self.why_joined(turnover, from, &movers, &others)
        } else {
            self.why_parted(turnover, from, &movers, &left_behind)
        }
    }

    /// Tells what joins the records that come from an ID to the others of their cluster.
    fn why_joined(
        &self,
        turnover: &Turnover,
        from: IdIx,
        movers: &[RecordIx],
        others: &[RecordIx],
    ) -> Cause {
        let clusters = &self.result.clusters;
        let is_within = |&[a, b]: &Pair| {
            are_together(clusters, [a, b])
                && are_together(clusters, [a, movers[0]])
                && self.prior_id(a) != self.prior_id(b)
        };
        if let Some(pair) = turnover.newly_decided(from, Verdict::Same).find(is_within) {
            return Cause::new(pair, "joined by a decision");
        }
        let undone = turnover.newly_decided(from, Verdict::Undo).find(is_within);
        let undone = undone.map(|_| Trigger::other("a decision was undone"));
        if let Some((rule, pair)) = self.first_link(movers, others) {
            let trigger = undone
                .or_else(|| self.rules_change())
                .or_else(|| self.arrival(pair[1]))
                .or_else(|| self.first_edit(&pair))
                .or_else(|| self.merge_of_parents(pair))
                .or_else(|| self.first_edit(movers))
                .or_else(|| self.departure(turnover, from));
            return Cause::new(pair, format!("linked by {rule}")).with_trigger(trigger);
        }
        let finding = match self.state.reasons[movers[0]] {
            Reason::Assumed => "placed by assume_one",
            Reason::Decision => "joined by a decision",
            Reason::Prior => "held by a prior link",
            Reason::Rule(_) | Reason::Alone => "joined through other records",
        };
        let pair = [movers[0], others[0]];
        Cause::new(pair, finding).with_trigger(undone.or_else(|| self.merge_of_parents(pair)))
    }

    /// Tells why some records are no longer with those that they shared an ID with.
    fn why_parted(
        &self,
        turnover: &Turnover,
        from: IdIx,
        movers: &[RecordIx],
        left_behind: &[RecordIx],
    ) -> Cause {
        let Some(&stayer) = left_behind.first() else {
            let finding = "its earlier ID went to other records, or it has an older one again";
            return Cause::new([movers[0]], finding);
        };
        let is_across = |&pair: &Pair| !are_together(&self.result.clusters, pair);
        if let Some(pair) = turnover.newly_decided(from, Verdict::Apart).find(is_across) {
            return Cause::new(pair, "parted by a decision");
        }
        if let Some(pair) = turnover.newly_decided(from, Verdict::Undo).find(is_across) {
            return Cause::new(pair, "the decision that joined them was undone");
        }
        let trigger = self
            .rules_change()
            .or_else(|| self.first_edit(movers))
            .or_else(|| self.first_edit(left_behind))
            .or_else(|| self.departure(turnover, from));
        if let Some((rule, pair)) = self.first_link(movers, left_behind) {
            let obstacle = self.obstacle(pair, movers, left_behind);
            return Cause::new(pair, format!("{rule} holds, but {obstacle}")).with_trigger(trigger);
        }
        let finding = match self.prior_reason(movers[0]) {
            "" => String::from("no longer linked"),
            "assumed" => String::from("no longer placed by assume_one"),
            "prior" => String::from("no longer held by a prior link"),
            "decision" => String::from("no longer held by a decision"),
            rule => format!("no longer linked by {rule}"),
        };
        let trigger = trigger
            .or_else(|| {
                self.split_of_parents([movers[0], stayer])
                    .map(Trigger::Other)
            })
            .or_else(|| self.crowded_value(movers[0]))
            .unwrap_or_else(|| Trigger::other("what joined them is gone"));
        Cause::new([movers[0], stayer], finding).with_trigger(Some(trigger))
    }

    fn prior_reason(&self, record: RecordIx) -> &str {
        let place = self.run.edits.prior_places[record];
        place.map_or("", |before| self.prior.reason_of(before.index()))
    }

    /// The first pair between two groups that meets a match rule, with the name of that rule.
    fn first_link(&self, ones: &[RecordIx], others: &[RecordIx]) -> Option<(&str, Pair)> {
        pairs_between(ones, others).find_map(|pair| {
            let rule = self.tests.rules_met(pair).next()?;
            Some((self.entity.matches[rule].name.as_str(), pair))
        })
    }

    /// What keeps two groups apart although a rule holds for this pair between them.
    fn obstacle(&self, pair: Pair, ones: &[RecordIx], others: &[RecordIx]) -> String {
        if let Some(split) = self.split_of_parents(pair) {
            return split;
        }
        let pairs = pairs_between(ones, others);
        match self.tests.constraint(self.run.prepared, pairs) {
            Some((Constraint::Never(never), _)) => format!("never.{} parts them", never.name),
            Some((Constraint::Register, _)) => String::from("each has a row of the register"),
            Some((Constraint::OnePer(_), _)) => String::from("one_per parts them"),
            None => String::from("an earlier decision or other records keep them apart"),
        }
    }

    fn parent_name(&self) -> Option<&str> {
        Some(&self.run.rules.entities[self.entity.within?].name)
    }

    fn rules_change(&self) -> Option<Trigger> {
        let prior = self.prior.fingerprint?;
        let text = match self.entity.model {
            Some(_) => "the rules or the model changed",
            None => "the rules changed",
        };
        (self.state.fingerprint != Some(prior)).then(|| Trigger::other(text))
    }

    fn arrival(&self, record: RecordIx) -> Option<Trigger> {
        let is_new = self.run.edits.prior_places[record].is_none();
        is_new.then_some(Trigger::Arrival(record))
    }

    fn departure(&self, turnover: &Turnover, id: IdIx) -> Option<Trigger> {
        let has_lost = turnover.has_lost_a_record(id);
        has_lost.then(|| Trigger::other("a record of theirs has left"))
    }

    fn first_edit(&self, records: &[RecordIx]) -> Option<Trigger> {
        let &record = records.iter().find(|&&record| self.edited[record])?;
        let read = self.entity.fields_read();
        let edited = self.run.edits.edited_fields(record);
        let names: Vec<&str> = edited
            .filter(|field| read.contains(field))
            .map(|field| self.run.rules.fields[field].name.as_str())
            .collect();
        Some(Trigger::Edit(record, names.join(", ")))
    }

    fn split_of_parents(&self, pair: Pair) -> Option<String> {
        let parent = self.parent_name()?;
        let are_apart = !are_together(self.parents?, pair);
        are_apart.then(|| format!("they are no longer in one {parent}"))
    }

    fn merge_of_parents(&self, [a, b]: Pair) -> Option<Trigger> {
        let parent = self.parent_name()?;
        let prior = self.run.prior.entity(parent)?;
        let were_apart = self.run.prior_id(prior, a) != self.run.prior_id(prior, b);
        were_apart.then(|| Trigger::other(format!("they are now in one {parent}")))
    }

    /// A field that the match rules read, and in which the record has a crowded value.
    fn crowded_value(&self, record: RecordIx) -> Option<Trigger> {
        let prepared = self.run.prepared;
        let field = self.entity.fields_matched().into_iter().find(|&field| {
            let cleaned = prepared.cleaned.columns[field].cells.of(record);
            prepared.matchable[field].cells.of(record).len() < cleaned.len()
        })?;
        let name = &self.run.rules.fields[field].name;
        Some(Trigger::other(format!("too many records share its {name}")))
    }
}

/// The first pairs between two groups of records.
fn pairs_between(ones: &[RecordIx], others: &[RecordIx]) -> impl Iterator<Item = Pair> + Clone {
    let pairs = ones
        .iter()
        .flat_map(move |&a| others.iter().map(move |&b| [a, b]));
    pairs.take(MOST_PAIRS_TRIED)
}
