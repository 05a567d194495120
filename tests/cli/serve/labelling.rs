//! Drawing and labelling samples in the app.

use super::browser::{App, Browser};
use crate::model::people::{BY_MODEL, Town};
use crate::support::{Job, TWO_KEYS, says};

/// The two records of the pair on a page, unless it has none.
fn pair_on(browser: &Browser, target: &str) -> Option<[String; 2]> {
    let html = browser.get(target).html;
    let [a, b] = ["a", "b"].map(|name| {
        let (_, rest) = html.split_once(&format!("name=\"{name}\" value=\""))?;
        Some(rest.split('"').next()?.to_owned())
    });
    Some([a?, b?])
}

#[test]
fn an_audit_in_the_app_is_blind_and_ends_at_the_figures_of_the_truth() {
    let rules = TWO_KEYS.replace("[fields]", "[fields]\nc = 'code'");
    let job = Job::new(&format!("{rules}review.by_c = 'same(c)'"));
    job.night("id,a,b,c / 1,x,,k / 2,x,p,l / 3,,p,m / 4,y,q,n / 5,y,q,o / 6,z,r,o");
    let truth = |record: &str| "AABCCC".as_bytes()[record[2..].parse::<usize>().unwrap() - 1];
    let app = App::start(&job, "");
    let browser = app.browser();
    let audit = "/sample?entity=thing&for=audit";
    says(&browser.read(audit), &["No such sample"]);
    browser.act("/draw", "entity=thing&for=audit&size=100");

    let first_page = browser.read(audit);
    says(&first_page, &["0 of 6 pairs", "first label"]);
    assert!(
        !first_page.contains("T000") && !first_page.contains("by_a"),
        "{first_page}"
    );
    assert_ne!(
        pair_on(&browser, audit),
        pair_on(&browser, &format!("{audit}&from=1"))
    );

    let mut label_count = 0;
    while let Some([a, b]) = pair_on(&browser, audit) {
        let verdict = if truth(&a) == truth(&b) {
            "same"
        } else {
            "apart"
        };
        browser.act(
            "/label",
            &format!("entity=thing&a={a}&b={b}&verdict={verdict}&run=1"),
        );
        label_count += 1;
        says(
            &browser.read(audit),
            &[&format!("from {label_count} label"), "95% interval"],
        );
    }
    let figures = [
        "6 of 6 pairs",
        "Precision 50.0%",
        "Recall 50.0%",
        "50.0% to 50.0%",
    ];
    says(&browser.read("/samples"), &figures);
    assert_eq!(job.json("evaluate")["entities"][0]["precision"], 0.5);

    // The store keeps an audit, through a run and a restart.
    job.ok("run");
    says(&App::start(&job, "").browser().read(audit), &figures);
}

#[test]
fn a_model_is_taught_in_the_app() {
    let job = Town::new().with_families(300, 0.5).job(BY_MODEL);
    job.ok("run");
    let model_before = job.model();
    let app = App::start(&job, "");
    let browser = app.browser();
    let training = "/sample?entity=person&for=training";
    browser.act("/draw", "entity=person&for=training&size=3");
    while let Some([a, b]) = pair_on(&browser, training) {
        browser.act(
            "/label",
            &format!("entity=person&a={a}&b={b}&verdict=apart"),
        );
    }
    says(
        &browser.read(training),
        &["No pair is left", "3 of 3 pairs"],
    );

    browser.act("/draw", "entity=person&for=training&size=2&train=true");
    assert_ne!(job.model(), model_before);
    says(&browser.read(training), &["0 of 2 pairs"]);
    job.ok("run");
    says(&browser.read(training), &["No such sample"]);
}

#[test]
fn a_wrong_draw_or_label_is_refused() {
    let job = Job::new(TWO_KEYS);
    job.night("id,a,b / 1,k, / 2,k,");
    let app = App::start(&job, "");
    for (target, form, words) in [
        ("/draw", "entity=thing&for=audit&size=0", "from 1 to 2000"),
        ("/draw", "entity=thing&for=audit&size=many", "whole number"),
        ("/draw", "entity=thing&for=training&size=5", "no model"),
        ("/label", "entity=thing&a=s:1&b=s:2&verdict=undo", "neither"),
    ] {
        app.browser().post(target, form).is(400, &[words]);
    }
}
