//! How each rule judges two records.

use idemlink::inspect::{EntityExplanation, RuleOutcome, TestOutcome};
use maud::{Markup, html};

use super::widgets::record_link;
use crate::digests::shortened;

/// A card with every test of every rule on two records.
pub fn outcomes_card(explanation: &EntityExplanation, records: [&str; 2]) -> Markup {
    html! {
        section.card {
            h2 { "The rules, on these two records" }
            div.scroll { table.rules {
                thead {
                    tr {
                        th { "Rule" }
                        th { "Test" }
                        @for name in records { th { (record_link(name)) } }
                    }
                }
                @for outcome in &explanation.rules { (rule_rows(outcome)) }
            } }
        }
    }
}

/// A row for each test of a rule, with the rule's name beside them all.
fn rule_rows(rule: &RuleOutcome) -> Markup {
    html! {
        tbody {
            @for (row, test) in rule.tests.iter().enumerate() {
                tr {
                    @if row == 0 {
                        th scope="rowgroup" rowspan=(rule.tests.len()) title=(rule.condition) {
                            span.soft { (rule.kind) } " " (rule.name) " "
                            @if rule.holds {
                                span.badge.pending { "holds" }
                            } @else {
                                span.badge { "fails" }
                            }
                        }
                    }
                    (test_cells(test))
                }
            }
        }
    }
}

/// Whether a test holds, and the values that it compared.
fn test_cells(test: &TestOutcome) -> Markup {
    html! {
        td {
            @if test.holds { span.agrees { "✓ " } } @else { span.differs { "✗ " } }
            code { (test.test) }
            @if let Some(measured) = test.measured { span.soft { " found " (measured) } }
        }
        @for values in [&test.a, &test.b] { td { (shortened(&values.join("; "))) } }
    }
}
