//! Two records with their clusters, and all that it takes to decide on them.

use idemlink::Result;
use idemlink::inspect::{
    Cause, ClusterSummary, DecisionView, EntityExplanation, EntityOverview, QueuedPair, RecordView,
};
use maud::{Markup, html};

use super::records::{MAX_ROWS, cells, filled_fields, headings};
use super::widgets::{
    cluster_link, counted, hidden, joined, note_input, probability, record_link,
    rules_changed_notice,
};
use super::{candidates, decisions, outreach, rival, rules, side_by_side, weights};
use crate::app::PageContext;
use crate::candidates::{find_candidates, one_per_values};
use crate::digests::shortened;
use crate::urls::{self, Url};

/// Where a pair's page leads.
pub struct Navigation {
    /// The page to show after a decision, on this pair or on a candidate.
    pub after_decision: Url,
    /// The label and the target of a button that leaves without deciding.
    pub leave: Option<(&'static str, Url)>,
    /// The page of the pair that is likely to come next, which `app.js` loads ahead.
    pub upcoming: Option<Url>,
}

/// The two records that are compared.
struct Pair<'p> {
    entity: &'p EntityOverview,
    names: [&'p str; 2],
    explanation: EntityExplanation,
    /// The members of each record's cluster, with that record first. If both records are in one
    /// cluster, each side has only its record.
    sides: [Vec<RecordView>; 2],
}

/// Renders the comparison of two records, with the buttons to decide on them. `queued` is their
/// entry in the review queue, if they came from there.
pub fn show(
    context: &mut PageContext,
    entity: &EntityOverview,
    [a, b]: [&str; 2],
    queued: Option<&QueuedPair>,
    navigation: &Navigation,
) -> Result<Markup> {
    let mut explained = context.inspector.explain(a, b, Some(&entity.name))?;
    let explanation = explained.entities.remove(0);
    let records = explained.records.each_ref();
    let mut ids: Vec<String> = explanation.ids.iter().flatten().cloned().collect();
    ids.dedup();
    let clusters = context.inspector.cluster_summaries(&entity.name, &ids)?;
    let sides = if explanation.together {
        records.map(|record| vec![record.clone()])
    } else {
        records.map(|record| with_other_members(record, &entity.name, &clusters))
    };
    let pair = Pair {
        entity,
        names: records.map(|record| record.name.as_str()),
        explanation,
        sides,
    };
    let field_names = &context.overview.fields;
    let back = &navigation.after_decision;
    Ok(html! {
        @if pair.explanation.rules_changed { (rules_changed_notice()) }
        div.with-margin {
            div {
                section.card {
                    (pair.decision_form(navigation, context.overview.run))
                    (pair.reasons(queued, context.current_url))
                    (pair.values_table(field_names))
                }
                (rules::outcomes_card(&pair.explanation, pair.names))
            }
            aside {
                @if let Some(rival) = &pair.explanation.rival {
                    (rival::card(context, entity, rival, back)?)
                }
                @for cluster in &clusters {
                    @let found = find_candidates(context, entity, cluster)?;
                    (candidates::margin_card(entity, &cluster.id, &found, &ids, back))
                }
            }
        }
        @if pair.sides.iter().any(|side| side.len() > 1) { (pair.members_card(field_names)) }
        (outreach::cards(&entity.name, &pair.explanation.outreach))
        @if !pair.explanation.decisions.is_empty() {
            section.card {
                h2 { "Decisions on these clusters" }
                (decisions::table(&pair.explanation.decisions, context.current_url))
            }
        }
    })
}

/// A record, followed by the other members of whichever of `clusters` it is in.
fn with_other_members(
    record: &RecordView,
    entity: &str,
    clusters: &[ClusterSummary],
) -> Vec<RecordView> {
    let others = clusters
        .iter()
        .filter(|cluster| record.id(entity) == Some(&cluster.id))
        .flat_map(|cluster| &cluster.members)
        .filter(|other| other.name != record.name);
    [record].into_iter().chain(others).cloned().collect()
}

impl Pair<'_> {
    /// The latest decision that stands between the two sides, if there is one.
    fn standing_decision(&self) -> Option<&DecisionView> {
        self.explanation.decisions.iter().rfind(|view| {
            let names = [view.decision.a.to_string(), view.decision.b.to_string()];
            let has_one =
                |side: &Vec<RecordView>| side.iter().any(|record| names.contains(&record.name));
            view.stands && self.sides.iter().all(has_one)
        })
    }

    fn decision_form(&self, navigation: &Navigation, run: u32) -> Markup {
        let standing = self.standing_decision();
        html! {
            form.decide method="post" action="/decide" data-upcoming=[&navigation.upcoming] {
                // Enter presses a form's first button, and must not decide.
                button hidden disabled {}
                (hidden("entity", &self.entity.name))
                (hidden("a", self.names[0]))
                (hidden("b", self.names[1]))
                (hidden("next", &navigation.after_decision))
                (hidden("run", run))
                @if let Some(standing) = standing { (hidden("seen", standing.number)) }
                button.same name="verdict" value="same" data-key="s" { "Same " kbd { "S" } }
                button.apart name="verdict" value="apart" data-key="a" { "Apart " kbd { "A" } }
                @if let Some((label, target)) = &navigation.leave {
                    a.button href=(target) data-key="k" { (label) " " kbd { "K" } }
                }
                (note_input("Note, if any  ( N )"))
            }
        }
    }

    /// Lists why the pair is queued, why it is together or apart, and what was decided on it.
    fn reasons(&self, queued: Option<&QueuedPair>, current_url: &str) -> Markup {
        html! {
            dl.reasons {
                @if let Some(queued) = queued {
                    dt { "Queued for" }
                    dd {
                        (queued.reason) ". "
                        span.soft {
                            "Score " (format!("{:.2}", queued.score))
                            ": the strength of that link from 0 to 1, which orders the queue."
                        }
                    }
                }
                (self.cause_item(current_url))
                @if let Some(rival) = &self.explanation.rival {
                    dt { "The rival" }
                    dd { (rival::sentence(&self.entity.name, rival)) }
                }
                (self.clusters_item())
                @if self.explanation.chain.len() > 1 { (self.chain_item()) }
                (self.conflicts_item())
                @if let Some(view) = self.standing_decision() { (decision_item(view, current_url)) }
            }
        }
    }

    /// Says why the last run put the records together or apart.
    fn cause_item(&self, current_url: &str) -> Markup {
        let explanation = &self.explanation;
        let [a, b] = self.names;
        html! {
            dt { @if explanation.together { "Together, as" } @else { "Apart, as" } }
            dd {
                (explanation.why) "."
                @if let (Cause::Parents, Some(parent)) = (explanation.cause, &self.entity.within) {
                    " "
                    a href=(urls::compare(parent, a, b).with("back", current_url)) {
                        "“Same” needs that decision on the " (parent) " first."
                    }
                }
            }
        }
    }

    /// Gives the model's probability for the clusters, where they are more than the two records.
    fn clusters_item(&self) -> Markup {
        let record_count = self.sides[0].len() + self.sides[1].len();
        html! {
            @if let Some(overall) = self.explanation.cluster_probability.filter(|_| record_count > 2) {
                dt { "As clusters" }
                dd {
                    "Probability that all " (record_count) " records are one "
                    (self.entity.name) ": " b { (probability(overall)) }
                }
            }
        }
    }

    /// Shows the links that lead from the first record to the second.
    fn chain_item(&self) -> Markup {
        html! {
            dt { "The chain" }
            dd {
                (record_link(self.names[0]))
                @for link in &self.explanation.chain {
                    span.soft { " → " (link.by) " → " }
                    (record_link(&link.b))
                }
            }
        }
    }

    /// Warns of the values of `one_per` that both sides have, if there are any.
    fn conflicts_item(&self) -> Markup {
        let left = one_per_values(self.entity, &self.sides[0]);
        let right = one_per_values(self.entity, &self.sides[1]);
        let conflicts = &left & &right;
        html! {
            @if let Some(one_per) = self.entity.one_per.as_ref().filter(|_| !conflicts.is_empty()) {
                dt.warning { "Both have" }
                dd {
                    (joined(conflicts.iter().map(|value| html! { (value) }), ", "))
                    ". “Same” would outrank one per " (one_per) "."
                }
            }
        }
    }

    fn values_table(&self, field_names: &[String]) -> Markup {
        let headings = [self.side_heading(0), self.side_heading(1)];
        let sides = self.sides.each_ref().map(Vec::as_slice);
        match &self.explanation.model {
            Some(model) => weights::table(headings, sides, field_names, model),
            None => side_by_side::table(headings, sides, field_names, &self.entity.fields),
        }
    }

    fn side_heading(&self, side: usize) -> Markup {
        let count = self.sides[side].len();
        html! {
            @if let Some(id) = &self.explanation.ids[side] {
                (cluster_link(&self.entity.name, id))
            } @else {
                "No ID"
            }
            span.soft {
                " " (shortened(self.names[side]))
                @if count > 1 { " and " (counted(count - 1, "other")) }
            }
        }
    }

    /// Lists the records of both sides.
    fn members_card(&self, field_names: &[String]) -> Markup {
        let fields = filled_fields(self.sides.iter().flatten());
        html! {
            section.card {
                h2 { "Their records" }
                div.scroll { table.groups {
                    thead {
                        tr { th { "Cluster" } th { "Record" } (headings(field_names, &fields)) }
                    }
                    @for (side, id) in self.sides.iter().zip(&self.explanation.ids) {
                        tbody {
                            @for (row, record) in side.iter().take(MAX_ROWS).enumerate() {
                                tr {
                                    td {
                                        @if let Some(id) = id.as_ref().filter(|_| row == 0) {
                                            (cluster_link(&self.entity.name, id))
                                        }
                                    }
                                    td { (record_link(&record.name)) }
                                    (cells(record, &fields))
                                }
                            }
                        }
                    }
                } }
            }
        }
    }
}

/// Shows the decision that stands on a pair, and what has changed in its records since.
fn decision_item(view: &DecisionView, current_url: &str) -> Markup {
    let button = html! { button { "Withdraw this decision" } };
    html! {
        dt { "Decided" }
        dd {
            (decisions::sentence(view)) " "
            (decisions::entry_form("/withdraw", view.number, &Url::on_site(current_url), button))
            (decisions::edits(view))
            @if !view.edits.is_empty() {
                div.soft { "Decide it again to confirm it, or the opposite to replace it." }
            }
        }
    }
}
