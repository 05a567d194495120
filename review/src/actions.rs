//! The forms that change something. All but `apply` only append to the logs of decisions and overrides.
//! Each leads to the page to show next.

use idemlink::inspect::Inspector;
use idemlink::{Error, GoldenEdit, InputKind, Job, Proposal, Result, Updates, Verdict};
use serde::Deserialize;

use crate::urls::Url;

/// The largest cluster that a record can be taken out of. That stores a decision for each other
/// member, and thousands of decisions in one cluster would stall every run.
pub const MAX_TAKE_OUT_CLUSTER_SIZE: usize = 200;

/// The form that takes a record out of its cluster.
#[derive(Deserialize)]
pub struct TakeOutForm {
    entity: String,
    record: String,
    /// The run that the page showed.
    run: Option<u32>,
    /// The [`cluster_version`] that the page showed.
    version: Option<String>,
    #[serde(default)]
    note: String,
    /// The page to show afterwards.
    #[serde(default)]
    next: String,
}

/// A form that takes back an entry of the log.
#[derive(Deserialize)]
pub struct EntryForm {
    number: usize,
    /// The page to show afterwards.
    #[serde(default)]
    next: String,
}

/// The form that sets a golden value, or ends that.
#[derive(Deserialize)]
pub struct OverrideForm {
    entity: String,
    id: String,
    field: String,
    /// The form that clears an override has none.
    value: Option<String>,
    #[serde(default)]
    note: String,
    /// The page to show afterwards.
    #[serde(default)]
    next: String,
}

/// Decides that a record is apart from every other member of its cluster.
pub fn take_out(job: &Job, author: &str, form: TakeOutForm) -> Result<Url> {
    check_form_is_current(job, form.run)?;
    let version =
        job.inspect(|inspector| cluster_version(inspector, &form.entity, &form.record))?;
    if form.version.is_some_and(|shown| shown != version) {
        let message = "The cluster, or the decisions on it, have changed since this page was shown. Nothing \
                       was stored. Load the page again to see what taking the record out would do now.";
        return Err(Error::input(InputKind::Decision, message));
    }
    job.take_out(
        &form.entity,
        &form.record,
        typed_note(&form.note).as_deref(),
        author,
    )?;
    Ok(Url::on_site(&form.next))
}

/// A text that changes with the size of a record's cluster, and with the decisions on that. It refuses a
/// cluster that is too large to take a record out of.
pub fn cluster_version(inspector: &mut Inspector, entity: &str, record: &str) -> Result<String> {
    let record = inspector.record(record)?;
    let Some(id) = record.id(entity) else {
        let message = format!("{} is in no {entity}.", record.name);
        return Err(Error::input(InputKind::Decision, message));
    };
    let summaries = inspector.cluster_summaries(entity, &[id])?;
    let size = summaries.first().map_or(0, |cluster| cluster.members.len());
    if size > MAX_TAKE_OUT_CLUSTER_SIZE {
        let message = format!(
            "{size} records are too many to take one out of. Correct the rule that links them."
        );
        return Err(Error::input(InputKind::Limit, message));
    }
    let decisions = inspector.cluster(entity, id)?.decisions;
    let numbers = decisions.iter().map(|view| view.number);
    Ok(format!("{id} {size} {}", numbers.max().unwrap_or_default()))
}

/// Puts the pairs of a batch back as they were before it.
pub fn undo(job: &Job, author: &str, form: EntryForm) -> Result<Url> {
    job.undo(form.number, author)?;
    Ok(Url::on_site(&form.next))
}

/// Withdraws one decision. An earlier one that it repeated still stands, but none that it replaced.
pub fn withdraw(job: &Job, author: &str, form: EntryForm) -> Result<Url> {
    let batch = job.inspect(|inspector| inspector.batch(form.number))?;
    let Some(view) = batch
        .iter()
        .find(|view| view.number == form.number && view.stands)
    else {
        let message =
            "That decision no longer stands, so nothing was withdrawn. Load the pair again.";
        return Err(Error::input(InputKind::Decision, message));
    };
    if view.is_repeat {
        return undo(job, author, form);
    }
    let decision = &view.decision;
    let proposal = Proposal {
        verdict: Verdict::Undo,
        entity: decision.entity.clone(),
        records: [decision.a.to_string(), decision.b.to_string()],
        note: None,
        place: None,
    };
    job.decide(&[proposal], author)?;
    Ok(Url::on_site(&form.next))
}

/// Sets a golden value, or ends that.
pub fn override_value(job: &Job, author: &str, form: OverrideForm) -> Result<Url> {
    let edit = GoldenEdit {
        entity: Some(form.entity),
        id: form.id,
        field: form.field,
        value: form.value,
        note: typed_note(&form.note),
    };
    job.override_value(&edit, author)?;
    Ok(Url::on_site(&form.next))
}

/// Applies all that is pending, in a commit that reads no source.
pub fn apply(job: &Job) -> Result<Url> {
    let (overview, rules_changed) =
        job.inspect(|inspector| Ok((inspector.overview()?, inspector.rules_changed()?)))?;
    if rules_changed {
        let message = "The rules or the model have changed since the last run, and that would take effect \
                       too. Nothing was applied. The decisions wait for the job's next run.";
        return Err(Error::input(InputKind::Decision, message));
    }
    let pending = Url::new("/pending");
    if overview.pending + overview.pending_overrides == 0 {
        return Ok(pending);
    }
    Ok(pending.with("applied", job.update(&Updates::default())?.run))
}

/// What an analyst typed as a note, on one line.
pub fn typed_note(typed: &str) -> Option<String> {
    let typed = typed.replace(char::is_control, " ");
    Some(typed.trim().to_owned()).filter(|note| !note.is_empty())
}

/// Reads a form's verdict on a pair.
pub fn same_or_apart(name: &str) -> Result<Verdict> {
    let verdict = Verdict::from_name(name).filter(|&verdict| verdict != Verdict::Undo);
    verdict.ok_or_else(|| {
        Error::input(
            InputKind::Decision,
            format!("`{name}` is neither same nor apart."),
        )
    })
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
