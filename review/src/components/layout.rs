//! What surrounds every page, and the pages that only say what went wrong.

use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use idemlink::Result;
use maud::{DOCTYPE, Markup, html};

use super::decisions::undo_bar;
use super::widgets::{tab, time};
use crate::app::PageContext;
use crate::urls::{self, Url};

/// The tab of the top menu that a page belongs under.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Section {
    Review,
    Search,
    Compare,
    Pending,
    Decisions,
    Runs,
}

/// A rendered page, before the menu is put around it.
pub struct Page {
    section: Section,
    /// Browsers keep titles in their history, so none holds a record's values.
    title: String,
    body: Markup,
    /// Where an undo leads. It is set on pages where one can decide, which get the undo bar.
    after_undo: Option<Url>,
}

impl Page {
    /// A page with no undo bar.
    pub fn new(section: Section, title: impl Into<String>, body: Markup) -> Self {
        Self {
            section,
            title: title.into(),
            body,
            after_undo: None,
        }
    }

    /// Adds the bar that undoes the analyst's last decision, and then leads to `after_undo`.
    pub fn with_undo(self, after_undo: Url) -> Self {
        Self {
            after_undo: Some(after_undo),
            ..self
        }
    }
}

fn document(status: StatusCode, title: &str, menu: Markup, body: Markup) -> Response {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · Idemlink" }
                link rel="icon" href="/icon.svg";
                link rel="stylesheet" href="/app.css";
                script src="/app.js" defer {}
            }
            body {
                header.top {
                    a.brand href="/" { img src="/icon.svg" alt=""; "Idemlink" }
                    (menu)
                }
                (body)
            }
        }
    };
    (status, Html(page.into_string())).into_response()
}

/// Puts the menu above a page, and the undo bar below it if it has one.
pub fn full_page(page: Page, context: &mut PageContext, can_sign_out: bool) -> Result<Response> {
    let menu = menu(context, page.section, can_sign_out);
    let footer = match page.after_undo {
        Some(next) => undo_bar(context, next)?,
        None => html! {},
    };
    let body = html! { main { (page.body) } (footer) };
    Ok(document(StatusCode::OK, &page.title, menu, body))
}

fn menu(context: &PageContext, current: Section, can_sign_out: bool) -> Markup {
    let overview = context.overview;
    let pending = Some(overview.pending + overview.pending_overrides).filter(|&count| count > 0);
    let sections = [
        (Section::Review, "/queue", "Review", None),
        (Section::Search, "/search", "Search", None),
        (Section::Compare, "/compare", "Compare", None),
        (Section::Pending, "/pending", "Pending", pending),
        (Section::Decisions, "/decisions", "Decisions", None),
        (Section::Runs, "/runs", "Runs", None),
    ];
    html! {
        nav.tabs aria-label="Sections" {
            @for (section, path, label, count) in sections {
                (tab(&Url::new(path), section == current, label, count))
            }
        }
        form action="/search" role="search" {
            input type="search" name="q" data-key="/" autocomplete="off" aria-label="Search"
                placeholder="Search  ( / )";
        }
        a.soft href=(urls::run(overview.run)) {
            "Run " (overview.run) ", " (time(&overview.time))
        }
        span.analyst { (context.analyst) }
        @if can_sign_out {
            form method="post" action="/sign-out" { button.quiet { "Sign out" } }
        }
    }
}

/// A page without the menu, which needs neither the rule file nor the store.
pub fn standalone_page(status: StatusCode, title: &str, body: Markup) -> Response {
    document(
        status,
        title,
        html! {},
        html! { main.narrow { section.card { h1 { (title) } (body) } } },
    )
}

/// The page for a request that is not allowed.
pub fn refusal(status: StatusCode, why: &str) -> Response {
    standalone_page(status, "Refused", html! { p { (why) } })
}

/// The page for a request that failed, with a button to go back.
pub fn problem(status: StatusCode, message: &str) -> Response {
    let body = html! {
        (super::widgets::message(message))
        p { a.button href="/" data-back { "Go back" } }
    };
    standalone_page(status, "That did not work", body)
}

/// The page that shows an error in the rule file.
pub fn broken_rules(message: &str) -> Response {
    let body = html! { pre { (message) } p { "Correct it, and load this page again." } };
    standalone_page(
        StatusCode::INTERNAL_SERVER_ERROR,
        "The rule file has an error",
        body,
    )
}
