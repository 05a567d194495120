//! What search takes for a hit, and what for a near miss.

use super::browser::{App, Browser};
use crate::support::{Job, says};

const HOMES: &str = "
fields = { name = 'surname', home = 'address', phone = 'phone', born = 'date' }
entities.home.match.by_phone = 'same(phone)'";
const ROWS: &str = "id,name,home,phone,born \
    / 1,Osei,40 W 9 ST,(212) 555-0101,2021-03-14 \
    / 2,Quill,40 East 9th Street,212 555 0102, \
    / 3,Ito,7 Saint Marks Avenue Apartment 2,718 555 0103, \
    / 4,Lindgren,12 Ash Rd,,";

/// The hits and then the near misses, as "H1 H2 ~ H3".
fn found(browser: &Browser, words: &str) -> String {
    let page = browser.get(&format!("/search?q={}", words.replace(' ', "+")));
    let ids = |html: &str| {
        let links = html.split("/cluster?").skip(1);
        let ids = links.map(|link| link.split(['=', '"']).nth(2).unwrap().replace("000000", ""));
        Vec::from_iter(ids).join(" ")
    };
    match page.is(200, &[]).html.split_once("near-misses") {
        Some((hits, near)) => format!("{} ~ {}", ids(hits), ids(near)).trim().to_owned(),
        None => ids(&page.html),
    }
}

fn app() -> (Job, App) {
    let job = Job::on_one_source(HOMES);
    job.night(ROWS);
    let app = App::start(&job, "");
    (job, app)
}

#[test]
fn a_value_is_found_in_any_form_that_cleans_alike() {
    let (_job, app) = app();
    let browser = app.browser();
    for (words, hits) in [
        ("40 West 9th Street", "H1"),
        ("Osei 40 West 9th Street", "H1"),
        ("40 West 9th Street Osei", "H1"),
        ("40 E 9 St", "H2"),
        ("7 St Marks Ave Apt 2", "H3"),
        ("12 Ash Road", "H4"),
        ("Mrs Lindgren", "H4"),
        ("March 14, 2021", "H1"),
    ] {
        let found = found(&browser, words);
        assert_eq!(found.split(" ~").next(), Some(hits), "{words}: {found}");
    }
    says(
        &browser.get("/search?q=40+West+9th+Street").html,
        &["<mark>40</mark> <mark>W</mark> <mark>9</mark> <mark>ST</mark>"],
    );
}

#[test]
fn the_very_address_comes_before_those_with_its_words() {
    let job = Job::on_one_source(HOMES);
    job.night("id,name,home,phone,born / 1,,9 West 40th Street,, / 2,,40 West 9th Street Apt 3,, / 3,,40 W 9 ST,,");
    let app = App::start(&job, "");
    assert!(found(&app.browser(), "40 West 9th Street").starts_with("H3 "));
}

#[test]
fn a_word_that_cleaning_passes_over_must_still_be_there() {
    let (_job, app) = app();
    for words in [
        "Lindgren 40 West 9th Street",
        "c/o Lindgren, 40 West 9th Street",
        "41 West 9th Street",
        "99 Osei",
    ] {
        assert!(found(&app.browser(), words).starts_with('~'), "{words}");
    }
}

#[test]
fn near_misses_stand_apart_and_are_not_highlighted() {
    let (_job, app) = app();
    let browser = app.browser();
    assert_eq!(found(&browser, "212-555-0101"), "H1");
    assert_eq!(found(&browser, "212-555-0109"), "~ H1 H2");
    assert_eq!(found(&browser, "646-555-0103"), "~ H3");
    assert_eq!(found(&browser, "Lindgrem"), "~ H4");
    for (words, verdict) in [
        ("212-555-0109", "No home has this number."),
        ("Lindgrem", "No home has this word."),
        ("Osei+Quill", "No home has all of these words."),
    ] {
        let page = browser.get(&format!("/search?q={words}"));
        page.is(200, &[verdict, "near miss"]);
        assert!(page.html.contains("class=\"near\"") && !page.html.contains("<mark>"));
    }
    says(
        &browser.read("/search?q=999-888-7766"),
        &["No home has this number."],
    );
}

#[test]
fn near_misses_follow_the_last_hit_across_pages() {
    let job = Job::on_one_source(HOMES);
    let rows = (1..=25).map(|id| format!(" / {id},{},,,", if id > 3 { "Quill" } else { "Quell" }));
    job.night(&format!(
        "id,name,home,phone,born{}",
        String::from_iter(rows)
    ));
    let app = App::start(&job, "");
    let first = app.browser().read("/search?q=quill");
    assert!(first.contains("22 clusters") && !first.contains("Quell"));
    says(
        &app.browser().read("/search?q=quill&skip=20"),
        &["22 clusters", "3 near misses", "21 to 25 of 25"],
    );
}
