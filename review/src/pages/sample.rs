//! A sample, one pair at a time. The page shows two records and nothing of how they were scored or
//! linked, since that would sway the label.

use idemlink::Result;
use idemlink::inspect::{EntityOverview, RecordView};
use maud::{Markup, html};
use serde::Deserialize;

use super::queue::tabs;
use super::samples::{draw_form, progress};
use crate::app::{PageContext, optional};
use crate::components::layout::{Page, Section};
use crate::components::widgets::{back_to_skipped, hidden, note_input};
use crate::components::{estimate, side_by_side};
use crate::digests::shortened;
use crate::labelling::{Purpose, SampleProgress};
use crate::urls::{self, Url};

/// The query parameters of `/sample`.
#[derive(Deserialize)]
pub struct SampleParams {
    entity: Option<String>,
    #[serde(rename = "for")]
    purpose: Purpose,
    /// The position in the sample to look from.
    #[serde(default)]
    from: u32,
}

/// A pair that still needs a label.
struct OpenPair {
    position: usize,
    records: [RecordView; 2],
}

/// Shows the first pair without a label from some position on, beside the estimate so far.
pub fn show(context: &mut PageContext, params: SampleParams) -> Result<Page> {
    let entity = context.entity(params.entity.as_deref())?;
    let purpose = params.purpose;
    let from = params.from as usize;
    let sample_url = urls::sample(&entity.name, purpose.name());
    let title = match purpose {
        Purpose::Training => "Training",
        Purpose::Audit => "Audit",
    };
    let heading = html! {
        div.heading {
            (tabs(context, &urls::samples())?)
            span.progress { h1 { (title) ": are these one " (entity.name) "?" } }
        }
    };
    let training = context.training_samples;
    let Some(sample) = SampleProgress::read(context.inspector, training, &entity.name, purpose)?
    else {
        let body = html! {
            (heading)
            section.card.empty { p { "No such sample is drawn." } (draw_form(&entity.name, purpose)) }
        };
        return Ok(Page::new(Section::Review, title, body));
    };
    let body = html! {
        (heading)
        div.with-margin {
            @if let Some(pair) = first_open_pair(context, &sample, from)? {
                (pair_card(context, entity, &pair, &sample_url))
            } @else {
                @let has_skipped = first_open_pair(context, &sample, 0)?.is_some();
                (end_of_sample(&entity.name, purpose, has_skipped, &sample_url))
            }
            aside { (progress_card(&sample, purpose)) }
        }
    };
    // An undo brings back the pair that was labelled last, which is at `from` or before it.
    let mut passed = sample.pairs.iter().take(from + 1);
    let last_labelled = passed.rposition(|pair| pair.is_labelled).unwrap_or(0);
    Ok(Page::new(Section::Review, title, body).with_undo(sample_url.with("from", last_labelled)))
}

/// It passes over a pair whose record has left since the sample was drawn.
fn first_open_pair(
    context: &mut PageContext,
    sample: &SampleProgress,
    from: usize,
) -> Result<Option<OpenPair>> {
    for (position, pair) in sample.pairs.iter().enumerate().skip(from) {
        if !pair.is_labelled
            && let Some(a) = optional(context.inspector.record(&pair.records[0]))?
            && let Some(b) = optional(context.inspector.record(&pair.records[1]))?
        {
            let records = [a, b];
            return Ok(Some(OpenPair { position, records }));
        }
    }
    Ok(None)
}

fn pair_card(
    context: &PageContext,
    entity: &EntityOverview,
    pair: &OpenPair,
    sample_url: &Url,
) -> Markup {
    let next_url = sample_url.clone().with("from", pair.position + 1);
    let headings = pair
        .records
        .each_ref()
        .map(|record| html! { (shortened(&record.name)) });
    let sides = pair.records.each_ref().map(std::slice::from_ref);
    html! {
        section.card {
            form.decide.blind method="post" action="/label" data-upcoming=(next_url) {
                // Enter presses a form's first button, and must not label.
                button hidden disabled {}
                (hidden("entity", &entity.name))
                (hidden("a", &pair.records[0].name))
                (hidden("b", &pair.records[1].name))
                (hidden("run", context.overview.run))
                (hidden("next", sample_url.clone().with("from", pair.position)))
                button.same name="verdict" value="same" data-key="s" { "Same " kbd { "S" } }
                button.apart name="verdict" value="apart" data-key="a" { "Apart " kbd { "A" } }
                a.button href=(next_url) data-key="k" { "Skip " kbd { "K" } }
                (note_input("Note, if any  ( N )"))
            }
            (side_by_side::table(headings, sides, &context.overview.fields, &entity.fields))
        }
    }
}

fn end_of_sample(entity: &str, purpose: Purpose, has_skipped: bool, sample_url: &Url) -> Markup {
    html! {
        section.card.empty {
            @if has_skipped {
                (back_to_skipped(sample_url))
            } @else {
                h1 { "No pair is left to label" }
                (draw_form(entity, purpose))
            }
        }
    }
}

fn progress_card(sample: &SampleProgress, purpose: Purpose) -> Markup {
    html! {
        section.card {
            h2 { "So far" }
            progress value=(sample.label_count()) max=(sample.pairs.len().max(1)) {}
            p { (progress(sample)) }
            @match purpose {
                Purpose::Audit => (estimate::figures(sample.estimate.as_ref())),
                Purpose::Training => p.soft {
                    "The model learns from these labels when it is trained. "
                    a href=(urls::samples()) { "An audit" } " then tells how accurate it is."
                }
            }
        }
    }
}
