//! Each entity's samples for training and for an audit: how far they are labelled, and how to draw more.

use idemlink::Result;
use idemlink::inspect::EntityOverview;
use maud::{Markup, html};
use serde::Deserialize;

use super::queue::tabs;
use crate::app::PageContext;
use crate::components::estimate;
use crate::components::layout::{Page, Section};
use crate::components::widgets::{counted, hidden, with_commas};
use crate::labelling::{MAX_SAMPLE_SIZE, Purpose, SampleProgress};
use crate::urls;

const DEFAULT_TRAINING_SIZE: usize = 20;
const DEFAULT_AUDIT_SIZE: usize = 200;

/// The page `/samples` takes no query parameters.
#[derive(Deserialize)]
pub struct SamplesParams {}

/// Shows a card for each entity's audit, and one for its training if it has a model.
pub fn show(context: &mut PageContext, _: SamplesParams) -> Result<Page> {
    let body = html! {
        div.heading {
            (tabs(context, &urls::samples())?)
            span.progress { h1 { "Samples" } }
        }
        div.halves {
            @for entity in &context.overview.entities {
                @if entity.has_model { (card(context, entity, Purpose::Training)?) }
                (card(context, entity, Purpose::Audit)?)
            }
        }
    };
    Ok(Page::new(Section::Review, "Samples", body))
}

fn card(context: &mut PageContext, entity: &EntityOverview, purpose: Purpose) -> Result<Markup> {
    let training = context.training_samples;
    let sample = SampleProgress::read(context.inspector, training, &entity.name, purpose)?;
    Ok(html! {
        section.card {
            @match purpose {
                Purpose::Training => {
                    h2 { "Teach the " (entity.name) " model" }
                    p.soft {
                        "These are the pairs that the model would learn most from. They are chosen "
                        "for being hard, so they say nothing of its accuracy."
                    }
                }
                Purpose::Audit => {
                    h2 { "Audit the " (entity.name) " clusters" }
                    p.soft {
                        "These pairs are drawn at random, and their labels give an estimate of "
                        "precision and recall. A second draw from one run extends the first."
                    }
                }
            }
            @if let Some(sample) = &sample {
                p {
                    (progress(sample))
                    @if sample.label_count() < sample.pairs.len() {
                        " " a.button.primary href=(urls::sample(&entity.name, purpose.name())) { "Label" }
                    }
                }
                @if purpose == Purpose::Audit { (estimate::figures(sample.estimate.as_ref())) }
            }
            (draw_form(&entity.name, purpose))
        }
    })
}

/// Says how many of a sample's pairs have a label.
pub fn progress(sample: &SampleProgress) -> Markup {
    html! {
        (with_commas(sample.label_count())) " of " (counted(sample.pairs.len(), "pair"))
        " from run " (sample.run) " labelled."
    }
}

/// The form that draws more pairs.
pub fn draw_form(entity: &str, purpose: Purpose) -> Markup {
    let size = match purpose {
        Purpose::Training => DEFAULT_TRAINING_SIZE,
        Purpose::Audit => DEFAULT_AUDIT_SIZE,
    };
    html! {
        form.row.draw method="post" action="/draw" {
            (hidden("entity", entity))
            (hidden("for", purpose.name()))
            label {
                input type="number" name="size" value=(size) min="1" max=(MAX_SAMPLE_SIZE) required;
                " pairs"
            }
            button { "Draw" }
            @if purpose == Purpose::Training {
                button name="train" value="true" { "Train on the labels, and draw" }
            }
        }
    }
}
