//! `decide` and `override`.

use idemlink::{Decision, Error, GoldenEdit, InputKind, Job, Proposal, Result};
use serde_json::json;

use crate::arguments::{Decide, Override, Verdict, author_or_user};
use crate::output::Output;
use crate::report;

pub fn decide(job: &Job, options: &Decide) -> Result<Output> {
    let decisions = store(job, options, &author_or_user(options.author.as_deref()))?;
    let has_model = decisions.iter().any(|decision| {
        let entity = idemlink::internal::rules(job.linker()).entity(&decision.entity);
        entity.is_some_and(|entity| entity.model.is_some())
    });
    Ok(Output::new(
        report::decisions(&decisions, has_model),
        json!({ "decisions": decisions }),
    ))
}

fn store(job: &Job, options: &Decide, author: &str) -> Result<Vec<Decision>> {
    if let Some(file) = &options.from {
        let mut proposals = Proposal::read_all(file)?;
        for proposal in &mut proposals {
            proposal.note = proposal.note.take().or(options.note.clone());
        }
        return job.decide(&proposals, author);
    }
    // The parser has made sure of all that the verdict needs.
    let [entity, a, b] =
        [&options.entity, &options.a, &options.b].map(|text| text.clone().unwrap_or_default());
    let verdict = match options.verdict {
        Some(Verdict::Same) => idemlink::Verdict::Same,
        Some(Verdict::Apart) => idemlink::Verdict::Apart,
        Some(Verdict::Undo) | None => idemlink::Verdict::Undo,
        Some(Verdict::Out) if options.b.is_some() => {
            let message = "`out` takes one record. To part two, use `apart`.";
            return Err(Error::input(InputKind::Usage, message));
        }
        Some(Verdict::Out) => return job.take_out(&entity, &a, options.note.as_deref(), author),
    };
    let proposal = Proposal {
        verdict,
        entity,
        records: [a, b],
        note: options.note.clone(),
        place: None,
    };
    job.decide(&[proposal], author)
}

pub fn override_value(job: &Job, options: &Override) -> Result<Output> {
    let edit = GoldenEdit {
        entity: options.entity.clone(),
        id: options.id.clone(),
        field: options.field.clone(),
        value: options.value.clone(),
        note: options.note.clone(),
    };
    let entries = job.override_value(&edit, &author_or_user(options.author.as_deref()))?;
    let Override { id, field, .. } = options;
    let text = match &options.value {
        Some(value) => format!(
            "From the next run on, the {field} of {id} is \"{}\".",
            value.trim()
        ),
        None => format!("From the next run on, the {field} of {id} comes from its records again."),
    };
    Ok(Output::new(text, json!({ "overrides": entries })))
}
