//! `report.html`: a run at a glance, in one file that loads nothing.

mod accuracy;
mod cells;
mod chart;
mod entity;
mod model;
mod sources;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::{Outcome, Summary};
use cells::{figure, number};

pub(crate) const FILE: &str = "report.html";
const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

impl Outcome {
    /// The run as a web page.
    pub fn report(&self) -> String {
        let summary = &self.resolution.summary;
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width";
                meta http-equiv="Content-Security-Policy" content=(CONTENT_SECURITY_POLICY);
                title { "Idemlink run " (summary.run) }
                style { (PreEscaped(include_str!("style.css"))) }
                h1 { "Run " (summary.run) }
                p.note {
                    (number(summary.records)) " records"
                    @for entity in &summary.entities {
                        ", " (number(entity.clusters)) " clusters of " (entity.name)
                    }
                }
                @for objection in &summary.objections {
                    p.warning { "Accepted by --force: " (objection) }
                }
                @for entity in &summary.entities { (entity::section(self, entity)) }
                (exports(summary))
                (sources::section(summary, self.resolution.state.table.fields()))
            }
        };
        page.into_string()
    }
}

fn exports(summary: &Summary) -> Markup {
    html! { @if !summary.exports.is_empty() {
        h2 { "Exports" }
        table {
            thead { tr {
                th { "export" } th { "entity" } th { "where" }
                th.figure { "rows" } th.figure { "left out" }
            } }
            @for export in &summary.exports {
                tr {
                    th { (export.name) }
                    th { (export.entity) }
                    td { (export.filter.as_deref().unwrap_or("")) }
                    (figure(export.rows))
                    (figure(export.clusters - export.rows))
                }
            }
        }
    } }
}
