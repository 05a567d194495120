//! The forms that change something. All that the app can do is to append to the log of decisions.
//! Each action returns the address of the page to show next.

use idemlink::{Decision, Error, InputKind, Job, Proposal, RecordName, Result, Verdict};
use serde::Deserialize;

use crate::batches::{batch_at, reversal};
use crate::urls::Url;

/// The largest cluster that a record can be taken out of. That stores a decision for each other
/// member, and thousands of decisions in one cluster would stall every run.
pub const MAX_TAKE_OUT_CLUSTER_SIZE: usize = 200;

/// The form for a verdict on the records `a` and `b`.
#[derive(Deserialize)]
pub struct DecideForm {
    verdict: String,
    entity: String,
    a: String,
    b: String,
    /// The number of the decision on this pair that the analyst was shown.
    seen: Option<usize>,
    /// The run that the page showed.
    run: Option<u32>,
    #[serde(default)]
    note: String,
    /// The page to show afterwards.
    #[serde(default)]
    next: String,
}

/// The form that takes a record out of its cluster.
#[derive(Deserialize)]
pub struct TakeOutForm {
    entity: String,
    record: String,
    /// The run that the page showed.
    run: Option<u32>,
    #[serde(default)]
    note: String,
    /// The page to show afterwards.
    #[serde(default)]
    next: String,
}

/// The form that undoes a batch of decisions.
#[derive(Deserialize)]
pub struct UndoForm {
    /// The number of any entry of the batch.
    number: usize,
    /// The page to show afterwards.
    #[serde(default)]
    next: String,
}

/// Stores a verdict on a pair. It replaces a different verdict that stands, but only if the
/// analyst was shown that one.
pub fn decide(job: &Job, author: &str, form: DecideForm) -> Result<Url> {
    check_form_is_current(job, form.run)?;
    let Some(verdict) = Verdict::from_name(&form.verdict) else {
        return Err(Error::input(
            InputKind::Decision,
            format!("`{}` is none of same, apart and undo.", form.verdict),
        ));
    };
    let records = [form.a, form.b];
    let mut verdicts = Vec::new();
    let mut app_note = None;
    let standing = standing_decision(job, &form.entity, &records)?;
    if let Some((number, contrary)) = standing.filter(|(_, other)| other.verdict != verdict) {
        if form.seen != Some(number) {
            return Err(decided_meanwhile(&contrary));
        }
        if verdict != Verdict::Undo {
            verdicts.push(Verdict::Undo);
            app_note = Some(format!("Replaces entry {number}"));
        }
    }
    verdicts.push(verdict);
    let note = combine_notes(app_note, &form.note);
    let proposals: Vec<_> = verdicts
        .into_iter()
        .map(|verdict| Proposal {
            verdict,
            entity: form.entity.clone(),
            records: records.clone(),
            note: note.clone(),
            place: None,
        })
        .collect();
    job.decide(&proposals, author)?;
    Ok(Url::on_site(&form.next))
}

/// Decides that a record is apart from every other member of its cluster.
pub fn take_out(job: &Job, author: &str, form: TakeOutForm) -> Result<Url> {
    check_form_is_current(job, form.run)?;
    let size = job.inspect(|inspector| {
        let record = inspector.record(&form.record)?;
        let clusters =
            inspector.cluster_summaries(&form.entity, record.id(&form.entity).as_slice())?;
        Ok(clusters.first().map_or(0, |cluster| cluster.members.len()))
    })?;
    if size > MAX_TAKE_OUT_CLUSTER_SIZE {
        return Err(Error::input(
            InputKind::Limit,
            format!(
                "{size} records are too many to take one out of. Correct the rule that links them."
            ),
        ));
    }
    let note = combine_notes(Some(format!("Takes {} out", form.record)), &form.note);
    job.take_out(&form.entity, &form.record, note.as_deref(), author)?;
    Ok(Url::on_site(&form.next))
}

/// Reverses what still stands of a batch of decisions.
pub fn undo(job: &Job, author: &str, form: UndoForm) -> Result<Url> {
    let number = form.number;
    let proposals = job.inspect(|inspector| {
        let log = inspector.log()?;
        if !(1..=log.len()).contains(&number) {
            return Err(Error::input(
                InputKind::UnknownName,
                format!("the log has no entry {number}."),
            ));
        }
        Ok(reversal(log, batch_at(log, number - 1)))
    })?;
    if proposals.is_empty() {
        return Err(Error::input(
            InputKind::Decision,
            format!("Nothing of entry {number} stands now, so there is nothing to undo."),
        ));
    }
    job.decide(&proposals, author)?;
    Ok(Url::on_site(&form.next))
}

/// Joins what the app has to say about a batch, and then what the analyst typed, into one note.
pub fn combine_notes(app_note: Option<String>, typed: &str) -> Option<String> {
    let typed = typed.replace(char::is_control, " ");
    match (app_note, typed.trim()) {
        (app_note, "") => app_note,
        (Some(app_note), typed) => Some(format!("{app_note}: {typed}")),
        (None, typed) => Some(typed.to_owned()),
    }
}

/// The decision that stands on a pair, with its number in the log.
fn standing_decision(
    job: &Job,
    entity: &str,
    records: &[String; 2],
) -> Result<Option<(usize, Decision)>> {
    let [Some(a), Some(b)] = records.each_ref().map(|name| RecordName::parse(name)) else {
        return Ok(None);
    };
    job.inspect(|inspector| {
        let log = inspector.log()?;
        let latest = log.iter().rposition(|decision| {
            decision.entity == entity && [(&a, &b), (&b, &a)].contains(&decision.pair())
        });
        Ok(latest
            .filter(|&position| log[position].verdict != Verdict::Undo)
            .map(|position| (position + 1, log[position].clone())))
    })
}

/// The error for a verdict that contradicts a decision which the analyst has not seen.
fn decided_meanwhile(contrary: &Decision) -> Error {
    let Decision { author, a, b, .. } = contrary;
    let verdict = if contrary.verdict == Verdict::Same {
        "the same"
    } else {
        "apart"
    };
    Error::input(
        InputKind::Decision,
        format!(
            "Meanwhile, {author} decided that {a} and {b} are {verdict}, so yours was not stored. \
         Open the pair again to change that."
        ),
    )
}

/// Refuses a form from an earlier run, if its record names may have passed to other records since.
pub fn check_form_is_current(job: &Job, shown_run: Option<u32>) -> Result<()> {
    let Some(shown_run) = shown_run else {
        return Ok(());
    };
    // An update reads no file, so it renumbers nothing.
    let is_outdated = job.inspect(|inspector| {
        Ok(inspector.overview()?.renumbers && !inspector.has_only_updates_after(shown_run)?)
    })?;
    if is_outdated {
        return Err(Error::input(
            InputKind::Decision,
            "The job has run since this page was shown, and its records may have other numbers \
             now. Nothing was stored. Find them again by their cluster's ID.",
        ));
    }
    Ok(())
}
