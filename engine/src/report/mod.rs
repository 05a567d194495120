//! `report.html`: a run at a glance, in one file that loads nothing.

mod accuracy;
mod cells;
mod chart;
mod entity;
mod failure;
mod model;
mod opening;
mod sources;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::{Outcome, Summary};
use cells::figure;
pub(crate) use cells::{number, percent};
pub(crate) use failure::Failure;

pub(crate) const FILE: &str = "report.html";
/// The title of the page, which the run's number follows.
const TITLE: &str = "Idemlink run ";
const STYLE: &str = include_str!("style.css");
const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

impl Outcome {
    /// The run as a web page.
    pub fn report(&self) -> String {
        self.report_after(0)
    }

    /// The report's figures and charts of each entity, to put into another page such as a notebook.
    /// Its styles reach nothing else there.
    pub fn report_fragment(&self) -> String {
        let summary = &self.resolution.summary;
        let style = STYLE.replace(":root {", "& {").replace("body {", "& {");
        let fragment = html! {
            style { ".idemlink-report {" (PreEscaped(style)) (PreEscaped(include_str!("fragment.css"))) "}" }
            div.idemlink-report {
                @for objection in &summary.objections { p.warning { "Forced past a guard: " (objection) } }
                @for warning in &summary.warnings { p.warning { (warning) } }
                @for entity in &summary.entities { (entity::section(self, entity)) }
                (exports(summary))
            }
        };
        fragment.into_string()
    }

    /// The page of a run whose `changes.csv` starts with so many rows of earlier runs.
    pub(crate) fn report_after(&self, earlier_change_count: usize) -> String {
        let summary = &self.resolution.summary;
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width";
                meta http-equiv="Content-Security-Policy" content=(CONTENT_SECURITY_POLICY);
                title { (TITLE) (summary.run) }
                style { (PreEscaped(STYLE)) }
                (opening::section(summary, earlier_change_count))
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
                    (figure(export.left_out))
                }
            }
        }
    } }
}
