use super::browser::{App, Browser};
use crate::support::{Job, TWO_KEYS, says};

const PEOPLE: &str = r#"
fields = { name = "text", street = "text", phone = "phone" }
entities.person.match.by_phone = "same(phone)"
"#;
const ROWS: &str = "id,name,street,phone / 1,José Nuñez,Alder Road,(212) 555-0101 / 2,Pepe,Birch Lane,2125550101 \
                    / 3,Jose Nunes,Cedar Way,+44 20 7946 0958 / 4,Ann De La Cruz,Alder Road,718 555 0104 / 5,O'Brien,,";

/// The clusters that a page leads to, in order, as "P1 P2".
fn listed(browser: &Browser, target: &str) -> String {
    let page = browser.get(target);
    let links = page.is(200, &[]).html.split("/cluster?").skip(1);
    let mut ids: Vec<_> = links
        .map(|link| link.split(['=', '"']).nth(2).unwrap().replace("000000", ""))
        .collect();
    ids.dedup();
    ids.join(" ")
}

#[test]
fn search_forgives_spelling_and_formats() {
    let job = Job::on_one_source(PEOPLE);
    job.night(ROWS);
    let app = App::start(&job, "");
    let browser = app.browser();
    for (words, found) in [
        ("nunez", "P1 P2"),
        ("NUN%C3%89S", "P2 P1"),
        ("nuenz", "P1"),
        ("pepe+alder", "P1"),
        ("ced", "P2"),
        ("delacruz", "P3"),
        ("obrien", "P4"),
        ("%2B1+212.555.0101", "P1"),
        ("2125550110", "P1"),
        ("7185550104", "P3"),
        ("555-0104", "P3"),
        ("020+7946+0958", "P2"),
        ("p0000003", "P3"),
        ("s:2", "P1"),
        ("5", "P4"),
        ("xylophone", ""),
        ("%22*:(%00", ""),
    ] {
        assert_eq!(
            listed(&browser, &format!("/search?q={words}")),
            found,
            "{words}"
        );
    }
    says(
        &browser.read("/search?q=pepe+alder"),
        &["1 cluster", "s:2 Pepe"],
    );
    says(
        &browser.read("/search?q=cedar+xylophone"),
        &["No person has all", "P0000002"],
    );
}

#[test]
fn search_follows_runs_and_keeps_nothing_of_a_forgotten_record() {
    let job = Job::on_one_source(PEOPLE);
    job.night(ROWS);
    let app = App::start(&job, "");
    let browser = app.browser();
    assert_eq!(listed(&browser, "/search?q=birch"), "P1");
    job.ok("forget s:2");
    assert_eq!(listed(&browser, "/search?q=birch"), "");

    job.ok("decide same person s:1 s:3");
    job.night(&format!("{ROWS} / 6,Zofia,,"));
    assert_eq!(listed(&browser, "/search?q=zofia"), "P5");
    says(
        &browser.read("/search?q=P0000002"),
        &["merged into P0000001"],
    );
    says(
        &browser.read("/cluster?entity=person&id=P0000002"),
        &["P0000002 was merged into this one", "decision 1"],
    );
}

#[test]
fn series_with_gaps_lead_to_their_candidates() {
    let job = Job::on_one_source(
        "fields = { year = 'exact', text = 'text' }\nentities.item = { one_per = 'year', match.text = 'same(text)' }",
    );
    job.night(
        "id,year,text / 1,9,open doors / 2,10,open doors / 3,9,hot meals served / 4,11,hot meals served \
         / 5,10,warm meals served / 6,9,hot meals served daily / 7,9,rent / 8,10,rent / 9,11,rent",
    );
    let app = App::start(&job, "");
    assert_eq!(listed(&app.browser(), "/unlinked"), "I3 I4");
    assert_eq!(listed(&app.browser(), "/gaps"), "I2 I1");
    assert_eq!(
        listed(&app.browser(), "/candidates?entity=item&id=I0000002"),
        "I2 I3 I4"
    );
    says(
        &app.browser().read("/compare?a=I0000002&b=I0000004"),
        &["Both have 9"],
    );
}

#[test]
fn only_the_words_that_differ_are_marked() {
    let job =
        Job::on_one_source("fields.home = 'address'\nentities.thing.match.home = 'same(home)'");
    job.night("id,home / 1,40 West 9th Street Apt. 2A / 2,40 W 9 ST 5C");
    let app = App::start(&job, "");
    says(
        &app.browser().get("/compare?a=s:1&b=s:2").html,
        &["Street Apt. <mark>2A</mark>", "ST <mark>5C</mark>"],
    );
}

#[test]
fn text_is_escaped_on_every_page() {
    let job = Job::on_one_source(PEOPLE);
    job.night("id,name,street,phone / <i>&,<script>x</script>,,2125550101 / 2,<script>y,,2125550101 / 3,<script>z,,");
    let app = App::start(&job, "--author <i>");
    let (browser, record) = (app.browser(), "s%3A%3Ci%3E%26");
    browser.act(
        "/decide",
        &format!("verdict=same&entity=person&a={record}&b=s:3&note=%3Cscript%3E"),
    );
    says(
        &browser.get("/cluster?entity=person&id=P0000001").html,
        &[&format!("/record?name={record}\"")],
    );
    for target in [
        "/search?q=%3Cscript%3E",
        "/cluster?entity=person&id=P0000001",
        "/candidates?entity=person&id=P0000001",
        &format!("/record?name={record}"),
        &format!("/compare?a={record}&b=s:3&back=/%22%3E%3Ci%3E"),
        "/decisions",
        "/pending",
        "/cluster?entity=person&id=%3Cscript%3E",
    ] {
        let html = browser.get(target).html;
        assert!(
            html.contains("&lt;script&gt;") && !html.contains("<script>") && !html.contains("<i>"),
            "{target}"
        );
    }
}

#[test]
fn errors_speak_neither_of_commands_nor_of_the_code() {
    let job = Job::new(TWO_KEYS);
    let app = App::start(&job, "");
    let browser = app.browser();
    let before_a_run = browser.get("/");
    job.night("id,a,b / 1,k,");
    for (answer, words) in [
        (before_a_run, "Ask whoever runs the job"),
        (browser.get("/record"), "this address lacks `name`"),
        (browser.get("/runs?skip=x"), "a value for `skip`"),
        (browser.get("/runs?skip=1&skip=2"), "has `skip` twice"),
        (browser.get("/sign-out"), "is no page"),
        (
            browser.post("/sign-in", "name=ida"),
            "this form lacks `password`",
        ),
    ] {
        let text = answer.text();
        says(&text, &[words]);
        assert!(
            !text.contains("deserialize") && !text.contains("idemlink run"),
            "{text}"
        );
    }
}

#[test]
fn mistakes_get_a_page_that_names_them() {
    let job = Job::new(TWO_KEYS);
    let app = App::start(&job, "");
    let browser = app.browser();
    browser.get("/").is(400, &["has not run yet"]);
    job.night("id,a,b / 1,k, / 2,l,");
    for (target, status, words) in [
        ("/nowhere", 404, "no such page"),
        ("/queue?entity=ting", 400, "no entity `ting`"),
        ("/queue?from=-1", 400, "from"),
        (
            "/queue?run=1&from=4294967295&undone=0",
            200,
            "Nothing to review",
        ),
        ("/cluster?entity=thing", 400, "`id`"),
        (
            "/cluster?entity=thing&id=T9",
            400,
            "no thing with the ID T9",
        ),
        ("/compare?a=s:1&b=s:9", 200, "no record s:9"),
        ("/compare?a=s:1&b=s:1", 200, "Name two"),
        ("/gaps", 400, "one_per"),
        ("/run?number=4294967295", 400, "no run"),
        ("/run?skip=4294967295", 200, "Run 1"),
        ("/search?q=k&skip=4294967295", 200, "1 cluster"),
    ] {
        browser.get(target).is(status, &[words]);
    }
    browser
        .post("/decide", "verdict=maybe&entity=thing&a=s:1&b=s:2")
        .is(400, &["`maybe`"]);
    browser
        .post("/decide", "verdict=same")
        .is(400, &["`entity`"]);
    browser
        .post("/take-out", "entity=thing&record=s:1")
        .is(400, &["no other record"]);
    browser.post("/undo", "number=0").is(400, &["no entry 0"]);

    job.write("rules.toml", TWO_KEYS.replace("same(b)", "same(c)"));
    browser
        .get("/")
        .is(500, &["The rule file has an error", "rules.toml:9"]);
    job.write(
        "rules.toml",
        TWO_KEYS.replace("same(b)", "differ(a) and same(b)")
            + "[entities.other.match]\nx = 'same(a)'",
    );
    browser
        .get("/compare?a=s:1&b=s:2")
        .is(200, &["changed since the last run", "differ(a)"]);
    browser
        .get("/compare?entity=other&a=s:1&b=s:2")
        .is(200, &["No ID"]);
}
