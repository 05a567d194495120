//! The report's charts of a model: how its scores are spread, and what each field weighs.

use maud::{Markup, html};

use super::cells::number;
use crate::{FieldWeights, ModelDescription, ScoreCounts};

/// The charts are drawn for a phone's width, and grow from there.
const WIDTH: f64 = 360.0;

const SCORES_HEIGHT: f64 = 130.0;
/// The room for the labels of the counts, and above and below the bars.
const LEFT_MARGIN: f64 = 40.0;
const MARGIN: f64 = 20.0;
const SCORES_WIDTH: f64 = WIDTH - LEFT_MARGIN - 10.0;

const ROW_HEIGHT: f64 = 18.0;
/// The room for the names of levels, and for the figure after the longest bar.
const NAMES_WIDTH: f64 = 110.0;
const FIGURE_WIDTH: f64 = 44.0;

/// Rounds a coordinate, so that the page is short and the same on every machine.
fn at(coordinate: f64) -> f64 {
    (coordinate * 10.0).round() / 10.0
}

/// Draws the candidate pairs by their score, on a scale of powers of ten.
pub(super) fn scores(counts: &ScoreCounts, model_cut: f64) -> Markup {
    let cut = counts.fixed_threshold.unwrap_or(model_cut);
    let tallest = counts.linked.iter().chain(&counts.unlinked).max();
    let decades = tallest
        .and_then(|count| count.checked_ilog10())
        .unwrap_or(0)
        + 1;
    let bottom = MARGIN + SCORES_HEIGHT;
    // A count of 1 is half a decade tall.
    let top_of = |count: usize| {
        let share = ((count as f64).log10() + 0.5) / (f64::from(decades) + 0.5);
        at(bottom - share * SCORES_HEIGHT)
    };
    let left_of = |score: f64| at(LEFT_MARGIN + score * SCORES_WIDTH);
    let bins = counts.linked.len() as f64;
    let bar_width = at(SCORES_WIDTH / bins / 2.0 - 1.0);
    let series = [
        ("unlinked", &counts.unlinked, 1.0),
        ("linked", &counts.linked, 1.0 + bar_width),
    ];
    html! {
        h3 { "Candidate pairs by their score" }
        svg.chart.narrow
            viewBox={ "0 0 " (WIDTH) " " (bottom + MARGIN) }
            role="img"
            aria-label="Candidate pairs by their score"
        {
            @for decade in 0..=decades {
                @let y = top_of(10_usize.pow(decade));
                line.grid x1=(left_of(0.0)) x2=(left_of(1.0)) y1=(y) y2=(y) {}
                text.end x=(LEFT_MARGIN - 5.0) y=(at(y + 4.0)) { (power_of_ten(decade)) }
            }
            @for (name, of_series, offset) in series {
                @for (bin, &count) in of_series.iter().enumerate().filter(|&(_, &count)| count > 0) {
                    @let least = bin as f64 / bins;
                    rect.(name)
                        x=(at(left_of(least) + offset))
                        y=(top_of(count))
                        width=(bar_width)
                        height=(at(bottom - top_of(count)))
                    { title { (number(count)) " " (name) ", from " (least) } }
                }
            }
            @for score in [0.0, 0.25, 0.5, 0.75, 1.0] {
                text x=(left_of(score)) y=(bottom + MARGIN - 4.0) { (score) }
            }
            line.cut x1=(left_of(cut)) x2=(left_of(cut)) y1=(MARGIN - 4.0) y2=(bottom) {}
            text.cut x=(left_of(cut.min(0.9))) y=(MARGIN - 8.0) { "cut " (cut) }
        }
        p.note {
            span.key.linked {} "in one cluster " span.key.unlinked {} "in two. "
            "A pair's clusters have a say too, so some end up on the other side of the cut."
        }
    }
}

/// Such as `100`, `10k` or `1M`.
fn power_of_ten(decade: u32) -> String {
    let suffix = ["", "k", "M", "G", "T"][decade as usize / 3];
    format!("{}{suffix}", 10_u32.pow(decade % 3))
}

/// Draws the match weight of each level of each field, all on one scale.
pub(super) fn weights(model: &ModelDescription) -> Markup {
    let levels = model.fields.iter().flat_map(|field| &field.levels);
    let scale = WeightScale::new(levels.map(|level| level.weight));
    html! {
        h3 { "Match weights" }
        p.note { "For a value of typical frequency. Each unit doubles the odds of a match." }
        div.charts {
            @for field in &model.fields { (field_weights(field, &scale)) }
        }
        @if !model.text.is_empty() {
            table {
                thead { tr { th { "in the text of whole records" } th.figure { "weight" } } }
                @for text in &model.text {
                    tr { td { (text.name) } td.figure { (signed(text.weight)) } }
                }
            }
        }
    }
}

fn signed(weight: f64) -> String {
    // Adding zero drops the sign of a negative zero.
    format!("{:+.1}", weight + 0.0).replace('-', "−")
}

/// Places weights between the names of the levels and the chart's right edge.
struct WeightScale {
    least: f64,
    most: f64,
}

impl WeightScale {
    fn new(weights: impl Iterator<Item = f64> + Clone) -> Self {
        let finite = weights.filter(|weight| weight.is_finite());
        Self {
            least: finite.clone().fold(0.0, f64::min),
            most: finite.fold(1.0, f64::max),
        }
    }

    fn left_of(&self, weight: f64) -> f64 {
        let share = (weight.clamp(self.least, self.most) - self.least) / (self.most - self.least);
        at(NAMES_WIDTH + share * (WIDTH - NAMES_WIDTH - FIGURE_WIDTH))
    }
}

fn field_weights(field: &FieldWeights, scale: &WeightScale) -> Markup {
    let height = field.levels.len() as f64 * ROW_HEIGHT;
    let zero = scale.left_of(0.0);
    html! { div {
        h4 { (field.name) }
        svg.chart.narrow
            viewBox={ "0 0 " (WIDTH) " " (height) }
            role="img"
            aria-label={ "Match weights of " (field.name) }
        {
            line.grid x1=(zero) x2=(zero) y1="0" y2=(height) {}
            @for (row, level) in field.levels.iter().enumerate() {
                @let top = row as f64 * ROW_HEIGHT;
                @let end = scale.left_of(level.weight);
                text.start x="0" y=(top + 13.0) { (level.name) }
                rect.against[level.weight < 0.0]
                    x=(end.min(zero)) y=(top + 3.0) width=(at((end - zero).abs())) height="12" {}
                text.start x=(at(end.max(zero) + 4.0)) y=(top + 13.0) { (signed(level.weight)) }
            }
        }
    } }
}
