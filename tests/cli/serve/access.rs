use std::process::Stdio;

use super::browser::{App, Browser, log};
use crate::support::{Job, TWO_KEYS, says};

const SAME: &str = "verdict=same&entity=thing&a=s:1&b=s:2";

fn job() -> Job {
    let job = Job::new(TWO_KEYS);
    job.night("id,a,b / 1,secret1, / 2,secret2,");
    job
}

pub fn add_user(job: &Job, name: &str, password: &str) -> Option<i32> {
    job.write("typed", format!("{password}\n"));
    let typed = std::fs::File::open(job.path("typed")).unwrap();
    let mut command = job.command(&format!("serve --users users --add-user {name}"));
    command
        .stdin(typed)
        .stdout(Stdio::piped())
        .output()
        .unwrap()
        .status
        .code()
}

fn signed_in(app: &App, form: &str) -> Browser {
    app.stranger().with(
        "Cookie",
        app.stranger().post("/sign-in", form).is(303, &[]).cookie(),
    )
}

#[test]
fn the_token_is_needed_and_becomes_a_cookie() {
    let job = job();
    let app = App::start(&job, "--author ida");
    let token = app.url.split_once("?token=").unwrap().1;
    let welcome = app.stranger().get(&format!("/?token={token}"));
    assert_eq!((welcome.status, welcome.header("location")), (303, "/"));
    says(
        welcome.header("set-cookie"),
        &["HttpOnly", "SameSite=Strict"],
    );
    assert!(!welcome.cookie().contains(token));

    let wrong_cookie = app
        .stranger()
        .with("Cookie", &welcome.cookie()[..welcome.cookie().len() - 1]);
    for browser in [app.stranger(), wrong_cookie] {
        for target in [
            "/",
            "/record?name=s:1",
            "/nowhere",
            "/?token=",
            &format!("/?token={}", &token[1..]),
        ] {
            assert!(
                !browser
                    .get(target)
                    .is(401, &["token"])
                    .html
                    .contains("secret1")
            );
        }
        browser.post("/decide", SAME).is(401, &[]);
    }
    assert_eq!(log(&job), "");

    let page = app.browser().get("/record?name=s:1");
    page.is(200, &["secret1"]);
    assert_eq!(
        (page.header("cache-control"), page.header("referrer-policy")),
        ("no-store", "same-origin")
    );
    says(
        page.header("content-security-policy"),
        &[
            "default-src 'none'",
            "script-src 'self';",
            "frame-ancestors 'none'",
        ],
    );
    assert_ne!(
        App::start(&job, "").url.split_once("?token=").unwrap().1,
        token
    );
}

#[test]
fn other_hosts_and_origins_are_refused_and_no_get_decides() {
    let job = job();
    let app = App::start(&job, "--author ida");
    let browser = app.browser();
    for host in [
        "other.example",
        "localhost.other.example",
        "127.0.0.1.other.example",
        "",
    ] {
        browser
            .without("Origin")
            .with("Host", host)
            .get("/")
            .is(403, &["host name"]);
    }
    for origin in [
        "http://other.example",
        "null",
        "http://127.0.0.1:1",
        &format!("https://{}", app.host),
    ] {
        browser
            .with("Origin", origin)
            .post("/decide", SAME)
            .is(403, &[]);
        browser.with("Origin", origin).get("/").is(403, &[]);
    }
    browser.without("Origin").post("/decide", SAME).is(403, &[]);
    browser
        .without("Origin")
        .with("Sec-Fetch-Site", "same-site")
        .with("Sec-Fetch-Dest", "image")
        .get("/")
        .is(403, &[]);
    for action in [
        "decide", "undo", "withdraw", "override", "apply", "sign-out",
    ] {
        browser.get(&format!("/{action}?{SAME}")).is(405, &[]);
    }
    browser.get("/take-out?entity=thing&record=s:1");
    assert_eq!(log(&job), "");

    browser
        .with("Host", "localhost:9000")
        .with("Origin", "http://localhost:9000")
        .act("/decide", SAME);
    assert_eq!(log(&job), "ida same 1 2");
}

#[test]
fn redirects_stay_on_the_site() {
    let job = job();
    let app = App::start(&job, "");
    let target = |next: &str| {
        app.browser()
            .post("/decide", &format!("{SAME}&next={next}"))
            .header("location")
            .to_owned()
    };
    for next in [
        "https://other.example",
        "//other.example",
        "/%5Cother.example",
        "/%09/other.example",
        "/%0D%0Aa:b",
        "",
    ] {
        assert_eq!(target(next), "/");
    }
    assert_eq!(target("/runs%3Fskip=1"), "/runs?skip=1");
}

#[test]
fn it_does_not_start_without_fit_settings() {
    let job = job();
    job.fails(2, "serve --listen 0.0.0.0:0", &["needs sign-in", "--users"]);
    job.fails(
        2,
        "serve --listen 0 --url https://review.example",
        &["needs sign-in"],
    );
    job.fails(2, "serve --listen 0 --url review.example/app", &["--url"]);
    job.fails(
        2,
        "serve --listen 0 --users users",
        &["users", "--add-user"],
    );
    job.write("users", "\nida:plain password\n").fails(
        2,
        "serve --listen 0 --users users",
        &["users:2"],
    );
    job.fails(
        2,
        "serve --listen 0 --user-header X-User",
        &["--trusted-proxy"],
    );
    job.fails(
        2,
        "serve --listen 0 --user-header X-User --trusted-proxy 0.0.0.0/0",
        &["anyone"],
    );
    job.fails(
        2,
        "serve --listen 0 --user-header X-User --trusted-proxy proxy",
        &["`proxy`"],
    );
    job.fails(2, "serve --listen 0 -r absent.toml", &["absent.toml"]);
    let app = App::start(&job, "");
    job.fails(
        2,
        &format!("serve --listen {}", app.host),
        &["cannot listen", "--listen"],
    );
}

#[test]
fn users_sign_in_and_their_decisions_carry_their_names() {
    let job = job();
    assert_eq!(
        [
            add_user(&job, "ida", "short"),
            add_user(&job, "i:da", "long-enough")
        ],
        [Some(2); 2]
    );
    assert_eq!(
        [
            add_user(&job, "ida", "ida-password"),
            add_user(&job, "noor", "noor-password")
        ],
        [Some(0); 2]
    );
    assert!(
        job.read("users").starts_with("ida:$argon2id$") && !job.read("users").contains("password")
    );
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&job.path("users").metadata().unwrap()) & 0o777,
        0o600
    );

    let app = App::start(&job, "--listen 0.0.0.0:0 --users users");
    app.stranger().get("/record?name=s:1").is(401, &["Sign in"]);
    app.stranger()
        .post("/decide", SAME)
        .is(401, &["not stored"]);
    for wrong in [
        "name=ida&password=noor-password",
        "name=nobody&password=ida-password",
        "name=ida&password=",
    ] {
        assert_eq!(
            app.stranger()
                .post("/sign-in", wrong)
                .is(401, &["wrong"])
                .cookie(),
            ""
        );
    }
    let [ida, noor] = ["ida", "noor"]
        .map(|name| signed_in(&app, &format!("name={name}&password={name}-password")));
    ida.act("/decide", &format!("{SAME}&author=noor"));
    noor.act("/undo", "number=1");
    assert_eq!(log(&job), "ida same 1 2 / noor undo 1 2");

    ida.act("/sign-out", "");
    assert_eq!([ida.get("/").status, noor.get("/").status], [401, 200]);
    add_user(&job, "noor", "another-password");
    noor.get("/").is(401, &["Sign in"]);

    let guesses: Vec<_> = (0..6)
        .map(|_| {
            app.stranger()
                .post("/sign-in", "name=noor&password=guess")
                .status
        })
        .collect();
    assert_eq!(guesses, [401, 401, 401, 401, 401, 429]);
}

#[test]
fn only_the_trusted_proxy_may_name_a_user() {
    let job = job();
    let options = "--url https://Review.example:443 --user-header X-User --trusted-proxy";
    let elsewhere = App::start(&job, &format!("{options} 127.0.0.2"));
    elsewhere
        .stranger()
        .with("X-User", "ida")
        .with("X-Forwarded-For", "127.0.0.2")
        .get("/")
        .is(403, &["proxy"]);

    let app = App::start(&job, &format!("{options} 127.0.0.2,127.0.0.0/31"));
    let proxy = app
        .stranger()
        .with("Host", "review.example")
        .with("Origin", "https://review.example");
    proxy.get("/").is(401, &[]);
    proxy
        .with("X-User", "noor")
        .adding("X-User", "ida")
        .get("/")
        .is(401, &[]);
    proxy
        .with("X-User", "ida")
        .with("Origin", "http://review.example")
        .post("/decide", SAME)
        .is(403, &[]);
    proxy.with("X-User", "Zoë").act("/decide", SAME);
    assert_eq!(log(&job), "Zoë same 1 2");
}

#[test]
fn a_line_with_a_hash_sign_is_a_comment_and_outlasts_a_new_user() {
    let job = job();
    add_user(&job, "bob", "bob-password");
    job.write(
        "users",
        format!("# Analysts: north team\n#{}", job.read("users")),
    );
    assert_eq!(add_user(&job, "#ida", "ida-password"), Some(2));
    assert_eq!(add_user(&job, "ida", "ida-password"), Some(0));
    assert!(
        job.read("users")
            .starts_with("# Analysts: north team\n#bob:$argon2id$")
    );

    let app = App::start(&job, "--users users");
    for name in ["bob", "%23bob"] {
        let form = format!("name={name}&password=bob-password");
        app.stranger().post("/sign-in", &form).is(401, &["wrong"]);
    }
    let ida = signed_in(&app, "name=ida&password=ida-password");
    job.write("users", job.read("users") + "  # and a later remark\n");
    ida.get("/").is(200, &[]);
}

#[test]
fn the_address_of_sign_in_is_a_page() {
    let job = job();
    add_user(&job, "ida", "ida-password");
    let app = App::start(&job, "--users users");
    app.stranger().get("/sign-in").is(200, &["Password"]);
    let ida = signed_in(&app, "name=ida&password=ida-password");
    assert_eq!(ida.get("/sign-in").header("location"), "/");
    let with_token = App::start(&job, "");
    assert_eq!(with_token.browser().get("/sign-in").header("location"), "/");
}
