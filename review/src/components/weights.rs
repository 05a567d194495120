//! Two records side by side under a model, with a waterfall chart of their match weights.
//!
//! The model weighs the two records, and not their clusters. So a row leads with the values of
//! those two, which its sign and its bar are about, and gives the other members' values below.

use idemlink::inspect::RecordView;
use idemlink::{FieldWeight, MatchWeights};
use maud::{Markup, html};

use super::records::filled_fields;
use super::side_by_side::{Agreement, SideValues};
use super::widgets::probability;

/// A row of the table between the prior and the total.
struct Row<'w> {
    name: &'w str,
    /// The position of its field, unless it is evidence of no one field.
    field: Option<usize>,
    /// What it adds, unless the model does not read it.
    evidence: Option<&'w FieldWeight>,
    /// The sum of the weights before it, and with it.
    span: [f64; 2],
}

/// A table with a row for each field and for any other evidence. Each side is a cluster's records,
/// with the one that was weighed first.
pub fn table(
    headings: [Markup; 2],
    sides: [&[RecordView]; 2],
    field_names: &[String],
    model: &MatchWeights,
) -> Markup {
    let rows = rows(sides, field_names, model);
    let total = rows.last().map_or(model.start, |row| row.span[1]);
    let axis = Axis::new(model, &rows);
    html! {
        table.sides.weighed {
            thead {
                tr {
                    td {} th { (headings[0]) } td.sign {} th { (headings[1]) }
                    th.weight { "Match weight " span.soft { "of these two records" } }
                }
            }
            tbody {
                tr.prior {
                    td.soft colspan="4" { "Any two records start at" }
                    td.weight { (axis.entry([0.0, model.start], "")) }
                }
                @for row in &rows {
                    tr.unmatched[row.evidence.is_none()] {
                        th scope="row" { (row.name) }
                        (value_cells(row, sides))
                        td.weight {
                            @if let Some(evidence) = row.evidence {
                                (axis.entry(row.span, evidence.level.unwrap_or("not compared")))
                            }
                        }
                    }
                }
                tr.total {
                    td colspan="4" { (conclusion(model)) }
                    td.weight { (axis.entry([0.0, total], "in all")) }
                }
            }
        }
        p.soft.footnote {
            "Each unit of weight doubles the odds, and the dashed line is the cut. A field counts "
            "only for what it adds to those above it."
        }
    }
}

/// The fields that either side has a value of, and then the evidence that is of no one field.
fn rows<'w>(
    sides: [&[RecordView]; 2],
    field_names: &'w [String],
    model: &'w MatchWeights,
) -> Vec<Row<'w>> {
    let mut rows = Vec::new();
    for field in filled_fields(sides.into_iter().flatten()) {
        let name = &field_names[field];
        rows.push(Row {
            name,
            field: Some(field),
            evidence: model.fields.iter().find(|evidence| evidence.name == *name),
            span: [0.0; 2],
        });
    }
    for evidence in &model.fields {
        let is_listed = rows.iter().any(|row| row.name == evidence.name);
        if !is_listed && (evidence.level.is_some() || evidence.weight != 0.0) {
            rows.push(Row {
                name: &evidence.name,
                field: None,
                evidence: Some(evidence),
                span: [0.0; 2],
            });
        }
    }
    let mut sum = model.start;
    for row in &mut rows {
        let before = sum;
        sum += row.evidence.map_or(0.0, |evidence| evidence.weight);
        row.span = [before, sum];
    }
    rows
}

fn value_cells(row: &Row, sides: [&[RecordView]; 2]) -> Markup {
    let Some(field) = row.field else {
        return html! { td colspan="3" {} };
    };
    let [left, right] = sides.map(|records| SideValues::of(&records[..1], field));
    let [all_left, all_right] = sides.map(|records| SideValues::of(records, field));
    html! {
        td { (left.facing(&right)) (all_left.beyond(&left, &all_right)) }
        (agreement(row.evidence, left.agreement(&right)).cell())
        td { (right.facing(&left)) (all_right.beyond(&right, &all_left)) }
    }
}

/// The agreement as the model sees it, for which a typing error or a nickname is no difference.
fn agreement(evidence: Option<&FieldWeight>, of_values: Agreement) -> Agreement {
    let Some(evidence) = evidence else {
        return of_values;
    };
    match evidence.level {
        None => Agreement::Unknown,
        Some(_) if of_values == Agreement::Equal => Agreement::Equal,
        Some("different" | "generation") => Agreement::Different,
        Some(_) => Agreement::Partial,
    }
}

fn conclusion(model: &MatchWeights) -> Markup {
    html! {
        "Probability that these two records are one: " b { (probability(model.probability)) }
        div.others {
            "The cut is " (model.cut) ", and the likeliest relation is " q { (model.relation) } "."
            @if !model.is_compared { " The model's blocking leaves the pair out." }
        }
    }
}

/// The range of weights that all bars of a chart share.
struct Axis {
    lowest: f64,
    highest: f64,
    /// The weight from which the probability reaches the cut.
    cut: f64,
}

impl Axis {
    fn new(model: &MatchWeights, rows: &[Row]) -> Self {
        let cut = (model.cut / (1.0 - model.cut)).log2().clamp(-40.0, 40.0);
        let mut weights = vec![0.0, cut, model.start];
        weights.extend(rows.iter().map(|row| row.span[1]));
        Self {
            lowest: weights.iter().copied().fold(0.0, f64::min) - 1.0,
            highest: weights.iter().copied().fold(0.0, f64::max) + 1.0,
            cut,
        }
    }

    /// A difference of weights, as a share of the chart's width.
    fn length(&self, weight: f64) -> String {
        format!("{:.1}%", 100.0 * weight / (self.highest - self.lowest))
    }

    /// A weight with its level, beside its bar. The content security policy forbids a style in an
    /// attribute, so the bar is a picture.
    fn entry(&self, [from, to]: [f64; 2], level: &str) -> Markup {
        let weight = ((to - from) * 10.0).round() / 10.0 + 0.0;
        let cut = self.length(self.cut - self.lowest);
        html! {
            div.step.agrees[weight > 0.0].differs[weight < 0.0] {
                b.figure { @if weight == 0.0 { "0" } @else { (format!("{weight:+.1}")) } }
                span.level { (level.replace('_', " ")) }
                svg aria-hidden="true" {
                    rect x=(self.length(from.min(to) - self.lowest))
                        width=(self.length(weight.abs())) y="15%" height="70%" rx="2" {}
                    line x1=(cut) x2=(cut) y1="0" y2="100%" {}
                }
            }
        }
    }
}
