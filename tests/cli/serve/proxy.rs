//! Sign-in behind a real HTTPS proxy: nginx on loopback, with a certificate that the test makes. The
//! client is curl, which checks that certificate and keeps cookies as a browser does.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command};
use std::time::Duration;

use super::access::add_user;
use super::browser::{App, log};
use crate::support::{Job, TWO_KEYS, says};

const HOST: &str = "review.test";
const SAME: &str = "verdict=same&entity=thing&a=s:1&b=s:2";

/// A job with an app, and nginx before that.
struct Proxied {
    nginx: Child,
    port: u16,
    app: App,
    job: Job,
}

impl Proxied {
    /// `directives` go into nginx's `location`, beside those that docs/review.md gives.
    fn start(job: Job, app_options: &str, directives: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let app = App::start(&job, &format!("--url https://{HOST}:{port} {app_options}"));
        output(
            &job,
            &format!(
                "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -days 1 \
                 -keyout tls.key -out tls.crt -subj /CN={HOST} -addext subjectAltName=DNS:{HOST}"
            ),
        );
        job.write("nginx.conf", configuration(port, &app.host, directives));
        drop(listener);
        let mut nginx = Command::new("nginx")
            .args(["-e", "stderr", "-c", "nginx.conf", "-p"])
            .arg(job.path(""))
            .spawn()
            .unwrap();
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            assert_eq!(nginx.try_wait().unwrap(), None, "nginx has ended");
            std::thread::sleep(Duration::from_millis(20));
        }
        Self {
            nginx,
            port,
            app,
            job,
        }
    }

    /// The headers and the body of each answer, as curl follows redirects.
    fn curl(&self, path: &str, options: &str) -> String {
        let port = self.port;
        let line = format!(
            "curl --disable --silent --show-error --include --location --noproxy * --cacert tls.crt \
             --resolve {HOST}:{port}:127.0.0.1 --cookie jar --cookie-jar jar {options} \
             https://{HOST}:{port}{path}"
        );
        output(&self.job, &line)
    }

    /// Sends a form from one of the app's own pages.
    fn post(&self, path: &str, form: &str, options: &str) -> String {
        let origin = format!("Origin:https://{HOST}:{}", self.port);
        self.curl(path, &format!("--header {origin} --data {form} {options}"))
    }
}

impl Drop for Proxied {
    fn drop(&mut self) {
        let _ = self.nginx.kill().and_then(|()| self.nginx.wait());
    }
}

/// One process in the foreground, which writes only in the job's folder.
fn configuration(port: u16, app: &str, directives: &str) -> String {
    format!(
        "daemon off; master_process off; pid nginx.pid; events {{}}
        http {{
            access_log off;
            client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi;
            uwsgi_temp_path uwsgi; scgi_temp_path scgi;
            server {{
                listen 127.0.0.1:{port} ssl;
                ssl_certificate tls.crt; ssl_certificate_key tls.key;
                location / {{
                    proxy_pass http://{app};
                    proxy_set_header Host $http_host;
                    {directives}
                }}
            }}
        }}"
    )
}

/// Runs a program in the job's folder, and returns what it printed.
#[track_caller]
fn output(job: &Job, line: &str) -> String {
    let mut words = line.split_whitespace();
    let mut command = Command::new(words.next().unwrap());
    let output = command
        .args(words)
        .current_dir(job.path(""))
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{line}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

fn job() -> Job {
    let job = Job::new(TWO_KEYS);
    job.night("id,a,b / 1,secret1, / 2,secret2,");
    job
}

#[test]
#[ignore = "needs nginx"]
fn a_password_signs_in_through_https() {
    let job = job();
    add_user(&job, "ida", "ida-password");
    let site = Proxied::start(job, "--users users", "");
    let page = "/record?name=s:1";
    says(&site.curl(page, ""), &["401 Unauthorized", "Sign in"]);
    says(&site.curl("/sign-in", ""), &["200 OK", "Password"]);

    let form = "name=ida&password=ida-password&next=/record%3Fname=s:1";
    says(
        &site.post("/sign-in", form, ""),
        &[
            "303 See Other",
            "HttpOnly; SameSite=Strict; Secure",
            "secret1",
        ],
    );
    let from_plain_http = format!("--header Origin:http://{HOST}:{} --data {SAME}", site.port);
    says(&site.curl("/decide", &from_plain_http), &["403 Forbidden"]);
    says(
        &site.post("/decide", SAME, ""),
        &["303 See Other", "200 OK"],
    );
    assert_eq!(log(&site.job), "ida same 1 2");

    site.post("/sign-out", "none", "");
    says(&site.curl(page, ""), &["401 Unauthorized"]);
}

#[test]
#[ignore = "needs nginx"]
fn the_proxy_signs_in_and_a_browser_cannot_name_another_user() {
    let job = job();
    job.write("passwords", "noor:{PLAIN}noor-password\n");
    // nginx connects from an address of its own, so that the test's other requests are not trusted.
    let site = Proxied::start(
        job,
        "--user-header X-Forwarded-User --trusted-proxy 127.0.0.2",
        "proxy_bind 127.0.0.2; auth_basic review; auth_basic_user_file passwords;
         proxy_set_header X-Forwarded-User $remote_user;",
    );
    let claim = "--header X-Forwarded-User:ida";
    says(&site.post("/decide", SAME, claim), &["401 Unauthorized"]);
    let around_the_proxy = site.app.stranger().with("X-Forwarded-User", "ida");
    around_the_proxy
        .post("/decide", SAME)
        .is(403, &["only through its proxy"]);

    let signed_in = format!("--user noor:noor-password {claim}");
    says(
        &site.post("/decide", SAME, &signed_in),
        &["303 See Other", "200 OK"],
    );
    assert_eq!(log(&site.job), "noor same 1 2");
}
